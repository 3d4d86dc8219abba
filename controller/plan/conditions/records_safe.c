#include "controller/plan/conditions/records_safe.h"

#include "common/number.h"
#include "controller/model/timeline.h"
#include "controller/plan/conditions/condition.h"
#include "controller/plan/plan_write.h"
#include "controller/plan/sizing/usage.h"

/* A size limit that is further off than this is no cause for alarm. */
constexpr double SIZE_WARNING_MS = (double)DAY_MS;

typedef struct {
    const TopicPlan *topic;
    const PartitionPlan *partition;
    double left_ms;
    const char *limit; /* what closes in */
} Threat;

/* The time until a volume's growing backlogs have taken all that others can give. */
static double time_until_full_ms(const Plan *plan, const VolumePlan *volume) {
    double spare = volume->room_bytes - volume_margin_bytes(volume);
    double bytes_per_ms = 0;
    vec_foreach (load, &volume->loads) {
        const PartitionPlan *partition = load->partition;
        const Share *share = &load->topic->share;
        if (!load->topic->counted)
            continue;
        bytes_per_ms += partition->bytes_per_ms * partition->lag_growth;
        double history = partition->lag_growth > 0 ? 0 : share->yield_bytes;
        double kept = fmax(history, partition->unread_bytes) + share_segment_bytes(share);
        spare -= fmin(kept, partition->size_bytes) +
                 partition->bytes_per_ms * (plan->horizon_ms + load->topic->delete_delay_ms);
    }
    return bytes_per_ms > 0 ? fmax(spare, 0) / bytes_per_ms : INFINITY;
}

static double time_until_size_loss_ms(const TopicPlan *topic, const PartitionPlan *partition,
                                      const double *full_in_ms) {
    double growth = partition->bytes_per_ms * partition->lag_growth;
    bool rises = topic->counted && topic->applied && is_guarded(topic);
    int64_t limit = topic_value_in_force(topic, KEY_RETENTION_BYTES);
    if (topic->topic->traits.tiered || limit < 0 || (topic->keeps_unread && topic->applied))
        return INFINITY;
    double left_ms = INFINITY;
    double bound = (double)limit;
    if (rises && !topic->share.dropping) {
        vec_foreach (replica, &partition->partition->replicas)
            left_ms = fmin(left_ms, growth > 0 ? full_in_ms[replica->volume] : INFINITY);
        bound = topic->rule->max_bytes >= limit ? (double)topic->rule->max_bytes : INFINITY;
    }
    if (partition->unread_bytes >= bound)
        return 0;
    return fmin(left_ms, growth > 0 ? (bound - partition->unread_bytes) / growth : INFINITY);
}

/* Past half of the way there, so that a consumer's restart raises no alarm. */
static bool is_alarming(const Plan *plan, const PartitionPlan *partition, double left_ms) {
    double behind_ms = partition->unread_bytes / fmax(partition->bytes_per_ms, 1e-9);
    return left_ms <= fmin(SIZE_WARNING_MS, fmax(behind_ms, plan->horizon_ms));
}

static void consider(Threat *nearest, Threat threat) {
    if (!nearest->topic || threat.left_ms < nearest->left_ms)
        *nearest = threat;
}

static void watch_time_limit(const Plan *plan, const TopicPlan *topic,
                             const PartitionPlan *partition, Threat *alarm, Reason *unknown) {
    const Partition *log = partition->partition;
    int64_t now_ms = plan->facts->now_ms;
    int64_t retention_ms = topic_value_in_force(topic, KEY_RETENTION_MS);
    int64_t stamp_ms = timeline_guess_time(partition->history, now_ms, partition->slowest);
    if (timeline_at_risk(plan, partition, retention_ms))
        consider(alarm, (Threat){topic, partition,
                                 stamp_ms == UNKNOWN
                                     ? 0
                                     : fmax((double)retention_ms - (double)(now_ms - stamp_ms), 0),
                                 "retention.ms"});
    else if (retention_ms >= 0 && stamp_ms == UNKNOWN)
        reason_give(unknown, REASON_TIMESTAMPS_UNKNOWN,
                    "the age of the unread records in partition %d of topic %s is unknown: they "
                    "have no timestamp, or the broker does not tell it",
                    log->index, topic->topic->name);
}

/* No broker tells how large a log is with its part in remote storage. */
static void watch_remote_limit(const TopicPlan *topic, const PartitionPlan *partition,
                               Reason *unknown) {
    const Partition *log = partition->partition;
    int64_t limit = topic_value_in_force(topic, KEY_RETENTION_BYTES);
    double record_bytes = partition->history->record_bytes
                              ?: (double)topic->topic->settings[KEY_MAX_MESSAGE_BYTES].value;
    if (limit >= 0 && (double)(log->end - partition->keep_from) * record_bytes > (double)limit / 2)
        reason_give(unknown, REASON_SIZES_UNKNOWN,
                    "the retention.bytes of tiered topic %s may be near the unread records of "
                    "partition %d, whose size in remote storage is unknown",
                    topic->topic->name, log->index);
}

