/* A keeper's metrics. */
#include "controller/sidecar/keeper.h"

#define SIDECAR_METRIC(name, type, help) {"kafka_retention_sidecar_" name, METRIC_##type, help}

static const Metric POSITIONS = SIDECAR_METRIC(
    "positions_total", COUNTER, "Positions that were due to be put back, by what became of them.");
static const Metric RECORDS_LOST = SIDECAR_METRIC(
    "records_lost_total", COUNTER, "Offsets that were deleted before the group read them.");
static const Metric SAVES = SIDECAR_METRIC("saves_total", COUNTER, "Saves by this process.");
static const Metric FAILURES =
    SIDECAR_METRIC("failures_total", COUNTER, "Attempts to restore or save that failed.");
static const Metric HEALTHY =
    SIDECAR_METRIC("healthy", GAUGE, "1 unless the last attempt to restore or save failed.");
static const Metric SAVED_POSITIONS =
    SIDECAR_METRIC("saved_positions", GAUGE, "Positions in the ledger, as last seen.");
static const Metric SAVED_AT = SIDECAR_METRIC("last_save_timestamp_seconds", GAUGE,
                                              "When any pod last saved the ledger, as last seen.");

void keeper_export(const Keeper *keeper, Metrics *metrics) {
    const char *group = keeper->group;
    for (int result = 0; result < RESTORE_COUNT; result++)
        metrics_add(metrics, &POSITIONS, (double)keeper->outcomes[result], "group", group,
                    "outcome", restore_result_name(result));
    metrics_add(metrics, &RECORDS_LOST, (double)keeper->records_lost, "group", group);
    metrics_add(metrics, &SAVES, (double)keeper->saves, "group", group);
    metrics_add(metrics, &FAILURES, (double)keeper->failures, "group", group);
    metrics_add(metrics, &HEALTHY, !keeper->restore_error.kind && !keeper->save_error.kind, "group",
                group);
    const Ledger *ledger = keeper->ledger;
    if (ledger)
        metrics_add(metrics, &SAVED_POSITIONS, (double)ledger->positions.count, "group", group);
    if (ledger && ledger->revision)
        metrics_add(metrics, &SAVED_AT, (double)ledger->saved_ms / 1000, "group", group);
}
