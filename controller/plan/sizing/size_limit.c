#include "controller/plan/sizing/size_limit.h"

#include "common/number.h"
#include "controller/model/byte_map.h"
#include "controller/plan/changes.h"
#include "controller/plan/sizing/usage.h"

/* Shares move a little from pass to pass, and a trim cannot be taken back. So it stops this far
 * above the share, and a limit that is as near does its work. */
constexpr double NEAR_SHARE = 1.01;

static double trim_goal_bytes(const TopicPlan *topic, const PartitionPlan *partition) {
    return partition_allotted_bytes(&topic->share, partition) * NEAR_SHARE;
}

static void propose_trim(const Plan *plan, TopicPlan *topic, const PartitionPlan *partition) {
    const Partition *log = partition->partition;
    double goal = trim_goal_bytes(topic, partition);
    /* As under Kafka's own limit, nothing goes until a whole segment can. */
    bool is_due = partition->size_bytes > goal + share_segment_bytes(&topic->share) &&
                  trim_was_swept(plan->facts, partition->history);
    double surplus = byte_map_live_bytes(partition->history) -
                     fmin(is_due ? goal : INFINITY, partition->copy_limit_bytes);
    if (log->unreadable || surplus <= 0)
        return;
    ByteMap map;
    byte_map_draw(&map, topic->topic, partition->history, MAP_FOR_TRIM);
    /* One record at least, so that there is a trim to ask about and to learn from. */
    vec_push(&topic->trims,
             {log->index, max64(byte_map_offset_after(&map, surplus), log->start + 1)});
}

static void propose_share(const Plan *plan, TopicPlan *topic) {
    int64_t limit = number_from_double(topic->share.setting_bytes);
    if (limit != topic_size_limit(topic->topic))
        change_set(topic, topic_size_key(topic->topic), limit);
    /* Kafka takes no more. */
    change_set(topic, KEY_SEGMENT_BYTES,
               (int64_t)fmin(share_segment_bytes(&topic->share), INT32_MAX));
    if (!topic->topic->traits.tiered)
        partition_foreach (partition, topic)
            propose_trim(plan, topic, partition);
}

void size_limit_propose(const Plan *plan, TopicPlan *topic) {
    const Topic *found = topic->topic;
    if (found->sized_by)
        return;
    /* With tiering, retention.bytes bounds the remote log too, so ours must not stay there. */
    for (Key key = 0; key < (Key)WRITTEN_KEY_COUNT; key++)
        if (key_is_size_limit(key) && key != topic_size_key(found))
            topic->changes[key] = change_to_original(plan, topic, key);
    if (topic->sized && topic->history->unmeasured) {
        reason_give(&topic->held, REASON_MEASURING,
                    "it is new, and is sized once its traffic is known");
    } else if (topic->sized) {
        propose_share(plan, topic);
    } else if (!topic->wants_size) {
        if (topic->rule && topic->rule->retention == RETENTION_FOREVER && !found->traits.tiered)
            change_set(topic, KEY_RETENTION_BYTES, UNLIMITED);
        else
            topic->changes[topic_size_key(found)] =
                change_to_original(plan, topic, topic_size_key(found));
        topic->changes[KEY_SEGMENT_BYTES] = change_to_original(plan, topic, KEY_SEGMENT_BYTES);
    }
}

/* A segment size that is near enough is not worth a write of its own. */
static void drop_needless_segment(TopicPlan *topic) {
    const Share *share = &topic->share;
    double now = (double)topic->topic->settings[KEY_SEGMENT_BYTES].value;
    double wanted = (double)topic_plan_value(topic, KEY_SEGMENT_BYTES);
    if (!topic->changes[topic_size_key(topic->topic)].kind &&
        now >= fmax(share->least_segment_bytes, wanted / 2) &&
        now <= fmin(fmax(share->most_segment_bytes, share->least_segment_bytes), wanted * 1.25))
        topic->changes[KEY_SEGMENT_BYTES] = (Change){0};
}

static void drop_needless_trims(TopicPlan *topic) {
    int64_t limit = topic_plan_value(topic, KEY_RETENTION_BYTES);
    size_t kept = 0;
    vec_foreach (trim, &topic->trims) {
        const PartitionPlan *partition = topic_plan_partition(topic, trim->partition);
        if (limit < 0 || (double)limit > trim_goal_bytes(topic, partition) || topic->keeps_unread ||
            !isinf(partition->copy_limit_bytes))
            topic->trims.items[kept++] = *trim;
    }
    topic->trims.count = kept;
    if (kept && topic->history->trim_denied) {
        vec_clear(&topic->trims);
        reason_clear(&topic->held);
        reason_say(&topic->held, REASON_TRIM_DENIED);
    }
}

static void name_backlog(TopicPlan *topic) {
    const Share *share = &topic->share;
    const PartitionPlan *largest = nullptr;
    partition_foreach (partition, topic)
        if (partition->need_bytes > share->limit_bytes &&
            partition->keep_from < partition->history->previous_end &&
            partition->unread_bytes > (largest ? largest->unread_bytes : 0))
            largest = partition;
    if (largest && !share->dropping)
        hold_for_unread(topic, largest, topic_size_key(topic->topic),
                        number_from_double(share->limit_bytes));
}

void size_limit_finish(TopicPlan *topic) {
    if (!topic->sized)
        return;
    name_backlog(topic);
    drop_needless_segment(topic);
    drop_needless_trims(topic);
}
