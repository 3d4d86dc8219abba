#include "controller/plan/sizing/demand.h"

#include <math.h>

#include "common/number.h"
#include "controller/model/byte_map.h"
#include "controller/model/facts.h"
#include "controller/model/plan.h"

/* Counting unread records says little about their bytes, since records change in size. */
constexpr double GUESS_MARGIN = 1.5;
/* Bytes that we saw arrive are exact, except in a pass during which Kafka also deleted some. */
constexpr double MEASURE_MARGIN = 1.1;
constexpr double SURE_MARGIN = 2.0;

static double clamp(double value, double low, double high) {
    return fmin(fmax(value, low), high);
}

/* Size over age is steady where the measured rate is not, but timestamps can lie. So it is kept
 * near what we saw, and the nearer the more we saw. */
static double history_rate(const Plan *plan, const Topic *topic, const PartitionPlan *partition) {
    const PartitionHistory *log = partition->history;
    double size = fmax(partition->size_bytes - (double)log->trimmed_bytes, 0);
    double watched_ms = (double)log->watched_ms;
    double mean =
        watched_ms > 0 ? (double)log->watched_bytes / watched_ms : partition->bytes_per_ms;
    double age_ms = log->oldest_ms == UNKNOWN ? 0 : (double)(plan->facts->now_ms - log->oldest_ms);
    /* A tiered log is older than the part of it that is on the disk. */
    if (age_ms <= 0 || topic->traits.tiered)
        return mean;
    if (watched_ms <= 0)
        return mean > 0 ? clamp(size / age_ms, mean / 2, mean * 2) : size / age_ms;
    if ((double)log->watched_bytes >= size)
        return clamp(size / age_ms, mean / 1.1, mean * 1.1);
    /* Part of it was there before we began to watch, so it is at least that old. */
    return clamp(size / age_ms, mean / 2, fmax(mean * 2, size / watched_ms));
}

/* The bytes that arrived since the readers' position was the log's end or beyond it. */
static double measured_unread(const Plan *plan, const PartitionPlan *partition) {
    const PartitionHistory *log = partition->history;
    double bytes = INFINITY;
    if (plan->history->previous_ms != UNKNOWN && partition->keep_from >= log->previous_end &&
        partition->bytes_per_ms > 0)
        bytes = partition->bytes_per_ms *
                (double)max64(plan->facts->now_ms - plan->history->previous_ms, 0);
    for (const Mark *mark = log->marks; mark < log->marks + COUNT_OF(log->marks); mark++)
        if (mark->offset != UNKNOWN && mark->offset <= partition->keep_from)
            bytes = fmin(bytes, (double)mark->bytes_since);
    return bytes;
}

static double recent_record_bytes(const Plan *plan, const PartitionPlan *partition) {
    const Partition *log = partition->partition;
    if (partition->history->record_bytes > 0 || log->end == partition->history->previous_end ||
        plan->history->previous_ms == UNKNOWN)
        return partition->history->record_bytes;
    return partition->bytes_per_ms * (double)(plan->facts->now_ms - plan->history->previous_ms) /
           (double)(log->end - partition->history->previous_end);
}

static double guess_unread(const Plan *plan, const Topic *topic, const PartitionPlan *partition) {
    const Partition *log = partition->partition;
    ByteMap map;
    byte_map_draw(&map, topic, partition->history, MAP_LIKELY);
    double guess = byte_map_bytes(&map, partition->keep_from, log->end);
    if (byte_map_knows_from(partition->history, partition->keep_from))
        return guess;
    double average = partition->size_bytes / (double)(log->end - log->start);
    return fmax(guess, (double)(log->end - partition->keep_from) *
                           fmax(average, recent_record_bytes(plan, partition)));
}

