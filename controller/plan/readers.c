#include "controller/plan/readers.h"

#include <math.h>

#include "common/number.h"
#include "controller/model/snapshot.h"
#include "controller/model/timeline.h"

static void note_position(Plan *plan, Lag *lag, PartitionPlan *partition, int64_t commit) {
    const Partition *log = partition->partition;
    int64_t lost_end = min64(log->start, records_end(log));
    if (commit != UNKNOWN && commit < lost_end && lag->topic->rule)
        vec_push(&plan->losses,
                 {lag->group->name, lag->topic->topic, log->index, commit, .end = lost_end});
    /* With no commit, or one past the end, the consumer may well start from the beginning. */
    int64_t next = commit > log->end ? log->start : max64(commit, log->start);
    if (!has_records_from(log, next))
        return;
    lag->records = add_saturating(lag->records, records_end(log) - next);
    int64_t stamp_ms = timeline_guess_time(log, plan->snapshot->now_ms, next);
    lag->age_ms = stamp_ms == UNKNOWN || lag->age_ms == UNKNOWN
                      ? UNKNOWN
                      : max64(lag->age_ms, plan->snapshot->now_ms - stamp_ms);
    if (next < partition->slowest) {
        partition->slowest = next;
        partition->group = lag->group;
        partition->is_overrun = commit != next;
    }
}

/* Takes a group's positions on one topic, and returns the position after them. */
static const Position *note_topic(Plan *plan, const Group *group, const Position *first) {
    TopicPlan *topic = &plan->topics.items[first->topic];
    const Partition *logs = topic->topic->partitions.items;
    size_t count = topic->topic->partitions.count;
    AUTO_FREE int64_t *commits = NEW_ARRAY(int64_t, count);
    for (size_t i = 0; i < count; i++)
        commits[i] = UNKNOWN;
    const Position *position = first;
    const Position *end = group->positions.items + group->positions.count;
    for (; position < end && position->topic == first->topic; position++) {
        const Partition *log = topic_partition(topic->topic, position->partition);
        if (log)
            commits[log - logs] = position->offset;
    }
    topic->has_readers = true;
    Lag *lag = vec_push(&plan->lags, {group, topic, .time_to_loss_ms = UNKNOWN});
    for (size_t i = 0; i < count; i++)
        if (!logs[i].unreadable)
            note_position(plan, lag, &topic->partitions[i], commits[i]);
    return position;
}

static void blame_group(Reason *blind, const Group *group) {
    reason_give(blind, REASON_GROUP_UNREADABLE, "group \"%s\" cannot be read: %s", group->name,
                group->error);
}

static void note_group(Plan *plan, const Group *group, Reason *all_blind) {
    plan->lacks_groups |= group->omitted;
    if (!group->error) {
        const Position *positions = group->positions.items;
        for (size_t i = 0; i < group->positions.count;)
            i = (size_t)(note_topic(plan, group, &positions[i]) - positions);
    } else if (!group->known_topics.count) {
        blame_group(all_blind, group);
    }
    vec_foreach (name, &group->known_topics) {
        const Topic *topic = snapshot_topic(plan->snapshot, *name);
        if (topic && group->error)
            blame_group(&plan->topics.items[topic - plan->snapshot->topics.items].blind, group);
    }
}

static void settle_partition(const Plan *plan, TopicPlan *topic, PartitionPlan *partition) {
    const Partition *log = partition->partition;
    partition->keep_from = topic->blind.code ? log->start : partition->slowest;
    partition->shield = timeline_shield(plan, topic, partition);
    if (partition->shield.old != UNKNOWN)
        partition->keep_from = min64(partition->keep_from, partition->shield.young);
    int64_t young_ms = topic->rule ? topic->rule->min_retention_ms : 0;
    if (young_ms) {
        topic->has_readers = true;
        partition->keep_from = min64(
            partition->keep_from, timeline_offset_at_most(log, plan->snapshot->now_ms - young_ms));
    }
    if (partition->group && partition->slowest < log->previous_end)
        partition->lag_growth = log->lag_growth < 0 ? 1 : fmin(log->lag_growth, 1);
}

static void add_overruns(Plan *plan) {
    const Snapshot *snapshot = plan->snapshot;
    vec_foreach (overrun, &snapshot->overruns) {
        const Topic *topic = snapshot_topic(snapshot, overrun->topic);
        if (topic && plan->topics.items[topic - snapshot->topics.items].rule &&
            (text_equal(overrun->reader, MIN_RETENTION_READER) ||
             policy_protects_group(plan->policy, overrun->reader)))
            vec_push(&plan->losses, {overrun->reader, topic, overrun->partition, overrun->first,
                                     overrun->end, overrun->possible});
    }
}

void readers_find(Plan *plan) {
    const Snapshot *snapshot = plan->snapshot;
    SCOPED(reason_clear) Reason all_blind = {0};
    if (snapshot->groups_error)
        reason_give(&all_blind, REASON_GROUPS_UNKNOWN, "%s", snapshot->groups_error);
    vec_foreach (topic, &plan->topics)
        partition_foreach (partition, topic)
            partition->slowest = partition->partition->end;
    vec_foreach (group, &snapshot->groups)
        if (policy_protects_group(plan->policy, group->name))
            note_group(plan, group, &all_blind);
    vec_foreach (group, &snapshot->expired_groups)
        if (policy_protects_group(plan->policy, group->name))
            note_group(plan, group, &all_blind);
    add_overruns(plan);
    vec_foreach (topic, &plan->topics) {
        if (all_blind.code)
            reason_give(&topic->blind, all_blind.code, "%s", all_blind.text);
        vec_foreach (log, &topic->topic->partitions)
            if (log->unreadable)
                reason_give(&topic->blind, REASON_PARTITION_UNREADABLE,
                            "partition %d has no leader, or its leader does not answer",
                            log->index);
            else if (topic->wants_size && !snapshot->sizes_error && log->end > log->start &&
                     partition_bytes(log) == UNKNOWN)
                reason_give(&topic->blind, REASON_PARTITION_UNREADABLE,
                            "no broker tells the size of partition %d", log->index);
        partition_foreach (partition, topic)
            settle_partition(plan, topic, partition);
    }
}
