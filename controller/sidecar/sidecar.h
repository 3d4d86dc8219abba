/* The sidecar: saves its groups' positions, and holds the consumer back until missing ones are
 * restored. It never joins a group. */
#pragma once

#include "controller/kafka/settings/settings.h"
#include "controller/state/ledger/store.h"

constexpr int SIDECAR_LIMIT_GROUPS = 100;
constexpr int SIDECAR_LIMIT_GROUP_BYTES = 4096;

/* All is borrowed. */
typedef struct {
    const Strings *groups;
    const char *positions_from; /* or null */
    const char *listen;
    LedgerStore store;
    const char *pod_name, *pod_uid; /* events are about this pod, or else about the ledger */
    int64_t save_interval_ms, check_interval_ms;
    int64_t max_wait_ms; /* or 0 */
    /* Asked before each round, so that rotated secrets are picked up. */
    bool (*read_settings)(const void *context, KafkaSettings *settings, Error *error);
    const void *context;
} SidecarOptions;

/* Runs until `stop` is raised, and then saves once more. It fails only at the start. */
[[nodiscard]] bool sidecar_run(const SidecarOptions *options, const Flag *stop, Error *error);
