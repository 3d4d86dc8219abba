/* The policy that a command works on, and the way from this machine to its cluster. */
#pragma once

#include "controller/cli/options/shared_options.h"
#include "controller/runtime/pass.h"

/* A zeroed one is empty. */
typedef struct {
    Policy *policy;
    K8sConfig *config;
    K8sClient *k8s; /* null if there is no Kubernetes, and the policy needs none */
    const char *ns;
    Kafka *kafka;
    Pass pass; /* has the snapshot and the plan */
} Target;

void target_clear(Target *target);

/* Sets `config`, `k8s` and `ns` by the Kubernetes flags. It talks to no server. */
[[nodiscard]] bool target_open_kubernetes(Target *target, const Call *call, Error *error);
/* Reads the policy from -f, or without it from the cluster. Among several, --policy names one. */
[[nodiscard]] bool target_load(Target *target, const Call *call, Error *error);
/* Makes the clients. The Kafka flags win over the policy's connection, and a Secret whose value
 * they replace is not read. */
[[nodiscard]] bool target_connect(Target *target, const Call *call, Error *error);
/* Loads the policy, and gives `pass` its snapshot: the file of --snapshot, or else that of a pass
 * that writes nothing, after a first look --sample earlier. */
[[nodiscard]] bool target_snapshot(Target *target, const Call *call, Error *error);
/* That pass's plan. For a file, or once that plan is dropped, it makes one. */
const Plan *target_plan(Target *target);

constexpr size_t SNAPSHOT_LIMIT_BYTES = (size_t)256 << 20;

#define TARGET_OPTIONS \
    {"filename", 'f', OPTION_FILE, .help = "The policy's file, or - for standard input"}, \
        {"policy", .placeholder = "NAME", .help = "The policy, where there are several"}
#define TARGET_SNAPSHOT_OPTION \
    {"snapshot", .type = OPTION_FILE, .help = "Read this output of snapshot, and not the cluster"}
#define TARGET_SAMPLE_OPTION \
    {"sample", .type = OPTION_DURATION, .fallback = "1s", \
     .help = "How long to measure traffic; a longer time gives steadier rates"}
