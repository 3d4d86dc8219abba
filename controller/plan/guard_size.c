/* A size limit drops only where that is sure to spare unread records. Elsewhere what was read is
 * trimmed, and the limit follows. */
#include "common/number.h"
#include "controller/plan/byte_map.h"
#include "controller/plan/steps.h"
#include "controller/plan/usage.h"

/* Shares move a little from pass to pass, and a trim cannot be taken back. So it stops this far
 * above the share, and a limit that is as near does its work. */
#define NEAR_SHARE 1.01
/* A limit follows the trims in steps of at least this factor. */
#define FOLLOW_STEP 1.1

/* The partition that needs the highest limit to be sure, if that is above `limit_bytes`. */
static const PartitionPlan *find_blocker(const TopicPlan *topic, double limit_bytes) {
    const PartitionPlan *blocker = NULL;
    partition_foreach (partition, topic)
        if (partition->sure_bytes > (blocker ? blocker->sure_bytes : limit_bytes))
            blocker = partition;
    return blocker;
}

static void restore(const Plan *plan, TopicPlan *topic, Key key) {
    Change change = change_to_original(plan, topic, key);
    bool cuts = change.kind && key == KEY_RETENTION_BYTES && is_guarded(topic) &&
                topic->topic->traits.deletes &&
                limit_is_below(change.value, topic->topic->settings[key].value);
    const PartitionPlan *blocker = cuts ? find_blocker(topic, (double)change.value) : NULL;
    if (blocker)
        hold_for_unread(topic, blocker, key, change.value);
    else
        topic->changes[key] = change;
}

static void name_backlog(TopicPlan *topic, Key key) {
    const Share *share = &topic->share;
    const PartitionPlan *largest = NULL;
    partition_foreach (partition, topic)
        if (partition->need_bytes > share->limit_bytes &&
            partition->keep_from < partition->partition->previous_end &&
            partition->unread_bytes > (largest ? largest->unread_bytes : 0))
            largest = partition;
    if (largest && !share->dropping)
        hold_for_unread(topic, largest, key, number_from_double(share->limit_bytes));
}

static void set_limit(TopicPlan *topic) {
    const Share *share = &topic->share;
    Key key = topic_size_key(topic->topic);
    int64_t now = topic_size_limit(topic->topic);
    int64_t limit = number_from_double(share->setting_bytes);
    if (limit_is_below(limit, now) && can_lose_to_size(topic) && !share->dropping) {
        const PartitionPlan *blocker = find_blocker(topic, share->setting_bytes);
        /* A group that we cannot see may read this topic, and would then need all of the volume. */
        if (!blocker && topic->blind.word && topic->rule->when_full == WHEN_FULL_KEEP_UNREAD &&
            !topic->keeps_unread)
            blocker = topic->partitions;
        if (blocker) {
            hold_for_unread(topic, blocker, key, limit);
            bool follows =
                !topic->blind.word && !topic->keeps_unread && blocker->size_bytes > 0 &&
                limit_is_below(number_from_double(blocker->sure_bytes * FOLLOW_STEP), now);
            limit = follows ? number_from_double(ceil(blocker->sure_bytes)) : now;
        }
    }
    if (limit != now)
        change_set(topic, key, limit);
    name_backlog(topic, key);
}

static void set_segment(TopicPlan *topic) {
    double now = (double)topic->topic->settings[KEY_SEGMENT_BYTES].value;
    const Share *share = &topic->share;
    double wanted = fmin(share_segment_bytes(share), INT32_MAX); /* Kafka takes no more */
    bool written_anyway = topic->changes[topic_size_key(topic->topic)].kind != CHANGE_NONE;
    bool out_of_bounds = now < share->least_segment_bytes ||
                         now > fmax(share->most_segment_bytes, share->least_segment_bytes);
    /* Smaller segments let the limit in force delete sooner. */
    bool hastens_loss = wanted < now && topic->held.word && topic->blind.word;
    if (!hastens_loss &&
        (written_anyway || out_of_bounds || now > wanted * 1.25 || now < wanted / 2))
        change_set(topic, KEY_SEGMENT_BYTES, (int64_t)wanted);
}

/* The most that a partition is to keep, or infinity if it needs no trim now. */
static double trim_goal_bytes(const Plan *plan, const TopicPlan *topic,
                              const PartitionPlan *partition) {
    int64_t limit = topic_plan_value(topic, KEY_RETENTION_BYTES);
    double share = partition_allotted_bytes(&topic->share, partition) * NEAR_SHARE;
    bool limit_does_it = limit >= 0 && (double)limit <= share && !topic->keeps_unread;
    /* As under Kafka's own limit, nothing goes until a whole segment can. */
    bool frees_space = partition->size_bytes > share + share_segment_bytes(&topic->share);
    bool is_due =
        !limit_does_it && frees_space && trim_was_swept(plan->snapshot, partition->partition);
    return fmin(is_due ? share : INFINITY, partition->copy_limit_bytes);
}

static void trim_what_was_read(const Plan *plan, TopicPlan *topic) {
    if (topic->topic->traits.tiered || topic->blind.word)
        return;
    partition_foreach (partition, topic) {
        const Partition *log = partition->partition;
        double surplus = byte_map_live_bytes(log) - trim_goal_bytes(plan, topic, partition);
        if (log->unreadable || surplus <= 0 || partition->keep_from <= log->start)
            continue;
        ByteMap map;
        byte_map_draw(&map, topic->topic, log);
        /* One record at least, so that there is a trim to ask about and to learn from. */
        int64_t before = max64(byte_map_offset_after(&map, surplus), log->start + 1);
        vec_push(&topic->trims, {log->index, min64(before, partition->keep_from)});
    }
    if (topic->trims.count && topic->topic->trim_denied) {
        vec_clear(&topic->trims);
        reason_clear(&topic->held);
        reason_give(&topic->held, "TrimDenied",
                    "records that were read cannot be trimmed: grant Delete on the topic");
    }
}

void guard_size(const Plan *plan, TopicPlan *topic) {
    if (topic->topic->sized_by)
        return;
    /* With tiering, retention.bytes bounds the remote log too, so ours must not stay there. */
    bool tiered = topic->topic->traits.tiered;
    for (Key key = 0; key < (Key)WRITTEN_KEY_COUNT; key++)
        if (key_is_size_limit(key) && key != topic_size_key(topic->topic))
            restore(plan, topic, key);
    if (topic->sized && topic->topic->unmeasured) {
        reason_give(&topic->held, "Measuring", "it is new, and is sized once its traffic is known");
        return;
    }
    if (topic->sized) {
        set_limit(topic);
        set_segment(topic);
        trim_what_was_read(plan, topic);
    } else if (!topic->wants_size) {
        if (topic->rule && topic->rule->retention == RETENTION_FOREVER && !tiered)
            change_set(topic, KEY_RETENTION_BYTES, UNLIMITED);
        else
            restore(plan, topic, topic_size_key(topic->topic));
        restore(plan, topic, KEY_SEGMENT_BYTES);
    }
}
