#include <sys/resource.h>

#include "common/signals.h"
#include "controller/cli/options/shared_options.h"
#include "controller/runtime/manager.h"

/* Each policy takes some descriptors, and each broker that it reaches some more. */
static void allow_many_open_files(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit))
        return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

static bool run(Call *call, Error *error) {
    const Flag *stop = signals_catch();
    allow_many_open_files();
    AUTO(K8sConfig) *config = call_k8s_config(call, error);
    if (!config)
        return false;
    const char *lease_ns = call_text(call, "lease-namespace");
    ManagerOptions options = {
        .config = config,
        .listen = call_text(call, "listen"),
        .namespaces = call_list(call, "namespace"),
        .selector = call_text(call, "selector"),
        .watch_silence_ms = call_duration_ms(call, "watch-silence"),
        .lag_metrics = call_bool(call, "lag-metrics"),
        .elect = call_bool(call, "leader-elect"),
        .lease_ns = lease_ns ?: k8s_config_namespace(config),
        .lease_name = call_text(call, "lease-name"),
        .lease_timing = {.duration_ms = call_duration_ms(call, "lease-duration"),
                         .renew_ms = call_duration_ms(call, "lease-renew-deadline"),
                         .retry_ms = call_duration_ms(call, "lease-retry-period")},
    };
    return manager_run(&options, stop, error);
}

static const OptionGroup election_options = {
    "Leader election",
    OPTIONS({"leader-elect", .type = OPTION_BOOL,
             .help = "Reconcile only while holding a Lease; needed with more than one replica"},
            {"lease-name", .placeholder = "NAME", .fallback = "kafka-retention",
             .help = "The Lease; each install needs its own"},
            {"lease-namespace", .placeholder = "NAME",
             .help = "The Lease's namespace, if not the pod's or the context's"},
            {"lease-duration", .type = OPTION_DURATION, .fallback = "15s",
             .help = "How long a standby waits for a silent leader"},
            {"lease-renew-deadline", .type = OPTION_DURATION, .fallback = "10s",
             .help = "How long a leader goes on without a renewal"},
            {"lease-retry-period", .type = OPTION_DURATION, .fallback = "2s",
             .help = "The time between attempts to take or renew the Lease"}),
};

const Command controller_command = {
    .name = "controller",
    .summary = "Watch the policies and reconcile them",
    .description = "Runs until SIGTERM or SIGINT, and logs JSON lines to standard error. It serves "
                   "/healthz, /readyz and /metrics.",
    .examples = EXAMPLES({"Reconcile the policies of every namespace", "controller"},
                         {"One of several replicas, for two namespaces",
                          "controller --leader-elect -n kafka -n staging"}),
    .options = OPTIONS(
        {"listen", .placeholder = "ADDR:PORT", .fallback = ":8080",
         .help = "Where to serve the probes and metrics"},
        {"namespace", 'n', .type = OPTION_LIST, .placeholder = "NAME",
         .help = "Watch only this namespace, and not all"},
        {"selector", 'l', .placeholder = "LABELS", .help = "Watch only policies with these labels"},
        {"kubeconfig", .type = OPTION_FILE,
         .help = "The kubeconfig, if not KUBECONFIG, ~/.kube/config or the pod's service account"},
        {"context", .placeholder = "NAME",
         .help = "The kubeconfig's context, if not its current one"},
        {"lag-metrics", .type = OPTION_BOOL, .fallback = "true",
         .help = "Export lag for each group and topic"},
        {"watch-silence", .type = OPTION_DURATION, .fallback = "150s",
         .help = "List the policies again when their watch is silent for this long"}),
    .shared = {&election_options, &logging_options},
    .run = run,
};