static void estimate_unread(const Plan *plan, const TopicPlan *topic, PartitionPlan *partition) {
    const Partition *log = partition->partition;
    double growth = partition->want_bytes - partition->size_bytes;
    /* Or a small maxBytes could never be set on a busy topic. */
    if (topic->rule && topic->rule->max_bytes && !topic->keeps_unread)
        growth = fmin(growth, (double)topic->rule->max_bytes / 2);
    partition->need_bytes = partition->sure_bytes = growth;
    if (log->unreadable)
        partition->sure_bytes = INFINITY;
    if (log->unreadable || !has_records_from(partition->history, partition->keep_from))
        return;
    double records = (double)(log->end - partition->keep_from);
    double at_most = records * (double)topic->topic->settings[KEY_MAX_MESSAGE_BYTES].value;
    if (partition_bytes(log) == UNKNOWN || topic->topic->traits.tiered) {
        partition->sure_bytes = at_most;
        return;
    }
    double size = partition->size_bytes;
    double guess = guess_unread(plan, topic->topic, partition);
    double measured = measured_unread(plan, partition);
    /* A mark may be long before the position, and then it overstates what is unread. */
    double likely = isinf(measured) ? guess * GUESS_MARGIN
                                    : fmin(measured * MEASURE_MARGIN, guess * SURE_MARGIN);
    partition->unread_bytes = fmin(size, fmin(guess, measured));
    partition->need_bytes += fmin(size, likely);
    partition->sure_bytes += fmin(fmin(size, at_most), fmax(measured, guess) * SURE_MARGIN);
}

/* A controller that has restarted does not remember which segments are from before the policy. They
 * are what the traffic since then does not account for. */
static double first_segment_bytes(const Plan *plan, const Topic *topic,
                                  const PartitionPlan *partition) {
    if (topic->sized_ms == UNKNOWN || partition->history->old_segment_bytes)
        return (double)partition->history->old_segment_bytes;
    double since_ms = (double)max64(plan->facts->now_ms - topic->sized_ms, 0);
    return fmin((double)original_value(topic, KEY_SEGMENT_BYTES),
                partition->size_bytes - partition->history_bytes_per_ms * since_ms);
}

/* Kafka deletes whole segments, so a large one keeps a partition above its limit. */
static double old_segment_bytes(const Plan *plan, const Topic *topic, int64_t lowered_ms,
                                const PartitionPlan *partition) {
    const PartitionHistory *log = partition->history;
    int64_t now_ms = plan->facts->now_ms;
    double size = partition->size_bytes;
    double largest = fmax((double)topic->settings[KEY_SEGMENT_BYTES].value,
                          first_segment_bytes(plan, topic, partition));
    int64_t limit = topic_size_limit(topic);
    bool swept = lowered_ms == UNKNOWN || (double)(now_ms - lowered_ms) > plan->horizon_ms;
    double excess = size - (double)limit - partition->bytes_per_ms * plan->sweep_ms;
    if (limit != UNLIMITED && swept && excess > largest) {
        /* It is further over its limit than any segment that we know of explains. */
        int64_t default_bytes = key_default(KEY_SEGMENT_BYTES);
        facts_inherited(plan->facts, KEY_SEGMENT_BYTES, &default_bytes);
        /* Unless the limit is known to be old, a sweep may be all that is missing. */
        return fmin(size, fmax(lowered_ms == UNKNOWN ? largest : excess, (double)default_bytes));
    }
    /* Segments also roll by time, which matters in a log that is many times that old. */
    if (log->oldest_ms != UNKNOWN && log->oldest_ms < now_ms && !log->old_segment_bytes)
        largest = fmin(largest, 2 * size * (double)original_value(topic, KEY_SEGMENT_MS) /
                                    (double)(now_ms - log->oldest_ms));
    return fmin(size, largest);
}

/* What no sizing can take from a partition, because the guard will not let it. */
static double pinned_bytes(const TopicPlan *topic, const PartitionPlan *partition) {
    int64_t limit = topic_size_limit(topic->topic);
    double as_now = fmin(partition->want_bytes, limit == UNLIMITED ? INFINITY : (double)limit);
    if (topic->keeps_unread)
        return topic->blind.code || topic->history->trim_denied ? partition->want_bytes
                                                                : partition->need_bytes;
    if (topic->blind.code)
        return as_now;
    return topic->history->trim_denied ? fmin(as_now, partition->sure_bytes) : 0;
}

