#include "controller/plan/sizing/usage.h"

double partition_grown_bytes(const PartitionPlan *partition) {
    return partition->want_bytes +
           smaller(partition->want_bytes / 4, partition->bytes_per_ms * (double)DAY_MS);
}

static double reach_of(const Plan *plan, const Load *load, Counting counting) {
    const PartitionPlan *partition = load->partition;
    if (counting == COUNT_FAIR || counting == COUNT_REAL)
        return partition->want_bytes;
    if (counting == COUNT_BACKLOG && partition->need_bytes > load->topic->share.limit_bytes &&
        !load->topic->keeps_unread)
        return INFINITY;
    if (counting >= COUNT_SOON)
        return partition->size_bytes + partition->lasting_bytes_per_ms * plan->horizon_ms;
    if (counting == COUNT_GROWN)
        return partition_grown_bytes(partition);
    return counting == COUNT_ENTITLED ? partition->entitled_bytes : INFINITY;
}

double partition_allotted_bytes(const Share *share, const PartitionPlan *partition) {
    return larger(share->limit_bytes,
                  smaller(with_cushion(partition->need_bytes), share->backlog_bytes));
}

Footprint footprint_of(const Plan *plan, const Load *load, Counting counting) {
    const PartitionPlan *partition = load->partition;
    /* A trim waits for a pass of ours, and its bytes then wait for Kafka's sweep. */
    bool trimmed = load->topic->keeps_unread || partition->sure_bytes >= partition->want_bytes;
    double wait_ms = trimmed && counting != COUNT_EVEN
                         ? plan->horizon_ms - (double)plan->policy->interval_ms
                         : plan->sweep_ms;
    double rate =
        counting >= COUNT_SOON ? partition->lasting_bytes_per_ms : partition->bytes_per_ms;
    Footprint footprint = {.reach_bytes = reach_of(plan, load, counting),
                           .unswept_bytes = rate * wait_ms,
                           .lingering_bytes = rate * load->topic->delete_delay_ms};
    if (counting >= COUNT_FAIR) {
        footprint.soon_bytes =
            (counting >= COUNT_SOON ? footprint.reach_bytes : partition->want_bytes) +
            footprint.lingering_bytes;
        footprint.old_segment_bytes = partition->old_segment_bytes;
    }
    if (counting >= COUNT_REAL) {
        footprint.backlog_bytes = with_cushion(partition->need_bytes);
        footprint.pinned_bytes = partition->pinned_bytes;
    }
    return footprint;
}

void usage_add(Usage *usage, const Plan *plan, const Load *load, Counting counting) {
    const Share *share = &load->topic->share;
    Footprint footprint = footprint_of(plan, load, counting);
    usage_add_footprint(usage, &footprint, share->limit_bytes, share->backlog_bytes,
                        share_segment_bytes(share));
}

Usage usage_of_volume(const Plan *plan, const VolumePlan *volume, Counting counting) {
    Usage usage = {0};
    vec_foreach (load, &volume->loads)
        if (load->topic->counted)
            usage_add(&usage, plan, load, counting);
    return usage;
}

Usage usage_allowed(const VolumePlan *volume, Counting counting) {
    if (counting >= COUNT_SOON)
        return (Usage){INFINITY, INFINITY, volume->futile ? INFINITY : volume->room_bytes};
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
    if (limit < 0 || !load->topic->topic->traits.deletes)
        return INFINITY;
    return (double)limit + larger((double)segment_bytes, load->partition->old_segment_bytes) +
           load->partition->bytes_per_ms * (plan->sweep_ms + load->topic->delete_delay_ms);
}

double load_unsized_bytes(const Plan *plan, const Load *load) {
    const Topic *topic = load->topic->topic;
    double bound = load_bound_bytes(plan, load, topic_size_limit(topic),
                                    topic->settings[KEY_SEGMENT_BYTES].value);
    double final = load->bytes + load->missing_bytes;
    double grown =
        final + load->partition->bytes_per_ms * (plan->horizon_ms + load->topic->delete_delay_ms);
    return larger(final, smaller(grown, bound));
}

double load_arriving_bytes(const Plan *plan, const Load *load) {
    double rate = replica_copy_rate(load->partition->history, load->replica) / (double)SECOND_MS;
    double wait_ms =
        plan->sweep_ms + load->topic->delete_delay_ms + (double)plan->policy->interval_ms;
    return rate < 0 ? load->missing_bytes : smaller(load->missing_bytes, rate * wait_ms);
}

static double load_peak_bytes(const Plan *plan, const Load *load) {
    const TopicPlan *topic = load->topic;
    double wait_ms = plan->sweep_ms + topic->delete_delay_ms;
    double uncut =
        load->bytes + load_arriving_bytes(plan, load) + load->partition->bytes_per_ms * wait_ms;
    Usage usage = {0};
    if (topic->counted)
        usage_add(&usage, plan, load, COUNT_REAL);
    double cut = topic->counted ? usage.soon_bytes : load_unsized_bytes(plan, load);
    /* One that is already cut at each sweep has part of a sweep's traffic in it. */
    bool awaits_cut = load->bytes > cut || load->missing_bytes > 0;
    return awaits_cut ? uncut : smaller(uncut, cut);
}

double volume_peak_bytes(const Plan *plan, const VolumePlan *volume) {
    double peak = 0;
    double lingering = (double)volume->history->lingering_bytes;
    vec_foreach (load, &volume->loads) {
        peak += load_peak_bytes(plan, load);
        lingering -= load->partition->bytes_per_ms * load->topic->delete_delay_ms;
    }
    return (double)volume->other_bytes + peak * INDEX_OVERHEAD + larger(lingering, 0);
}
