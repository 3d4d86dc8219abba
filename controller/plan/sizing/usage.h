/* What a volume would hold under the topics' shares. */
#pragma once

#include <math.h>

#include "controller/model/plan.h"

/* Offset and time indexes come on top of the log. */
constexpr double INDEX_OVERHEAD = 1.005;

/* How large a replica is taken to become under a limit. */
typedef enum : uint8_t {
    COUNT_EVEN,     /* each reaches the limit */
    COUNT_ENTITLED, /* in the long run: up to what its time limit allows */
    COUNT_FAIR,     /* up to what it wants */
    /* From here on, unread records beyond the limit count too. */
    COUNT_REAL,    /* up to what it wants */
    COUNT_GROWN,   /* up to what it wants with headroom */
    COUNT_FULL,    /* each reaches the limit */
    COUNT_SOON,    /* only by the sweep after next, and at the rates that have lasted */
    COUNT_BACKLOG, /* the same, but each backlog reaches its limit */
} Counting;

typedef struct {
    double kept_bytes;   /* within limits: the budget bounds this */
    double steady_bytes; /* with Kafka's overshoot: the room bounds this */
    double soon_bytes;   /* by the sweep after next, with old segments: and this */
} Usage;

/* All that a replica's usage depends on, besides its topic's share. */
typedef struct {
    double reach_bytes; /* beyond this, a higher limit adds nothing */
    double soon_bytes;  /* the most that it can take by the sweep after next */
    double unswept_bytes, lingering_bytes, old_segment_bytes;
    double backlog_bytes, pinned_bytes;
} Footprint;

Footprint footprint_of(const Plan *plan, const Load *load, Counting counting);

/* These are on the planner's hottest path, where fmin, fmax and floor would be calls. */
static inline double smaller(double a, double b) {
    return a < b ? a : b;
}

static inline double larger(double a, double b) {
    return a > b ? a : b;
}

/* For sizes from 0 to 2^63. */
static inline double whole(double bytes) {
    return (double)(int64_t)bytes;
}

static inline void usage_add_footprint(Usage *usage, const Footprint *footprint,
                                       double history_bytes, double backlog_bytes,
                                       double segment_bytes) {
    double limit = larger(larger(history_bytes, footprint->pinned_bytes),
                          smaller(footprint->backlog_bytes, backlog_bytes));
    double reach = footprint->reach_bytes;
    double swept = limit + footprint->unswept_bytes + footprint->lingering_bytes;
    usage->kept_bytes += smaller(limit, reach);
    /* A replica below its limit is counted with a segment too, as it will be once it gets there. */
    usage->steady_bytes +=
        smaller(swept + segment_bytes,
                reach + smaller(segment_bytes, 2 * reach) + footprint->lingering_bytes);
    usage->soon_bytes +=
        smaller(swept + larger(segment_bytes, footprint->old_segment_bytes), footprint->soon_bytes);
}

void usage_add(Usage *usage, const Plan *plan, const Load *load, Counting counting);
/* Over the replicas whose topics are `counted`. */
Usage usage_of_volume(const Plan *plan, const VolumePlan *volume, Counting counting);
/* The most that the volume allows. */
Usage usage_allowed(const VolumePlan *volume, Counting counting);
bool usage_within(Usage usage, Usage allowed);

/* The most that a replica can take under its topic's own settings; infinite without a size limit.
 */
double load_bound_bytes(const Plan *plan, const Load *load, int64_t limit, int64_t segment_bytes);
/* What a replica that we do not size takes by the sweep after next. */
double load_unsized_bytes(const Plan *plan, const Load *load);

/* What a replica that is being copied adds before a sweep can free any space. */
double load_arriving_bytes(const Plan *plan, const Load *load);
/* What the volume holds just before the space that this plan frees comes back. */
double volume_peak_bytes(const Plan *plan, const VolumePlan *volume);

/* Limits that aimed at the ceiling itself would be written again with each change in traffic. */
static inline double volume_margin_bytes(const VolumePlan *volume) {
    return (double)(volume->ceiling_bytes - volume->threshold_bytes) / 8;
}

/* Declares `item`, and points it to the volume of each replica of a topic, repeats included. */
#define topic_volume_foreach(item, plan, topic_plan) \
    vec_foreach (item##_log, &(topic_plan)->topic->partitions) \
        vec_foreach (item##_replica, &item##_log->replicas) \
            for (VolumePlan *item = &(plan)->volumes.items[item##_replica->volume]; item; \
                 item = nullptr)

static inline double segment_bytes_for(double limit_bytes, double fraction, double least_bytes,
                                       double most_bytes) {
    return larger(whole(smaller(limit_bytes * fraction, most_bytes)), least_bytes);
}

static inline double share_segment_bytes(const Share *share) {
    return segment_bytes_for(share->limit_bytes, share->segment_fraction,
                             share->least_segment_bytes, share->most_segment_bytes);
}

/* A limit set at the bare need would have to be written again at the next pass. */
static inline double with_cushion(double need_bytes) {
    return ceil(need_bytes * 1.2);
}

/* The topic's history, or more for the partition's own unread records. */
double partition_allotted_bytes(const Share *share, const PartitionPlan *partition);
/* What a partition wants, with the headroom that spares a write at each pass while it grows. */
double partition_grown_bytes(const PartitionPlan *partition);
