#include "controller/report/metrics.h"

#include "common/number.h"
#include "controller/apply/pass.h"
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

static const Metric TIME_TO_EXPIRY = {
    "kafka_retention_group_time_to_offset_expiry_seconds", METRIC_GAUGE,
    "The least time until an idle group's offsets on the topic expire; absent if unknown."};
static const Metric EXTENSIONS = {"kafka_retention_offset_extensions_total", METRIC_COUNTER,
                                  "Positions committed again with a retention time."};
static const Metric OFFSET_FAILURES = {
    "kafka_retention_offset_extension_failures_total", METRIC_COUNTER,
    "Failed attempts to extend, save or restore a group's positions."};
static const Metric RESTORES = {"kafka_retention_offset_restores_total", METRIC_COUNTER,
                                "Positions that the controller put back from a ledger."};

static double seconds(int64_t ms) {
    return (double)ms / SECOND_MS;
}

void export_counters(const Session *session, Metrics *metrics) {
    const Counters *counters = &session->counters;
    metrics_add(metrics, &WRITTEN, (double)counters->topics_written);
    metrics_add(metrics, &FAILURES, (double)counters->write_failures);
    metrics_add(metrics, &DRIFTS, (double)counters->drifts_corrected);
    metrics_add(metrics, &TRIMS, (double)counters->trims);
    metrics_add(metrics, &LOST, (double)counters->records_lost);
    if (!session->kafka)
        return;
    KafkaRequestCounts requests = kafka_request_counts(session->kafka);
    metrics_add(metrics, &REQUESTS, (double)requests.reads, "kind", "read");
    metrics_add(metrics, &REQUESTS, (double)requests.writes, "kind", "write");
}

void export_conditions(const Pass *pass, Metrics *metrics) {
    json_foreach (condition, json_at(status_current(pass), "conditions"))
        metrics_add(metrics, &CONDITION, 1, "type", json_text_at(condition, "type"), "status",
                    json_text_at(condition, "status"), "reason", json_text_at(condition, "reason"));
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

/* Takes the group's positions on the lag's topic, and moves `next` past them. */
static size_t count_unknown_partitions(const Lag *lag, size_t topic_index, size_t *next) {
    const Topic *topic = lag->topic->topic;
    size_t unknown = 0;
    vec_foreach (log, &topic->partitions)
        unknown += log->unreadable || log->end > log->start;
    for (; *next < lag->group->positions.count; ++*next) {
        const Position *position = &lag->group->positions.items[*next];
        if (position->topic != topic_index)
            break;
        const Partition *log = topic_partition(topic, position->partition);
        if (log && !log->unreadable && log->end > log->start && position->offset <= log->end)
            unknown--;
    }
    return unknown;
}

/* The guard takes a partition with no position as wholly unread. As lag, that would be a guess. */
static void export_lags(const Plan *plan, Metrics *metrics) {
    size_t next_position = 0;
    vec_foreach (lag, &plan->lags) {
        const char *const labels[] = {"group", lag->group->name, "topic", lag->topic->topic->name,
                                      nullptr};
        if (lag > plan->lags.items && lag->group != lag[-1].group)
            next_position = 0;
        size_t unknown = count_unknown_partitions(lag, (size_t)(lag->topic - plan->topics.items),
                                                  &next_position);
        if (unknown) {
            metrics_add_labelled(metrics, &UNKNOWN_LAGS, (double)unknown, labels);
        } else {
            metrics_add_labelled(metrics, &LAG_RECORDS, (double)lag->records, labels);
            if (lag->age_ms != UNKNOWN)
                metrics_add_labelled(metrics, &LAG_TIME, seconds(lag->age_ms), labels);
        }
        if (lag->time_to_loss_ms != UNKNOWN)
            metrics_add_labelled(metrics, &TIME_TO_LOSS, seconds(lag->time_to_loss_ms), labels);
    }
}

void export_plan(const Pass *pass, Metrics *metrics) {
    const Plan *plan = pass->plan;
    double counts[TOPIC_STATE_COUNT] = {0};
    vec_foreach (volume, &plan->volumes)
        export_volume(volume, metrics);
    vec_foreach (topic, &plan->topics) {
        counts[pass_topic_state(pass, topic)]++;
        export_topic(plan, topic, metrics);
    }
    for (int state = 0; state < TOPIC_STATE_COUNT; state++)
        metrics_add(metrics, &TOPICS, counts[state], "state", topic_state_name(state));
    if (pass->session->lag_metrics)
        export_lags(plan, metrics);
}

static void export_group(const OffsetRules *rules, const Group *group, Metrics *metrics) {
    const Snapshot *snapshot = rules->plan->snapshot;
    int64_t first_ms = INT64_MAX;
    for (size_t i = 0; i < group->positions.count; i++) {
        const Position *position = &group->positions.items[i];
        first_ms = min64(first_ms, offsets_decide(rules, group, i).expiry_ms);
        if (i + 1 < group->positions.count && position[1].topic == position->topic)
            continue;
        if (first_ms)
            metrics_add(metrics, &TIME_TO_EXPIRY,
                        (double)max64(first_ms - snapshot->now_ms, 0) / SECOND_MS, "group",
                        group->name, "topic", snapshot->topics.items[position->topic].name);
        first_ms = INT64_MAX;
    }
}

void export_offsets(const Pass *pass, Metrics *metrics) {
    const Counters *counters = &pass->session->counters;
    metrics_add(metrics, &EXTENSIONS, (double)counters->offsets_extended);
    metrics_add(metrics, &OFFSET_FAILURES, (double)counters->offset_failures);
    metrics_add(metrics, &RESTORES, (double)counters->offsets_restored);
    if (!pass->plan || !pass->session->lag_metrics)
        return;
    OffsetRules rules = offset_rules(pass->plan);
    vec_foreach (group, &pass->snapshot->groups)
        export_group(&rules, group, metrics);
}
