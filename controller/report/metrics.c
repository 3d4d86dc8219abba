#include "controller/report/metrics.h"

#include "common/number.h"
#include "controller/plan/offsets/offsets.h"
#include "controller/plan/sizing/volumes.h"

#define GAUGE(id, name, help) static const Metric id = {"kafka_retention_" name, METRIC_GAUGE, help}
#define COUNTER(id, name, help) \
    static const Metric id = {"kafka_retention_" name, METRIC_COUNTER, help}

GAUGE(CONDITION, "condition", "1 for the status that each of the policy's conditions has.");
GAUGE(CAPACITY, "volume_capacity_bytes", "The size of the volume.");
GAUGE(CEILING, "volume_ceiling_bytes", "What the volume is kept under.");
GAUGE(THRESHOLD, "volume_threshold_bytes", "What the volume may hold before overshoot.");
GAUGE(USED, "volume_used_bytes", "Logs and other files on the volume.");
GAUGE(BUDGET, "volume_budget_bytes", "What the sized topics may keep on the volume.");
GAUGE(WORST_CASE, "volume_worst_case_bytes",
      "What the volume would hold with every limit reached.");
GAUGE(TIME_TO_FULL, "volume_time_to_full_seconds",
      "Until what cannot be cut reaches the ceiling; absent if that is not growing.");
GAUGE(LIMIT, "topic_limit_bytes", "The size limit of each partition; absent if there is none.");
GAUGE(RETENTION, "topic_retention_seconds", "The time limit; absent if there is none.");
GAUGE(SIZE, "topic_size_bytes", "What the topic takes over all its replicas.");
GAUGE(HISTORY, "topic_history_seconds", "The age of the oldest record of the largest partition.");
GAUGE(TOPICS, "topics", "Topics, by what became of them.");
GAUGE(UNKNOWN_LAGS, "group_unknown_partitions",
      "Partitions on which the group's position is missing, past the end, or cannot be judged.");
GAUGE(LAG_RECORDS, "group_lag_records",
      "Records that the group has not read; absent while it has unknown partitions.");
GAUGE(LAG_TIME, "group_lag_seconds", "The estimated age of the group's oldest unread record.");
GAUGE(TIME_TO_LOSS, "group_time_to_loss_seconds",
      "Until a limit reaches the group's unread records; absent if none is closing in.");
COUNTER(WRITTEN, "topic_writes_total", "Changes to a topic's settings that the broker took.");
COUNTER(FAILURES, "topic_write_failures_total", "Changes to a topic that failed.");
COUNTER(DRIFTS, "drift_corrections_total", "Changes that undid someone else's.");
COUNTER(TRIMS, "trims_total", "Partitions trimmed of records that were read.");
COUNTER(LOST, "records_lost_total",
        "Records deleted before a protected group read them, per group.");
COUNTER(REQUESTS, "kafka_requests_total", "Requests sent to Kafka over the current connections.");
GAUGE(TIME_TO_EXPIRY, "group_time_to_offset_expiry_seconds",
      "The least time until an idle group's offsets on the topic expire; absent if unknown.");
COUNTER(EXTENSIONS, "offset_extensions_total", "Positions committed again with a retention time.");
COUNTER(OFFSET_FAILURES, "offset_extension_failures_total",
        "Failed attempts to extend, save or restore a group's positions.");
COUNTER(RESTORES, "offset_restores_total", "Positions that the controller put back from a ledger.");

static double seconds(int64_t ms) {
    return (double)ms / SECOND_MS;
}

void export_standing(const Reporter *reporter, const Kafka *kafka, Metrics *metrics) {
    const Counters *counters = &reporter->counters;
    metrics_add(metrics, &WRITTEN, (double)counters->topics_written);
    metrics_add(metrics, &FAILURES, (double)counters->write_failures);
    metrics_add(metrics, &DRIFTS, (double)counters->drifts_corrected);
    metrics_add(metrics, &TRIMS, (double)counters->trims);
    metrics_add(metrics, &LOST, (double)counters->records_lost);
    metrics_add(metrics, &EXTENSIONS, (double)counters->offsets_extended);
    metrics_add(metrics, &OFFSET_FAILURES, (double)counters->offset_failures);
    metrics_add(metrics, &RESTORES, (double)counters->offsets_restored);
    vec_foreach (condition, &reporter->status.conditions)
        if (condition->type)
            metrics_add(metrics, &CONDITION, 1, "type", condition_type_name(condition->type),
                        "status", condition_status_name(condition->status), "reason",
                        reason_name(condition->reason));
    if (!kafka)
        return;
    KafkaRequestCounts requests = kafka_request_counts(kafka);
    metrics_add(metrics, &REQUESTS, (double)requests.reads, "kind", "read");
    metrics_add(metrics, &REQUESTS, (double)requests.writes, "kind", "write");
}

