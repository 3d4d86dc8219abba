#include "controller/observe/readers/overruns.h"

#include "common/number.h"
#include "controller/model/timeline.h"
#include "controller/state/extensions.h"

/* One partition at both looks. */
typedef struct {
    const Topic *topic;
    const Partition *was, *is;
} Log;

/* False unless the log's start has moved. */
static bool find_log(const Topic *before, const Topic *topic, int32_t index, Log *log) {
    if (!before || !topic || !text_equal(before->id, topic->id))
        return false;
    *log = (Log){topic, topic_partition(before, index), topic_partition(topic, index)};
    return log->was && log->is && !log->was->unreadable && !log->is->unreadable &&
           log->is->start > log->was->start && log->is->end >= log->was->end;
}

/* Otherwise a client deleted them, as Kafka Streams does with the records that it has read. */
static bool a_limit_could_delete(const Snapshot *last, const Snapshot *fresh, Log log,
                                 int64_t offset) {
    int64_t limit = log.topic->settings[KEY_RETENTION_BYTES].value;
    int64_t retention_ms = log.topic->settings[KEY_RETENTION_MS].value;
    int64_t size = partition_bytes(log.is);
    int64_t stamp_ms = log.was->start == log.was->end
                           ? last->now_ms
                           : timeline_bounds(log.was, offset).at_least_ms;
    return (limit >= 0 && (size >= limit || size == UNKNOWN || log.topic->traits.tiered)) ||
           (retention_ms >= 0 && stamp_ms < fresh->now_ms - retention_ms);
}

static void add(Snapshot *fresh, const char *reader, Log log, int64_t first, bool possible) {
    vec_push(&fresh->overruns, {text_copy(reader), text_copy(log.topic->name), log.is->index, first,
                                log.is->start, possible, fresh->now_ms});
}

static int64_t commit_of(const Snapshot *snapshot, const Group *group, Log log) {
    vec_foreach (position, &group->positions)
        if (&snapshot->topics.items[position->topic] == log.topic &&
            position->partition == log.is->index)
            return position->offset;
    return UNKNOWN;
}

static void check_group(const Snapshot *last, const Group *was, Snapshot *fresh) {
    const Topic *before = nullptr;
    const Topic *topic = nullptr;
    vec_foreach (position, &was->positions) {
        if (before != &last->topics.items[position->topic]) {
            before = &last->topics.items[position->topic];
            topic = snapshot_topic(fresh, before->name);
        }
        Log log;
        if (!find_log(before, topic, position->partition, &log) ||
            log.is->start <= position->offset)
            continue;
        int64_t first = max64(position->offset, log.was->start);
        bool only_markers = log.was->markers_from != UNKNOWN && first >= log.was->markers_from &&
                            log.is->start <= log.was->end;
        const Group *group = observed_group(fresh, was->name);
        /* A commit that is still below the start is a loss that the planner sees by itself. */
        if (group && !only_markers && !text_ends_with(topic->name, "-repartition") &&
            a_limit_could_delete(last, fresh, log, first) &&
            commit_of(fresh, group, log) >= log.is->start)
            add(fresh, was->name, log, first, true);
    }
}

static void check_min_retention(const Snapshot *last, Snapshot *fresh, const Topic *topic,
                                int64_t young_ms) {
    const Topic *before = snapshot_topic(last, topic->name);
    vec_foreach (partition, &topic->partitions) {
        Log log;
        if (!find_log(before, topic, partition->index, &log))
            continue;
        int64_t youngest = partition->start - 1;
        StampBounds bounds = timeline_bounds(log.was, youngest);
        int64_t guess_ms = log.was->start == log.was->end
                               ? last->now_ms
                               : timeline_guess_time(log.was, last->now_ms, youngest);
        bool certain = bounds.at_least_ms >= young_ms;
        bool likely = bounds.below_ms > young_ms && (guess_ms == UNKNOWN || guess_ms >= young_ms);
        if (certain || (likely && a_limit_could_delete(last, fresh, log, youngest)))
            add(fresh, MIN_RETENTION_READER, log,
                min64(timeline_offset_at_most(log.was, young_ms), youngest), !certain);
    }
}

void overruns_find(const Policy *policy, const Snapshot *last, Snapshot *fresh) {
    /* Until the next sweep has shown whether it goes on. */
    int64_t since_ms = fresh->now_ms - 2 * (snapshot_sweep_ms(fresh) + policy->interval_ms);
    vec_foreach (known, &last->overruns) {
        if (known->time_ms < since_ms)
            continue;
        Overrun *copy = vec_push(&fresh->overruns, *known);
        copy->reader = text_copy(known->reader);
        copy->topic = text_copy(known->topic);
    }
    vec_foreach (group, &last->groups)
        check_group(last, group, fresh);
    bool any_rule_keeps = false;
    vec_foreach (rule, &policy->rules)
        any_rule_keeps |= rule->min_retention_ms > 0;
    vec_foreach (topic, &fresh->topics) {
        const Rule *rule = any_rule_keeps ? policy_rule_for(policy, topic->name) : nullptr;
        if (rule && rule->min_retention_ms)
            check_min_retention(last, fresh, topic, fresh->now_ms - rule->min_retention_ms);
    }
}
