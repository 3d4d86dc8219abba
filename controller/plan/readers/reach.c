#include "controller/plan/readers/reach.h"

#include "common/number.h"
#include "controller/model/timeline.h"

/* A time is known well enough to within this part of the rewind or the maxLag. */
constexpr int PRECISION = 16;

/* An offset that no record stamped at or after the time lies before. */
static int64_t offset_of_time(PartitionPlan *partition, int64_t time_ms, int64_t span_ms) {
    const PartitionHistory *log = partition->history;
    bool known = log->oldest_ms >= time_ms || time_ms <= 0;
    vec_foreach (stamp, &log->timeline)
        known |= stamp->time_ms <= time_ms && (stamp->offset >= log->partition->end ||
                                               time_ms - stamp->time_ms <= span_ms / PRECISION);
    if (!known && !partition->wanted_ms)
        partition->wanted_ms = time_ms;
    return timeline_offset_at_most(log, time_ms);
}

static int64_t rewound(const Plan *plan, PartitionPlan *partition, int64_t next,
                       int64_t rewind_ms) {
    int64_t now_ms = plan->facts->now_ms;
    if (!has_records_from(partition->history, next))
        return offset_of_time(partition, now_ms - rewind_ms, rewind_ms);
    StampBounds bounds = timeline_bounds(partition->history, next);
    int64_t stamp_ms = min64(max64(bounds.at_least_ms, 0), now_ms);
    int64_t below_ms = min64(bounds.below_ms, now_ms);
    int64_t slack_ms = rewind_ms / PRECISION, span_ms = below_ms - stamp_ms;
    if (span_ms > 2 * slack_ms && !partition->wanted_ms) {
        /* Just before the guess and then just after it. Each answer takes an eighth off at least.
         */
        int64_t guess_ms = timeline_guess_time(partition->history, now_ms, next);
        guess_ms += guess_ms - stamp_ms > slack_ms ? -slack_ms / 2 : slack_ms / 2;
        partition->wanted_ms =
            min64(max64(guess_ms, stamp_ms + span_ms / 8), below_ms - span_ms / 8);
    }
    return offset_of_time(partition, stamp_ms - rewind_ms, rewind_ms);
}

int64_t reach_offset(const Plan *plan, const ReaderRule *rule, PartitionPlan *partition,
                     int64_t next) {
    const Partition *log = partition->partition;
    if (rule->rewind_ms && log->start < min64(next, log->end))
        next = min64(next, rewound(plan, partition, next, rule->rewind_ms));
    int64_t limit_ms = plan->facts->now_ms - rule->max_lag_ms;
    if (!rule->max_lag_ms || !has_records_from(partition->history, next) ||
        timeline_bounds(partition->history, next).at_least_ms >= limit_ms)
        return next;
    return max64(next, offset_of_time(partition, limit_ms, rule->max_lag_ms));
}

bool reach_excuses_loss(const Plan *plan, const ReaderRule *rule, const PartitionHistory *log) {
    return rule->max_lag_ms && log && log->oldest_ms != UNKNOWN &&
           log->oldest_ms < plan->facts->now_ms - rule->max_lag_ms;
}
