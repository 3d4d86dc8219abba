#include "controller/plan/usage.h"

#include "controller/plan/steps.h"

/* These are on the planner's hottest path, where fmin and fmax would be calls. */
static double smaller(double a, double b) {
    return a < b ? a : b;
}

static double larger(double a, double b) {
    return a > b ? a : b;
}

double partition_grown_bytes(const PartitionPlan *partition) {
    return partition->want_bytes +
           smaller(partition->want_bytes / 4, partition->bytes_per_ms * (double)DAY_MS);
}

double usage_reach(const Load *load, Counting counting) {
    const PartitionPlan *partition = load->partition;
    if (counting == COUNT_FAIR || counting == COUNT_REAL)
        return partition->want_bytes;
    if (counting == COUNT_GROWN)
        return partition_grown_bytes(partition);
    int64_t retention_ms = load->topic->topic->settings[KEY_RETENTION_MS].value;
    if (counting == COUNT_ENTITLED && retention_ms >= 0)
        return larger(partition->want_bytes,
                      partition->history_bytes_per_ms * (double)retention_ms);
    return INFINITY;
}

double partition_allotted_bytes(const Share *share, const PartitionPlan *partition) {
    return larger(share->limit_bytes,
                  smaller(with_cushion(partition->need_bytes), share->backlog_bytes));
}

void usage_add(Usage *usage, const Plan *plan, const Load *load, Counting counting) {
    const PartitionPlan *partition = load->partition;
    const Share *share = &load->topic->share;
    double limit = counting < COUNT_REAL ? share->limit_bytes
                                         : larger(partition_allotted_bytes(share, partition),
                                                  partition->pinned_bytes);
    double reach = usage_reach(load, counting);
    double segment = share_segment_bytes(share);
    double lingering = partition->bytes_per_ms * plan->delay_ms;
    /* A trim waits for a pass of ours, and its bytes then wait for Kafka's sweep. */
    bool trimmed = load->topic->keeps_unread || partition->sure_bytes >= partition->want_bytes;
    double wait_ms = trimmed && counting != COUNT_EVEN
                         ? plan->horizon_ms - (double)plan->policy->interval_ms
                         : plan->sweep_ms;
    double swept = limit + partition->bytes_per_ms * wait_ms;

    usage->kept_bytes += smaller(limit, reach);
    /* A replica below its limit is counted with a segment too, as it will be once it gets there. */
    usage->steady_bytes +=
        smaller(swept + segment, reach + smaller(segment, 2 * reach)) + lingering;
    if (counting >= COUNT_FAIR)
        usage->soon_bytes +=
            smaller(swept + larger(segment, partition->old_segment_bytes), partition->want_bytes) +
            lingering;
}

Usage usage_of_volume(const Plan *plan, const VolumePlan *volume, Counting counting) {
    Usage usage = {0};
    vec_foreach (load, &volume->loads)
        if (load->topic->counted)
            usage_add(&usage, plan, load, counting);
    return usage;
}

Usage usage_allowed(const VolumePlan *volume, Counting counting) {
    bool all_fill = counting == COUNT_EVEN || counting == COUNT_FULL;
    /* Where the ceiling cannot be kept, deleting all history would not keep it either. */
    double room = volume->out_of_reach ? INFINITY : volume->room_bytes;
    return (Usage){(double)volume->budget_bytes, all_fill && volume->crowded ? INFINITY : room,
                   room};
}

bool usage_within(Usage usage, Usage allowed) {
    /* The same sum may round differently in another order. */
    static const double rounding = 1 + 1e-12;
    return usage.kept_bytes <= allowed.kept_bytes + 0.5 &&
           usage.steady_bytes <= allowed.steady_bytes * rounding &&
           usage.soon_bytes <= allowed.soon_bytes * rounding;
}

double load_bound_bytes(const Plan *plan, const Load *load, int64_t limit, int64_t segment_bytes) {
    if (limit < 0 || !load->topic->topic->deletes)
        return INFINITY;
    return (double)limit + larger((double)segment_bytes, load->partition->old_segment_bytes) +
           load->partition->bytes_per_ms * (plan->sweep_ms + plan->delay_ms);
}

double load_unsized_bytes(const Plan *plan, const Load *load) {
    const Topic *topic = load->topic->topic;
    double bound = load_bound_bytes(plan, load, topic_size_limit(topic),
                                    topic->settings[KEY_SEGMENT_BYTES].value);
    double grown = load->bytes + load->partition->bytes_per_ms * plan->horizon_ms;
    return larger(load->bytes, smaller(grown, bound));
}
