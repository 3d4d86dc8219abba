#include "controller/sidecar/sidecar.h"

#include "common/signals.h"
#include "controller/cli/options/offsets_store.h"

constexpr int SHORTEST_INTERVAL_MS = 100;

static bool read_settings(const void *call, KafkaSettings *settings, Error *error) {
    return call_kafka_settings(call, settings, error);
}

static bool run(Call *call, Error *error) {
    const Flag *stop = signals_catch();
    SCOPED(open_store_close) OpenStore open = {0};
    if (!call_open_store(call, &open, error))
        return false;
    SidecarOptions options = {
        .groups = call_list(call, "group"),
        .positions_from = call_text(call, "positions-from"),
        .listen = call_text(call, "listen"),
        .store = open.store,
        .pod_name = call_text(call, "pod-name"),
        .pod_uid = call_text(call, "pod-uid"),
        .save_interval_ms = call_duration_ms(call, "save-interval"),
        .check_interval_ms = call_duration_ms(call, "check-interval"),
        .max_wait_ms = call_duration_ms(call, "max-wait"),
        .read_settings = read_settings,
        .context = call,
    };
    if (options.save_interval_ms < SHORTEST_INTERVAL_MS ||
        options.check_interval_ms < SHORTEST_INTERVAL_MS)
        return error_set(error, ERROR_INVALID,
                         "--save-interval and --check-interval must be at least %dms",
                         SHORTEST_INTERVAL_MS);
    return sidecar_run(&options, stop, error);
}

const Command sidecar_command = {
    .name = "sidecar",
    .summary = "Save a consumer's positions, and put missing ones back",
    .description =
        "Runs beside a consumer until SIGTERM or SIGINT, and needs no controller. Point "
        "a startup probe at /readyz: it passes once every position that the brokers have "
        "forgotten is back. It also serves /healthz and /metrics.",
    .examples = EXAMPLES({"In a pod", "sidecar --bootstrap-servers kafka:9092 --group billing"},
                         {"Without Kubernetes",
                          "sidecar -F client.properties -g billing --ledger-file offsets.json"}),
    .options = OPTIONS(
        {"group", 'g', .type = OPTION_LIST, .placeholder = "NAME", .required = true,
         .help = "A consumer group to look after"},
        {"positions-from", .placeholder = "KIND:DIR",
         .help = "The consumer's own files: librdkafka:DIR or spark:DIR"},
        {"listen", .placeholder = "ADDR:PORT", .fallback = ":9465",
         .help = "Where to serve the gate and metrics"},
        {"save-interval", .type = OPTION_DURATION, .fallback = "30s",
         .help = "The least time between saves, over all of a group's pods"},
        {"check-interval", .type = OPTION_DURATION, .fallback = "5s",
         .help = "How often to look for missing positions while a group has no members"},
        {"max-wait", .type = OPTION_DURATION,
         .help = "Open the gate after this long, even if positions could not be checked"},
        {"pod-name", .placeholder = "NAME",
         .help = "Put events on this pod, and not on the ledger"},
        {"pod-uid", .placeholder = "UID", .help = "That pod's uid, which kubectl describe needs"}),
    .shared = {&ledger_options, &kafka_options, &kubernetes_options, &logging_options},
    .run = run,
};