/* Returns the topic's nearest loss to size, alarming or not. */
static Threat watch_topic(const Plan *plan, const TopicPlan *topic, const double *full_in_ms,
                          Threat *alarm, Reason *unknown) {
    Threat by_size = {0};
    partition_foreach (partition, topic) {
        if (partition->reader)
            watch_time_limit(plan, topic, partition, alarm, unknown);
        else if (topic->blind.code || partition->keep_from == partition->slowest)
            continue;
        if (topic->topic->traits.tiered)
            watch_remote_limit(topic, partition, unknown);
        Threat threat = {topic, partition, time_until_size_loss_ms(topic, partition, full_in_ms),
                         "the size limit"};
        if (isinf(threat.left_ms))
            continue;
        consider(&by_size, threat);
        if (is_alarming(plan, partition, threat.left_ms))
            consider(alarm, threat);
    }
    return by_size;
}

static void time_lags(Plan *plan, const Threat *by_size) {
    vec_foreach (lag, &plan->lags) {
        const Threat *threat = &by_size[lag->topic - plan->topics.items];
        int64_t retention_ms = topic_value_in_force(lag->topic, KEY_RETENTION_MS);
        double left_ms = INFINITY;
        if (lag->records && lag->age_ms != UNKNOWN && retention_ms >= 0 &&
            lag->topic->topic->traits.deletes)
            left_ms = (double)max64(retention_ms - lag->age_ms, 0);
        if (threat->topic && threat->partition->reader == lag->reader)
            left_ms = fmin(left_ms, threat->left_ms);
        lag->time_to_loss_ms = isinf(left_ms) ? UNKNOWN : number_from_double(left_ms);
    }
}

static void blame_losses(const Plan *plan, Reason *unsafe) {
    const Loss *worst = nullptr;
    vec_foreach (loss, &plan->losses)
        worst = !worst || (worst->possible && !loss->possible) ? loss : worst;
    if (!worst)
        return;
    AUTO_FREE char *text = describe_loss(worst);
    reason_give(unsafe, worst->possible ? REASON_RECORDS_POSSIBLY_LOST : REASON_RECORDS_LOST, "%s",
                text);
}

static void blame_threat(const Threat *threat, Reason *unsafe) {
    const Reader *group = threat->partition->reader;
    AUTO_FREE char *when = describe_wait(threat->left_ms);
    AUTO_FREE char *which = group ? text_format("that group \"%s\" has not read", group->name)
                                  : text_copy("within minRetention");
    reason_give(unsafe, threat->topic->share.dropping ? REASON_DISK_FULL : REASON_AT_RISK,
                "%s reaches records %s, in partition %d of topic %s, %s", threat->limit, which,
                threat->partition->partition->index, threat->topic->topic->name, when);
}

void assess_records(Plan *plan) {
    SCOPED(reason_clear) Reason unknown = {0};
    SCOPED(reason_clear) Reason unsafe = {0};
    SCOPED(reason_clear) Reason safe = {0};
    AUTO_FREE double *full_in_ms = NEW_ARRAY(double, plan->volumes.count);
    AUTO_FREE Threat *by_size = NEW_ARRAY(Threat, plan->topics.count);
    for (size_t i = 0; i < plan->volumes.count; i++)
        full_in_ms[i] = time_until_full_ms(plan, &plan->volumes.items[i]);
    if (plan->facts->groups_error)
        reason_give(&unknown, REASON_GROUPS_UNKNOWN, "%s", plan->facts->groups_error);
    if (plan->facts->topics_error)
        reason_give(&unknown, REASON_HIDDEN_TOPICS, "%s", plan->facts->topics_error);
    Threat alarm = {0};
    vec_foreach (topic, &plan->topics) {
        if (!topic->rule || !topic->topic->traits.deletes)
            continue;
        if (topic->blind.code || topic->topic->error)
            reason_give(&unknown, topic->blind.code ?: REASON_CONFIG_UNREADABLE, "topic %s: %s",
                        topic->topic->name, topic->blind.text ?: topic->topic->error);
        if (!topic->topic->error)
            by_size[topic - plan->topics.items] =
                watch_topic(plan, topic, full_in_ms, &alarm, &unknown);
    }
    time_lags(plan, by_size);

    blame_losses(plan, &unsafe);
    if (alarm.topic)
        blame_threat(&alarm, &unsafe);
    reason_say(&safe, REASON_PROTECTED);
    conclude(plan, CONDITION_RECORDS_SAFE, &unsafe, &unknown, &safe);
}
