#include "controller/plan/deletions.h"

#include <math.h>

#include "common/number.h"
#include "controller/model/byte_map.h"
#include "controller/model/timeline.h"

/* The offset below which the topic's new time limit deletes a partition's records, or UNKNOWN. */
static int64_t cut_offset(const Plan *plan, const TopicPlan *topic, const Partition *partition) {
    int64_t retention_ms = topic_plan_value(topic, KEY_RETENTION_MS);
    if (!limit_is_below(retention_ms, topic->topic->settings[KEY_RETENTION_MS].value))
        return partition->start;
    if (partition->unreadable)
        return UNKNOWN;
    return timeline_guess_offset(partition, plan->snapshot->now_ms,
                                 plan->snapshot->now_ms - retention_ms);
}

/* NaN where it is unknown. */
static double partition_deleted_bytes(const TopicPlan *topic, const Partition *partition,
                                      int64_t before) {
    int64_t limit = topic_plan_value(topic, topic_size_key(topic->topic));
    bool lowered = limit_is_below(limit, topic_size_limit(topic->topic)) &&
                   (partition->unreadable || partition->end > partition->start);
    if (before == partition->start && !lowered)
        return 0;
    int64_t size = partition_bytes(partition);
    /* What a time limit takes from remote storage is on no broker's disk. */
    if (before == UNKNOWN || size == UNKNOWN ||
        (before > partition->start && topic->topic->traits.tiered))
        return NAN;
    ByteMap map;
    byte_map_draw(&map, topic->topic, partition, MAP_FOR_TRIM);
    double cut = byte_map_bytes(&map, partition->start, before);
    double total = 0;
    vec_foreach (replica, &partition->replicas) {
        double bytes = (double)(replica->bytes == UNKNOWN ? size : replica->bytes);
        total += fmax(fmin(ceil(cut), bytes), lowered ? bytes - (double)limit : 0);
    }
    return total;
}

int64_t deletions_estimate(const Plan *plan, const TopicPlan *topic) {
    if (topic->undecided)
        return UNKNOWN;
    if (!topic->topic->traits.deletes || (!topic_plan_sets(topic) && !topic->trims.count))
        return 0;
    size_t trim = 0;
    double total = 0;
    vec_foreach (partition, &topic->topic->partitions) {
        int64_t before = cut_offset(plan, topic, partition);
        if (trim < topic->trims.count && topic->trims.items[trim].partition == partition->index) {
            before = before == UNKNOWN ? UNKNOWN : max64(before, topic->trims.items[trim].before);
            trim++;
        }
        total += partition_deleted_bytes(topic, partition, before);
    }
    return isnan(total) ? UNKNOWN : number_from_double(total);
}
