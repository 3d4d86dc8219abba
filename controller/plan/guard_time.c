/* A time limit keeps its old value until the new one spares every unread record. */
#include "controller/plan/steps.h"
#include "controller/plan/timeline.h"

static bool is_surely_older(const PartitionPlan *partition, int64_t time_ms) {
    return timeline_bounds(partition->partition, partition->slowest).below_ms <= time_ms;
}

/* A partition that a limit might take unread records from, or NULL: if there is one, one where that
 * is certain. */
static const PartitionPlan *find_blocker(const Plan *plan, const TopicPlan *topic,
                                         int64_t retention_ms) {
    if (!is_guarded(topic) || !topic->topic->traits.deletes)
        return NULL;
    int64_t threshold_ms = timeline_cut_threshold(plan, topic, retention_ms);
    const PartitionPlan *blocker = NULL;
    partition_foreach (partition, topic) {
        const Partition *log = partition->partition;
        int64_t next = topic->blind.word ? log->start : partition->slowest;
        if (log->unreadable ||
            (has_records_from(log, next) && timeline_bounds(log, next).at_least_ms < threshold_ms))
            blocker = partition;
        if (blocker && (topic->blind.word || is_surely_older(blocker, threshold_ms)))
            break;
    }
    return blocker;
}

static void hold(const Plan *plan, TopicPlan *topic, const PartitionPlan *blocker, Key key,
                 int64_t wanted_ms) {
    if (topic->blind.word ||
        is_surely_older(blocker, timeline_cut_threshold(plan, topic, wanted_ms))) {
        hold_for_unread(topic, blocker, key, wanted_ms);
        return;
    }
    const Partition *log = blocker->partition;
    AUTO_FREE char *limit = key_format(key, wanted_ms);
    topic->undecided = !log->notes.stamps_failed;
    reason_give(
        &topic->held, "TimestampsUnknown",
        "%s drops to %s only if that spares what group \"%s\" has not read in partition %d, and %s",
        key_name(key), limit, blocker->group->name, log->index,
        topic->undecided ? "this snapshot cannot tell; take one with this policy"
                         : "the broker cannot tell the age of those records");
}

static const PartitionPlan *find_at_risk(const Plan *plan, const TopicPlan *topic,
                                         int64_t retention_ms) {
    partition_foreach (partition, topic)
        if (timeline_at_risk(plan, partition, retention_ms))
            return partition;
    return NULL;
}

/* Makes the change, or returns the partition that stands in its way. */
static const PartitionPlan *try_change(const Plan *plan, TopicPlan *topic, Change change) {
    int64_t now_ms = topic->topic->settings[KEY_RETENTION_MS].value;
    const PartitionPlan *blocker = change.kind && limit_is_below(change.value, now_ms)
                                       ? find_blocker(plan, topic, change.value)
                                       : NULL;
    if (!blocker)
        topic->changes[KEY_RETENTION_MS] = change;
    return blocker;
}

static void restore(const Plan *plan, TopicPlan *topic) {
    Change change = change_to_original(plan, topic, KEY_RETENTION_MS);
    const PartitionPlan *blocker = try_change(plan, topic, change);
    if (blocker)
        hold(plan, topic, blocker, KEY_RETENTION_MS, change.value);
    else
        topic->changes[KEY_SEGMENT_MS] = change_to_original(plan, topic, KEY_SEGMENT_MS);
}

/* A record lives until its segment rolls and then for the limit, so long segments outlast it. */
static void match_segments(const Plan *plan, TopicPlan *topic, int64_t retention_ms) {
    int64_t segment_ms = topic->topic->settings[KEY_SEGMENT_MS].value;
    Change back = change_to_original(plan, topic, KEY_SEGMENT_MS);
    if (limit_is_below(retention_ms, back.kind ? back.value : segment_ms)) {
        topic->restored[KEY_SEGMENT_MS] = false;
        /* Shorter segments bring forward the end of records that are past the limit already. */
        const PartitionPlan *blocker =
            retention_ms < segment_ms ? find_blocker(plan, topic, retention_ms) : NULL;
        if (blocker)
            hold(plan, topic, blocker, KEY_SEGMENT_MS, retention_ms);
        else
            change_set(topic, KEY_SEGMENT_MS, retention_ms);
    } else {
        topic->changes[KEY_SEGMENT_MS] = back;
    }
}

static void apply_rule(const Plan *plan, TopicPlan *topic) {
    const Rule *rule = topic->rule;
    int64_t now_ms = topic->topic->settings[KEY_RETENTION_MS].value;
    int64_t wanted_ms = rule->retention == RETENTION_DURATION ? rule->retention_ms : UNLIMITED;
    Change change = {wanted_ms == now_ms ? CHANGE_NONE : CHANGE_SET, wanted_ms};
    const PartitionPlan *blocker = try_change(plan, topic, change);
    int64_t next_ms = topic_plan_value(topic, KEY_RETENTION_MS);
    if (rule->max_retention_ms && rule->guard && limit_is_below(next_ms, rule->max_retention_ms)) {
        const PartitionPlan *at_risk = find_at_risk(plan, topic, next_ms);
        if (at_risk) {
            topic->changes[KEY_RETENTION_MS] = (Change){0};
            if (limit_is_below(now_ms, rule->max_retention_ms))
                change_set(topic, KEY_RETENTION_MS, rule->max_retention_ms);
            hold_for_unread(topic, at_risk, KEY_RETENTION_MS, wanted_ms);
            return;
        }
    }
    if (blocker)
        hold(plan, topic, blocker, KEY_RETENTION_MS, wanted_ms);
    else
        match_segments(plan, topic, wanted_ms);
}

void guard_time(const Plan *plan, TopicPlan *topic) {
    if (topic->topic->timed_by)
        return;
    if (topic->rule && topic->rule->retention != RETENTION_UNMANAGED)
        apply_rule(plan, topic);
    else
        restore(plan, topic);
}