/* How far the limit may rise for unread records: not past maxBytes, unless it has yet to come down
 * to that. A guess about a group that we cannot see must not cost other topics their history. */
static double most_need_bytes(const TopicPlan *topic) {
    if (topic->blind.code || !can_lose_to_size(topic))
        return 0;
    int64_t max_bytes = topic->rule ? topic->rule->max_bytes : 0;
    bool bounded = max_bytes && !topic->keeps_unread &&
                   !limit_is_below(max_bytes, topic_size_limit(topic->topic));
    return bounded ? (double)max_bytes : INFINITY;
}

static double entitled_bytes(const Topic *topic, const PartitionPlan *partition) {
    int64_t retention_ms = topic->settings[KEY_RETENTION_MS].value;
    if (retention_ms < 0)
        return INFINITY;
    return fmax(partition->want_bytes, partition->history_bytes_per_ms * (double)retention_ms);
}

/* A snapshot that has only one rate has it for all three. */
static void measure_lasting_rates(PartitionPlan *partition) {
    const PartitionHistory *log = partition->history;
    partition->steady_bytes_per_ms = log->steady_bytes_per_second < 0
                                         ? partition->bytes_per_ms
                                         : log->steady_bytes_per_second / SECOND_MS;
    partition->lasting_bytes_per_ms =
        log->smooth_bytes_per_second < 0
            ? partition->bytes_per_ms
            : fmax(log->smooth_bytes_per_second / SECOND_MS, partition->steady_bytes_per_ms);
}

static void estimate_topic(const Plan *plan, TopicPlan *topic) {
    topic->keeps_unread =
        can_lose_to_size(topic) && topic->wants_size && topic->has_readers &&
        (topic->rule->when_full == WHEN_FULL_KEEP_UNREAD || topic->reader_keeps_unread);
    int64_t largest = 0;
    vec_foreach (log, &topic->topic->partitions)
        largest = max64(largest, partition_bytes(log));
    Share *share = &topic->share;
    partition_foreach (partition, topic) {
        int64_t bytes = partition_bytes(partition->partition);
        partition->size_bytes = (double)(bytes == UNKNOWN ? largest : bytes);
        partition->bytes_per_ms = partition->history->bytes_per_second / SECOND_MS;
        measure_lasting_rates(partition);
        partition->history_bytes_per_ms = history_rate(plan, topic->topic, partition);
        partition->want_bytes = partition->size_bytes + partition->bytes_per_ms * plan->horizon_ms;
        partition->entitled_bytes = entitled_bytes(topic->topic, partition);
        partition->old_segment_bytes =
            old_segment_bytes(plan, topic->topic, topic->history->lowered_ms, partition);
        if (topic->has_readers || topic->blind.code)
            estimate_unread(plan, topic, partition);
        if (can_lose_to_size(topic))
            partition->pinned_bytes = pinned_bytes(topic, partition);
        partition->need_bytes = fmin(partition->need_bytes, most_need_bytes(topic));
        share->want_bytes = fmax(share->want_bytes, partition->want_bytes);
        share->need_bytes = fmax(share->need_bytes, partition->need_bytes);
        share->pinned_bytes = fmax(share->pinned_bytes, partition->pinned_bytes);
        share->history_bytes_per_ms =
            fmax(share->history_bytes_per_ms, partition->history_bytes_per_ms);
    }
    /* Without trimming, the limit that one partition needs is what all of them keep. */
    if (topic->history->trim_denied)
        partition_foreach (partition, topic)
            partition->need_bytes = share->need_bytes;
}

void demand_estimate(Plan *plan) {
    vec_foreach (topic, &plan->topics)
        estimate_topic(plan, topic);
}
