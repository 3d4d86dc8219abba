#include "controller/plan/readers/readers.h"

#include <math.h>

#include "common/number.h"
#include "controller/model/timeline.h"
#include "controller/plan/readers/groups.h"
#include "controller/plan/readers/min_retention.h"
#include "controller/plan/readers/mirrors.h"
#include "controller/plan/readers/reach.h"

static ReaderSource *const SOURCES[] = {groups_add_readers, mirrors_add_readers,
                                        min_retention_add_reader};

static void protect(Plan *plan, const Lag *lag, PartitionPlan *partition, int64_t next) {
    const Reader *reader = lag->reader;
    const Partition *log = partition->partition;
    Position key = {(size_t)(lag->topic - plan->topics.items), .partition = log->index};
    const Position *restart = vec_search(&reader->restarts, &key, compare_positions);
    int64_t first = restart ? min64(next, max64(restart->offset, log->start)) : next;
    first = reach_offset(plan, reader->rule, partition, first);
    if (has_records_from(partition->history, first) && first < partition->slowest) {
        partition->slowest = first;
        partition->reader = reader;
    }
}

static void note_position(Plan *plan, Lag *lag, PartitionPlan *partition, int64_t commit) {
    const Partition *log = partition->partition;
    const ReaderRule *rule = lag->reader->rule;
    lag->unknown_partitions +=
        log->unreadable || (log->end > log->start && (commit == UNKNOWN || commit > log->end));
    if (log->unreadable)
        return;
    int64_t lost_end = min64(log->start, records_end(partition->history));
    if (commit != UNKNOWN && commit < lost_end && lag->topic->rule &&
        !reach_excuses_loss(plan, rule, partition->history))
        vec_push(&plan->losses,
                 {lag->reader->name, lag->topic->topic, log->index, commit, .end = lost_end});
    /* With no commit, or one past the end, the consumer may well start from the beginning. */
    int64_t next = commit > log->end ? log->start : max64(commit, log->start);
    protect(plan, lag, partition, next);
    if (!has_records_from(partition->history, next))
        return;
    lag->records = add_saturating(lag->records, records_end(partition->history) - next);
    int64_t stamp_ms = timeline_guess_time(partition->history, plan->facts->now_ms, next);
    lag->age_ms = stamp_ms == UNKNOWN || lag->age_ms == UNKNOWN
                      ? UNKNOWN
                      : max64(lag->age_ms, plan->facts->now_ms - stamp_ms);
    /* The backlog of one that is past its maxLag does not grow. */
    if (next < partition->position && next >= partition->slowest) {
        partition->position = next;
        partition->is_overrun = commit != next;
    }
}

/* Takes a reader's positions on one topic, and returns the position after them. */
static const Position *note_topic(Plan *plan, const Reader *reader, const Position *first) {
    TopicPlan *topic = &plan->topics.items[first->topic];
    const Position *end = first;
    size_t abandoned = 0;
    for (; end < reader->positions.items + reader->positions.count && end->topic == first->topic;
         end++)
        abandoned += end->offset == ABANDONED;
    if (abandoned == (size_t)(end - first))
        return end;
    const Partition *logs = topic->topic->partitions.items;
    size_t count = topic->topic->partitions.count;
    AUTO_FREE int64_t *commits = NEW_ARRAY(int64_t, count);
    for (size_t i = 0; i < count; i++)
        commits[i] = abandoned ? ABANDONED : UNKNOWN;
    for (const Position *position = first; position < end; position++) {
        const Partition *log = topic_partition(topic->topic, position->partition);
        if (log)
            commits[log - logs] = position->offset;
    }
    topic->has_readers = true;
    topic->reader_keeps_unread |= reader->rule->keeps_unread;
    Lag *lag = reader->follows_clock
                   ? nullptr
                   : vec_push(&plan->lags, {reader, topic, .time_to_loss_ms = UNKNOWN});
    for (size_t i = 0; i < count; i++) {
        PartitionPlan *partition = &topic->partitions[i];
        if (!lag)
            partition->keep_from = min64(partition->keep_from, max64(commits[i], logs[i].start));
        else if (commits[i] != ABANDONED)
            note_position(plan, lag, partition, commits[i]);
    }
    return end;
}

