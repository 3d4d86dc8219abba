#include "controller/plan/history/overruns.h"

#include "common/number.h"
#include "controller/model/timeline.h"

/* One partition at both looks. */
typedef struct {
    const Topic *topic;
    const Partition *was, *is;
    const PartitionHistory *known; /* at the first */
} Log;

/* False unless the log's start has moved. */
static bool find_log(const History *last, const Topic *before, const Topic *topic, int32_t index,
                     Log *log) {
    if (!before || !topic || !text_equal(before->id, topic->id))
        return false;
    *log = (Log){topic, topic_partition(before, index), topic_partition(topic, index),
                 history_of_partition(history_of_topic(last, before), index)};
    return log->was && log->is && !log->was->unreadable && !log->is->unreadable &&
           log->is->start > log->was->start && log->is->end >= log->was->end;
}

/* Otherwise a client deleted them, as Kafka Streams does with the records that it has read. */
static bool a_limit_could_delete(const History *last, const History *fresh, Log log,
                                 int64_t offset) {
    int64_t limit = log.topic->settings[KEY_RETENTION_BYTES].value;
    int64_t retention_ms = log.topic->settings[KEY_RETENTION_MS].value;
    int64_t size = partition_bytes(log.is);
    int64_t stamp_ms = log.was->start == log.was->end
                           ? last->facts->now_ms
                           : timeline_bounds(log.known, offset).at_least_ms;
    return (limit >= 0 && (size >= limit || size == UNKNOWN || log.topic->traits.tiered)) ||
           (retention_ms >= 0 && stamp_ms < fresh->facts->now_ms - retention_ms);
}

static void add(History *fresh, const char *reader, Log log, int64_t first, bool possible) {
    vec_push(&fresh->overruns, {text_copy(reader), text_copy(log.topic->name), log.is->index, first,
                                log.is->start, possible, fresh->facts->now_ms});
}

static void check_group(const History *last, const Group *was, History *fresh) {
    const Topic *before = nullptr;
    const Topic *topic = nullptr;
    vec_foreach (position, &was->positions) {
        if (before != &last->facts->topics.items[position->topic]) {
            before = &last->facts->topics.items[position->topic];
            topic = facts_topic(fresh->facts, before->name);
        }
        Log log;
        if (!find_log(last, before, topic, position->partition, &log) ||
            log.is->start <= position->offset)
            continue;
        int64_t first = max64(position->offset, log.was->start);
        bool only_markers = log.known->markers_from != UNKNOWN &&
                            first >= log.known->markers_from && log.is->start <= log.was->end;
        const Position *now = group_position(fresh->facts, facts_group(fresh->facts, was->name),
                                             topic, position->partition);
        /* A commit that is still below the start is a loss that the planner sees by itself. */
        if (now && !only_markers && !text_ends_with(topic->name, "-repartition") &&
            a_limit_could_delete(last, fresh, log, first) && now->offset >= log.is->start)
            add(fresh, was->name, log, first, true);
    }
}

static void check_min_retention(const History *last, History *fresh, const Topic *topic,
                                int64_t young_ms) {
    const Topic *before = facts_topic(last->facts, topic->name);
    vec_foreach (partition, &topic->partitions) {
        Log log;
        if (!find_log(last, before, topic, partition->index, &log))
            continue;
        int64_t youngest = partition->start - 1;
        StampBounds bounds = timeline_bounds(log.known, youngest);
        int64_t guess_ms = log.was->start == log.was->end
                               ? last->facts->now_ms
                               : timeline_guess_time(log.known, last->facts->now_ms, youngest);
        bool certain = bounds.at_least_ms >= young_ms;
        bool likely = bounds.below_ms > young_ms && (guess_ms == UNKNOWN || guess_ms >= young_ms);
        if (certain || (likely && a_limit_could_delete(last, fresh, log, youngest)))
            add(fresh, MIN_RETENTION_READER, log,
                min64(timeline_offset_at_most(log.known, young_ms), youngest), !certain);
    }
}

void overruns_find(const Policy *policy, const History *last, History *fresh) {
    /* Until the next sweep has shown whether it goes on. */
    int64_t since_ms =
        fresh->facts->now_ms - 2 * (facts_sweep_ms(fresh->facts) + policy->interval_ms);
    vec_foreach (known, &last->overruns) {
        if (known->time_ms < since_ms)
            continue;
        Overrun *copy = vec_push(&fresh->overruns, *known);
        copy->reader = text_copy(known->reader);
        copy->topic = text_copy(known->topic);
    }
    vec_foreach (group, &last->facts->groups)
        check_group(last, group, fresh);
    bool any_rule_keeps = false;
    vec_foreach (rule, &policy->rules)
        any_rule_keeps |= rule->min_retention_ms > 0;
    vec_foreach (topic, &fresh->facts->topics) {
        const Rule *rule = any_rule_keeps ? policy_rule_for(policy, topic->name) : nullptr;
        if (rule && rule->min_retention_ms)
            check_min_retention(last, fresh, topic, fresh->facts->now_ms - rule->min_retention_ms);
    }
}
