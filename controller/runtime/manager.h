/* The controller's frame: it watches the policies, keeps a worker for each while it leads, and
 * serves /healthz, /readyz and /metrics. */
#pragma once

#include "common/deadline.h"
#include "common/text.h"
#include "k8s/config.h"
#include "k8s/election.h"

typedef struct {
    K8sConfig *config;
    const char *listen;
    const Strings *namespaces; /* none means all */
    const char *selector;      /* may be null */
    int64_t watch_silence_ms;  /* see K8sWatchOptions */
    bool lag_metrics;
    bool elect;
    const char *lease_ns, *lease_name;
    LeaseTiming lease_timing;
} ManagerOptions;

/* Runs until `stop` is raised. It fails only at its start: later faults are logged and retried. */
[[nodiscard]] bool manager_run(const ManagerOptions *options, const Flag *stop, Error *error);