static void blame(Reason *blind, const Reader *reader) {
    reason_give(blind, REASON_GROUP_UNREADABLE, "group \"%s\" cannot be read: %s", reader->name,
                reader->error);
}

static void note_reader(Plan *plan, const Reader *reader, Reason *all_blind) {
    plan->lacks_groups |= reader->omitted;
    const Position *positions = reader->positions.items;
    for (size_t i = 0; !reader->error && i < reader->positions.count;)
        i = (size_t)(note_topic(plan, reader, &positions[i]) - positions);
    if (reader->error && !reader->known_topics.count)
        blame(all_blind, reader);
    vec_foreach (name, &reader->known_topics) {
        TopicPlan *topic = plan_topic(plan, facts_topic(plan->facts, *name));
        if (topic && reader->error)
            blame(&topic->blind, reader);
    }
}

static void settle_partition(const Plan *plan, TopicPlan *topic, PartitionPlan *partition) {
    const PartitionHistory *history = partition->history;
    partition->keep_from = min64(
        partition->keep_from, topic->blind.code ? partition->partition->start : partition->slowest);
    partition->shield = timeline_shield(plan, topic, partition);
    if (partition->shield.old != UNKNOWN)
        partition->keep_from = min64(partition->keep_from, partition->shield.young);
    if (partition->reader && partition->position < history->previous_end)
        partition->lag_growth = history->lag_growth < 0 ? 1 : fmin(history->lag_growth, 1);
}

static void add_overruns(Plan *plan) {
    vec_foreach (overrun, &plan->history->overruns) {
        const Topic *topic = facts_topic(plan->facts, overrun->topic);
        if (topic && plan_topic(plan, topic)->rule &&
            (text_equal(overrun->reader, MIN_RETENTION_READER) ||
             policy_protects_group(plan->policy, overrun->reader)) &&
            !reach_excuses_loss(
                plan, policy_reader_rule(plan->policy, overrun->reader),
                history_of_partition(plan_topic(plan, topic)->history, overrun->partition)))
            vec_push(&plan->losses, {overrun->reader, topic, overrun->partition, overrun->first,
                                     overrun->end, overrun->possible});
    }
}

void readers_find(Plan *plan) {
    const Facts *facts = plan->facts;
    SCOPED(reason_clear) Reason all_blind = {0};
    if (facts->groups_error)
        reason_give(&all_blind, REASON_GROUPS_UNKNOWN, "%s", facts->groups_error);
    vec_foreach (topic, &plan->topics)
        partition_foreach (partition, topic)
            partition->slowest = partition->position = partition->keep_from =
                partition->partition->end;
    for (size_t i = 0; i < COUNT_OF(SOURCES); i++)
        SOURCES[i](plan);
    vec_foreach (reader, &plan->readers) {
        reader->rule = policy_reader_rule(plan->policy, reader->name);
        note_reader(plan, reader, &all_blind);
    }
    add_overruns(plan);
    vec_foreach (topic, &plan->topics) {
        if (all_blind.code)
            reason_give(&topic->blind, all_blind.code, "%s", all_blind.text);
        vec_foreach (log, &topic->topic->partitions)
            if (log->unreadable)
                reason_give(&topic->blind, REASON_PARTITION_UNREADABLE,
                            "partition %d has no leader, or its leader does not answer",
                            log->index);
            else if (topic->wants_size && !facts->sizes_error && log->end > log->start &&
                     partition_bytes(log) == UNKNOWN)
                reason_give(&topic->blind, REASON_PARTITION_UNREADABLE,
                            "no broker tells the size of partition %d", log->index);
        partition_foreach (partition, topic)
            settle_partition(plan, topic, partition);
    }
}
