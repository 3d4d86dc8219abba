/* The groups of flags that several commands have, and what they mean. */
#pragma once

#include "common/json.h"
#include "controller/cli/options/command.h"
#include "controller/kafka/settings/settings.h"
#include "k8s/config.h"

/* --kubeconfig, --context, and -n or --namespace. */
extern const OptionGroup kubernetes_options;
/* -A or --all-namespaces. List it right after kubernetes_options. */
extern const OptionGroup all_namespaces_options;
/* -o or --output: text, json or yaml. List it first. */
extern const OptionGroup output_options;
/* --log-level, which the frame applies. A command without it logs from "warn" up. */
extern const OptionGroup logging_options;
/* --bootstrap-servers, -F, -X, and TLS and SASL with their secrets in files. */
extern const OptionGroup kafka_options;

/* The caller frees it. */
[[nodiscard]] K8sConfig *call_k8s_config(const Call *call, Error *error);
/* Borrowed: that of -n, or else the config's. Null with -A. */
const char *call_namespace(const Call *call, const K8sConfig *config);

/* Lays -F, then the named flags, then -X over `settings`, which may be empty or a policy's, and
 * checks the result. Each call reads the files again, and so sees a rotated secret. */
[[nodiscard]] bool call_kafka_settings(const Call *call, KafkaSettings *settings, Error *error);
/* The same without the check, for a caller that has more to add. */
[[nodiscard]] bool call_kafka_flags(const Call *call, KafkaSettings *settings, Error *error);
