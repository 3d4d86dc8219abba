#include "controller/plan/deletions.h"

#include <math.h>

#include "common/number.h"
#include "controller/model/byte_map.h"
#include "controller/model/timeline.h"

/* The offset below which the topic's new time limit deletes a partition's records, or UNKNOWN. */
static int64_t cut_offset(const Plan *plan, const TopicPlan *topic,
                          const PartitionHistory *history) {
    int64_t retention_ms = topic_plan_value(topic, KEY_RETENTION_MS);
    if (!limit_is_below(retention_ms, topic->topic->settings[KEY_RETENTION_MS].value))
        return history->partition->start;
    if (history->partition->unreadable)
        return UNKNOWN;
    return timeline_guess_offset(history, plan->facts->now_ms, plan->facts->now_ms - retention_ms);
}

/* NaN where it is unknown. */
static double partition_deleted_bytes(const TopicPlan *topic, const PartitionHistory *history,
                                      int64_t before) {
    int64_t limit = topic_plan_value(topic, topic_size_key(topic->topic));
    bool lowered =
        limit_is_below(limit, topic_size_limit(topic->topic)) &&
        (history->partition->unreadable || history->partition->end > history->partition->start);
    if (before == history->partition->start && !lowered)
        return 0;
    int64_t size = partition_bytes(history->partition);
    /* What a time limit takes from remote storage is on no broker's disk. */
    if (before == UNKNOWN || size == UNKNOWN ||
        (before > history->partition->start && topic->topic->traits.tiered))
        return NAN;
    ByteMap map;
    byte_map_draw(&map, topic->topic, history, MAP_FOR_TRIM);
    double cut = byte_map_bytes(&map, history->partition->start, before);
    double total = 0;
    vec_foreach (replica, &history->partition->replicas) {
        double bytes = (double)(replica->bytes == UNKNOWN ? size : replica->bytes);
        total += fmax(fmin(ceil(cut), bytes), lowered ? bytes - (double)limit : 0);
    }
    return total;
}

int64_t deletions_estimate(const Plan *plan, const TopicPlan *topic) {
    if (topic->undecided)
        return UNKNOWN;
    if (!topic->topic->traits.deletes || !topic_plan_changes(topic))
        return 0;
    size_t trim = 0;
    double total = 0;
    vec_foreach (history, &topic->history->partitions) {
        int64_t before = cut_offset(plan, topic, history);
        if (trim < topic->trims.count &&
            topic->trims.items[trim].partition == history->partition->index) {
            before = before == UNKNOWN ? UNKNOWN : max64(before, topic->trims.items[trim].before);
            trim++;
        }
        total += partition_deleted_bytes(topic, history, before);
    }
    return isnan(total) ? UNKNOWN : number_from_double(total);
}
