/* The policy that a command works on, and the way from this machine to its cluster. */
#pragma once

#include "controller/cli/options/shared_options.h"
#include "controller/observe/observe.h"

/* A zeroed one is empty. */
typedef struct {
    Policy *policy;
    K8sConfig *config;
    K8sClient *k8s; /* null if there is no Kubernetes, and the policy needs none */
    const char *ns;
    Kafka *kafka;
} Target;

void target_clear(Target *target);

/* Sets `config`, `k8s` and `ns` by the Kubernetes flags. It talks to no server. */
[[nodiscard]] bool target_open_kubernetes(Target *target, const Call *call, Error *error);
/* Reads the policy from -f, or without it from the cluster. Among several, --policy names one. */
[[nodiscard]] bool target_load(Target *target, const Call *call, Error *error);
/* Makes the clients. The Kafka flags win over the policy's connection, and a Secret whose value
 * they replace is not read. */
[[nodiscard]] bool target_connect(Target *target, const Call *call, Error *error);
/* Loads the policy, and returns what the controller would plan from: the file of --snapshot, or
 * else two looks at the cluster, --sample apart. The caller frees it. */
[[nodiscard]] Snapshot *target_snapshot(Target *target, const Call *call, Error *error);

constexpr size_t SNAPSHOT_LIMIT_BYTES = (size_t)256 << 20;

#define TARGET_OPTIONS \
    {"filename", 'f', OPTION_FILE, .help = "The policy's file, or - for standard input"}, \
        {"policy", .placeholder = "NAME", .help = "The policy, where there are several"}
#define TARGET_SNAPSHOT_OPTION \
    {"snapshot", .type = OPTION_FILE, .help = "Read this output of snapshot, and not the cluster"}
#define TARGET_SAMPLE_OPTION \
    {"sample", .type = OPTION_DURATION, .fallback = "1s", \
     .help = "How long to measure traffic; a longer time gives steadier rates"}
