/* The groups of flags that several commands have, and what they mean. */
#pragma once

#include "common/json.h"
#include "controller/cli/command.h"

/* --kubeconfig, --context, and -n or --namespace. */
extern const OptionGroup kubernetes_options;
/* -A or --all-namespaces. List it right after kubernetes_options. */
extern const OptionGroup all_namespaces_options;
/* -o or --output: text, json or yaml. */
extern const OptionGroup output_options;
/* --log-level, which the frame applies. */
extern const OptionGroup logging_options;
/* --bootstrap-servers, -F, -X, and TLS and SASL with their secrets in files. */
extern const OptionGroup kafka_options;

/* Whether -o asks for JSON or YAML, and not for text. */
bool output_is_structured(const Call *call);
/* Writes to standard output: YAML if -o asks for it, and otherwise JSON. */
void output_print(const Call *call, const json_t *value);
