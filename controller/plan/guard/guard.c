#include "controller/plan/guard/guard.h"

#include <math.h>

#include "common/number.h"
#include "controller/model/facts.h"
#include "controller/model/timeline.h"
#include "controller/plan/changes.h"

/* A limit follows the trims in steps of at least this factor. */
constexpr double FOLLOW_STEP = 1.1;

static bool is_surely_older(const PartitionPlan *partition, int64_t time_ms) {
    return timeline_bounds(partition->history, partition->slowest).below_ms <= time_ms;
}

/* A partition whose unread records the time limit might reach, or null. One where that is certain
 * comes first. */
static const PartitionPlan *find_too_old(const TopicPlan *topic, int64_t threshold_ms) {
    const PartitionPlan *blocker = nullptr;
    partition_foreach (partition, topic) {
        const Partition *log = partition->partition;
        int64_t next = topic->blind.code ? log->start : partition->slowest;
        if (log->unreadable ||
            (has_records_from(partition->history, next) &&
             timeline_bounds(partition->history, next).at_least_ms < threshold_ms))
            blocker = partition;
        if (blocker && (topic->blind.code || is_surely_older(blocker, threshold_ms)))
            break;
    }
    return blocker;
}

/* Takes the key's change back unless the time limit, as it will be, spares every unread record. */
static bool hold_for_time(const Plan *plan, TopicPlan *topic, Key key) {
    int64_t retention_ms = topic_plan_value(topic, KEY_RETENTION_MS);
    int64_t threshold_ms = retention_ms < 0 ? 0 : timeline_cut_threshold(plan, topic, retention_ms);
    const PartitionPlan *blocker = retention_ms < 0 ? nullptr : find_too_old(topic, threshold_ms);
    if (!blocker)
        return false;
    int64_t wanted = topic->changes[key].value;
    topic->changes[key] = (Change){0};
    if (topic->blind.code || is_surely_older(blocker, threshold_ms)) {
        hold_for_unread(topic, blocker, key, wanted);
        return true;
    }
    AUTO_FREE char *limit = key_format(key, wanted);
    topic->undecided = !blocker->history->stamps_failed;
    reason_give(
        &topic->held, REASON_TIMESTAMPS_UNKNOWN,
        "%s drops to %s only if that spares what group \"%s\" has not read in partition %d, and %s",
        key_name(key), limit, blocker->reader->name, blocker->partition->index,
        topic->undecided ? "this snapshot cannot tell; take one with this policy"
                         : "the broker cannot tell the age of those records");
    return true;
}

static void guard_retention_ms(const Plan *plan, TopicPlan *topic) {
    if (topic_plan_lowers(topic, KEY_RETENTION_MS) && hold_for_time(plan, topic, KEY_RETENTION_MS))
        topic->changes[KEY_SEGMENT_MS] = (Change){0};
}

/* New records keep old ones in the open segment alive, until it rolls. */
static void guard_segment_ms(const Plan *plan, TopicPlan *topic) {
    if (topic_plan_lowers(topic, KEY_SEGMENT_MS))
        hold_for_time(plan, topic, KEY_SEGMENT_MS);
}

static void guard_retention_bytes(const Plan *plan, TopicPlan *topic) {
    if (!topic_plan_lowers(topic, KEY_RETENTION_BYTES) || topic->share.dropping)
        return;
    Change *change = &topic->changes[KEY_RETENTION_BYTES];
    const PartitionPlan *blocker = nullptr;
    partition_foreach (partition, topic)
        if (partition->sure_bytes > (blocker ? blocker->sure_bytes : (double)change->value))
            blocker = partition;
    bool is_share = topic->sized && !topic->topic->traits.tiered && !topic->keeps_unread;
    /* A group that we cannot see may read this topic, and would then need all of the volume. */
    if (!blocker && is_share && topic->blind.code &&
        (topic->rule->when_full == WHEN_FULL_KEEP_UNREAD || plan->policy->any_reader.keeps_unread))
        blocker = topic->partitions;
    if (!blocker)
        return;
    hold_for_unread(topic, blocker, KEY_RETENTION_BYTES, change->value);
    /* Trims take what was read, and the limit follows them down. */
    bool follows = is_share && !topic->blind.code && blocker->size_bytes > 0 &&
                   limit_is_below(number_from_double(blocker->sure_bytes * FOLLOW_STEP),
                                  topic_size_limit(topic->topic));
    *change =
        follows ? (Change){CHANGE_SET, number_from_double(ceil(blocker->sure_bytes))} : (Change){0};
}

/* As with segment.ms. But the disk depends on this one, so only a loss that is in sight holds it.
 */
static void guard_segment_bytes(const Plan *plan, TopicPlan *topic) {
    if (!topic_plan_lowers(topic, KEY_SEGMENT_BYTES) || topic->share.dropping)
        return;
    const PartitionPlan *blocker =
        topic->blind.code && topic->held.code
            ? topic->partitions
            : timeline_find_at_risk(plan, topic, topic_plan_value(topic, KEY_RETENTION_MS));
    if (!blocker)
        return;
    hold_for_unread(topic, blocker, KEY_SEGMENT_BYTES, topic->changes[KEY_SEGMENT_BYTES].value);
    topic->changes[KEY_SEGMENT_BYTES] = (Change){0};
}

static void guard_trims(TopicPlan *topic) {
    size_t kept = 0;
    vec_foreach (trim, &topic->trims) {
        const PartitionPlan *partition = topic_plan_partition(topic, trim->partition);
        trim->before = min64(trim->before, partition->keep_from);
        if (trim->before > partition->partition->start)
            topic->trims.items[kept++] = *trim;
    }
    topic->trims.count = kept;
}

void guard_review(const Plan *plan, TopicPlan *topic) {
    static void (*const rules[])(const Plan *, TopicPlan *) = {
        guard_retention_ms, guard_segment_ms, guard_retention_bytes, guard_segment_bytes};
    for (size_t i = 0; i < COUNT_OF(rules) && is_guarded(topic) && topic->topic->traits.deletes;
         i++)
        rules[i](plan, topic);
    /* A rule's `guard: false` lets its limits reach unread records, but no trim does. */
    guard_trims(topic);
}
