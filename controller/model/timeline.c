#include "controller/model/timeline.h"

#include "common/number.h"

/* Long enough to last a weekend. */
constexpr int64_t LONGEST_WARNING_MS = 3 * DAY_MS;

StampBounds timeline_bounds(const PartitionHistory *history, int64_t offset) {
    StampBounds bounds = {INT64_MIN, INT64_MAX};
    if (history->oldest_ms != UNKNOWN) {
        bounds.at_least_ms = history->oldest_ms;
        if (offset <= history->partition->start)
            bounds.below_ms = history->oldest_ms + 1;
    }
    vec_foreach (stamp, &history->timeline) {
        if (stamp->offset > offset)
            bounds.below_ms = min64(bounds.below_ms, stamp->time_ms);
        else if (stamp->offset >= history->partition->start)
            bounds.at_least_ms = max64(bounds.at_least_ms, stamp->time_ms);
    }
    return bounds;
}

int64_t timeline_offset_at_most(const PartitionHistory *history, int64_t time_ms) {
    int64_t offset = history->partition->start;
    vec_foreach (stamp, &history->timeline)
        if (stamp->time_ms <= time_ms)
            offset = max64(offset, stamp->offset);
    return min64(offset, history->partition->end);
}

/* The y on the line through two points, kept between them. */
static int64_t interpolate(int64_t x, int64_t x0, int64_t y0, int64_t x1, int64_t y1) {
    if (x <= x0 || y1 <= y0)
        return y0;
    if (x >= x1)
        return y1;
    return y0 + number_from_double((double)(y1 - y0) * ((double)(x - x0) / (double)(x1 - x0)));
}

int64_t timeline_guess_time(const PartitionHistory *history, int64_t now_ms, int64_t offset) {
    Stamp before = {history->oldest_ms, history->partition->start};
    Stamp after = {now_ms, history->partition->end};
    vec_foreach (stamp, &history->timeline) {
        if (stamp->offset > offset && stamp->time_ms < after.time_ms)
            after = *stamp;
        else if (stamp->offset <= offset && stamp->time_ms > before.time_ms)
            before = *stamp;
    }
    if (before.time_ms == UNKNOWN)
        return UNKNOWN;
    return interpolate(offset, before.offset, before.time_ms, after.offset, after.time_ms);
}

int64_t timeline_guess_offset(const PartitionHistory *history, int64_t now_ms, int64_t time_ms) {
    Stamp before = {history->oldest_ms, history->partition->start};
    Stamp after = {now_ms, history->partition->end};
    vec_foreach (stamp, &history->timeline) {
        if (stamp->time_ms > time_ms && stamp->time_ms < after.time_ms)
            after = *stamp;
        else if (stamp->time_ms <= time_ms && stamp->time_ms > before.time_ms)
            before = *stamp;
    }
    if (before.time_ms == UNKNOWN)
        return after.offset <= history->partition->start ? history->partition->start : UNKNOWN;
    int64_t offset =
        interpolate(time_ms, before.time_ms, before.offset, after.time_ms, after.offset);
    return min64(max64(offset, history->partition->start), history->partition->end);
}

/* Time for us to react. It is capped, or a short limit could never be set on a busy topic. */
static int64_t margin_ms(const Plan *plan, int64_t retention_ms) {
    return min64((int64_t)plan->horizon_ms, retention_ms / 2) + retention_ms / 20;
}

int64_t timeline_risk_threshold(const Plan *plan, int64_t retention_ms) {
    int64_t warning_ms = min64(retention_ms / 4, LONGEST_WARNING_MS);
    return plan->facts->now_ms - retention_ms + max64(warning_ms, margin_ms(plan, retention_ms));
}

int64_t timeline_cut_threshold(const Plan *plan, const TopicPlan *topic, int64_t retention_ms) {
    /* A limit that rises at the risk threshold must not come back until well clear of it. */
    if (topic->rule && topic->rule->max_retention_ms)
        return timeline_risk_threshold(plan, retention_ms) + retention_ms / 8;
    return plan->facts->now_ms - retention_ms + margin_ms(plan, retention_ms);
}

bool timeline_at_risk(const Plan *plan, const PartitionPlan *partition, int64_t retention_ms) {
    const PartitionHistory *log = partition->history;
    if (retention_ms < 0 || !partition->reader)
        return false;
    int64_t threshold_ms = timeline_risk_threshold(plan, retention_ms);
    StampBounds bounds = timeline_bounds(log, partition->slowest);
    if (bounds.at_least_ms >= threshold_ms)
        return false;
    int64_t guess_ms = timeline_guess_time(log, plan->facts->now_ms, partition->slowest);
    return bounds.below_ms <= threshold_ms || (guess_ms != UNKNOWN && guess_ms < threshold_ms);
}

bool timeline_bounds_min_retention(const Plan *plan, const TopicPlan *topic,
                                   const PartitionHistory *history) {
    int64_t min_ms = topic->rule ? topic->rule->min_retention_ms : 0;
    int64_t young_ms = plan->facts->now_ms - min_ms;
    if (!min_ms || history->partition->start == history->partition->end ||
        history->oldest_ms >= young_ms)
        return true;
    vec_foreach (stamp, &history->timeline)
        if (stamp->time_ms <= young_ms &&
            (stamp->offset >= history->partition->end || young_ms - stamp->time_ms <= min_ms / 16))
            return true;
    return false;
}

const PartitionPlan *timeline_find_at_risk(const Plan *plan, const TopicPlan *topic,
                                           int64_t retention_ms) {
    partition_foreach (partition, topic)
        if (timeline_at_risk(plan, partition, retention_ms))
            return partition;
    return nullptr;
}

Shield timeline_shield(const Plan *plan, const TopicPlan *topic, const PartitionPlan *partition) {
    const PartitionHistory *log = partition->history;
    int64_t retention_ms = topic->topic->settings[KEY_RETENTION_MS].value;
    if (topic->rule && topic->rule->retention == RETENTION_DURATION &&
        limit_is_below(topic->rule->retention_ms, retention_ms))
        retention_ms = topic->rule->retention_ms;
    Shield shield = {UNKNOWN, UNKNOWN};
    if (retention_ms < 0 || !partition->reader || !is_guarded(topic))
        return shield;
    /* Where no record is far from the limit, the youngest still keeps the rest for longest. */
    int64_t young_ms = min64(timeline_risk_threshold(plan, retention_ms),
                             timeline_bounds(log, partition->slowest).at_least_ms);
    if (young_ms < 0)
        return shield;
    shield.young = log->oldest_ms >= young_ms ? log->partition->start : UNKNOWN;
    vec_foreach (stamp, &log->timeline)
        if (stamp->time_ms >= young_ms && stamp->offset >= log->partition->start &&
            stamp->offset <= partition->slowest)
            shield.young = max64(shield.young, stamp->offset);
    /* Kafka ages a record with no timestamp by its file's time, which is in the log's order. */
    vec_foreach (sample, &log->samples)
        if ((sample->time_ms >= young_ms || sample->time_ms == UNKNOWN) &&
            sample->offset <= partition->slowest)
            shield.young = max64(shield.young, sample->offset);
    vec_foreach (sample, &log->samples)
        if (sample->offset > shield.young && sample->offset <= partition->slowest)
            shield.old = shield.old == UNKNOWN ? sample->offset : min64(shield.old, sample->offset);
    return shield;
}