static void export_volume(const VolumePlan *volume, Metrics *metrics) {
    const char *const labels[] = {"volume", volume->volume->id, "claim", volume->volume->claim,
                                  nullptr};
    if (volume->capacity_bytes == UNKNOWN)
        return;
    metrics_add_labelled(metrics, &CAPACITY, (double)volume->capacity_bytes, labels);
    metrics_add_labelled(metrics, &CEILING, (double)volume->ceiling_bytes, labels);
    metrics_add_labelled(metrics, &THRESHOLD, (double)volume->threshold_bytes, labels);
    if (volume->used_bytes != UNKNOWN)
        metrics_add_labelled(metrics, &USED, (double)volume->used_bytes, labels);
    metrics_add_labelled(metrics, &BUDGET, (double)volume->budget_bytes, labels);
    metrics_add_labelled(metrics, &WORST_CASE, (double)volume->worst_case_bytes, labels);
    if (volume->time_to_full_ms != UNKNOWN)
        metrics_add_labelled(metrics, &TIME_TO_FULL, seconds(volume->time_to_full_ms), labels);
}

static void export_topic(const Plan *plan, const TopicPlan *topic, Metrics *metrics) {
    const char *const labels[] = {"topic", topic->topic->name, nullptr};
    int64_t limit = topic_size_limit_in_force(topic);
    int64_t retention_ms = topic_value_in_force(topic, KEY_RETENTION_MS);
    int64_t history_ms = topic_history_ms(plan, topic);
    if (limit >= 0 && !topic->topic->error)
        metrics_add_labelled(metrics, &LIMIT, (double)limit, labels);
    if (retention_ms >= 0 && !topic->topic->error)
        metrics_add_labelled(metrics, &RETENTION, seconds(retention_ms), labels);
    if (history_ms != UNKNOWN)
        metrics_add_labelled(metrics, &HISTORY, seconds(history_ms), labels);
    if (topic_bytes(topic->topic) != UNKNOWN && plan->volumes.count)
        metrics_add_labelled(metrics, &SIZE, (double)topic_bytes(topic->topic), labels);
}

/* The guard takes a partition with no position as wholly unread. As lag, that would be a guess. */
static void export_lag(const Lag *lag, Metrics *metrics) {
    const char *const labels[] = {"group", lag->reader->name, "topic", lag->topic->topic->name,
                                  nullptr};
    if (lag->unknown_partitions)
        metrics_add_labelled(metrics, &UNKNOWN_LAGS, (double)lag->unknown_partitions, labels);
    else
        metrics_add_labelled(metrics, &LAG_RECORDS, (double)lag->records, labels);
    if (!lag->unknown_partitions && lag->age_ms != UNKNOWN)
        metrics_add_labelled(metrics, &LAG_TIME, seconds(lag->age_ms), labels);
    if (lag->time_to_loss_ms != UNKNOWN)
        metrics_add_labelled(metrics, &TIME_TO_LOSS, seconds(lag->time_to_loss_ms), labels);
}

static void export_expiries(const Plan *plan, const OffsetRules *rules, const GroupHistory *history,
                            Metrics *metrics) {
    const Group *group = history->group;
    int64_t first_ms = INT64_MAX;
    for (size_t i = 0; i < group->positions.count; i++) {
        const Position *position = &group->positions.items[i];
        first_ms = min64(first_ms, offsets_decide(plan, rules, history, i).expiry_ms);
        if (i + 1 < group->positions.count && position[1].topic == position->topic)
            continue;
        if (first_ms)
            metrics_add(metrics, &TIME_TO_EXPIRY, seconds(max64(first_ms - plan->facts->now_ms, 0)),
                        "group", group->name, "topic",
                        plan->facts->topics.items[position->topic].name);
        first_ms = INT64_MAX;
    }
}

void export_plan(const Plan *plan, bool with_groups, Metrics *metrics) {
    double counts[TOPIC_STATES] = {};
    vec_foreach (volume, &plan->volumes)
        export_volume(volume, metrics);
    vec_foreach (topic, &plan->topics) {
        counts[topic_plan_state(topic)]++;
        export_topic(plan, topic, metrics);
    }
    for (int state = 0; state < TOPIC_STATES; state++)
        metrics_add(metrics, &TOPICS, counts[state], "state", topic_state_name(state));
    if (!with_groups)
        return;
    vec_foreach (lag, &plan->lags)
        export_lag(lag, metrics);
    OffsetRules rules = offset_rules(plan->policy, plan->history);
    vec_foreach (group, &plan->history->groups)
        export_expiries(plan, &rules, group, metrics);
}
