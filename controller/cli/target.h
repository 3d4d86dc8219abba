/* The policy that a command works on, and the way from this machine to its cluster. */
#pragma once

#include "controller/cli/shared_options.h"
#include "controller/observe/observe.h"

/* A zeroed one is empty. */
typedef struct {
    Policy *policy;
    K8sConfig *config;
    K8sClient *k8s; /* NULL if there is no Kubernetes, and the policy needs none */
    const char *ns;
    Kafka *kafka;
} Target;

void target_clear(Target *target);

/* Reads the policy from -f. Where the file has several, the operand names one. */
bool target_load(Target *target, const Call *call, Error *error);
/* Makes the clients. The Kafka flags win over the policy's connection, and a Secret whose value
 * they replace is not read. */
bool target_connect(Target *target, const Call *call, Error *error);
/* Looks at the cluster twice, for rates, and returns what the controller would plan from. */
Snapshot *target_observe(Target *target, int64_t sample_ms, Error *error);

#define TARGET_FILE_OPTION(is_required) \
    {"filename", 'f', OPTION_FILE, .required = (is_required), \
     .help = "The policy's file, or - for standard input"}
#define TARGET_SAMPLE_OPTION \
    {"sample", .type = OPTION_DURATION, .fallback = "1s", \
     .help = "How long to measure traffic; a longer time gives steadier rates"}
