#include "controller/plan/sizing/burst.h"

#include "controller/plan/sizing/usage.h"

/* Of the tightest volume. These rooms overlap: a volume has space for a few bursts at once. */
constexpr double BURST_PART = 0.05;
/* A topic that would not use its room in this time is quiet. */
constexpr double QUIET_MS = 7.0 * DAY_MS;
/* How far a limit may be from the one that it would get, so that it is seldom written. */
constexpr double LEAST_ROOM_KEPT = 0.75;
constexpr double MOST_ROOM_KEPT = 2.0;

typedef struct {
    double bytes;
    const TopicPlan *last_topic; /* that was found to be on the volume */
} Spare;

static double free_bytes(const VolumePlan *volume) {
    double spare = (double)volume->budget_bytes;
    vec_foreach (load, &volume->loads)
        spare -= load->topic->counted ? load->partition->size_bytes : 0;
    return spare;
}

/* What the topic writes to each volume that it is on, on average, over the time that makes it
 * quiet. */
static double quiet_time_bytes(const TopicPlan *topic, size_t volumes, bool steadily) {
    double rate = 0;
    partition_foreach (partition, topic)
        rate += (steadily ? partition->steady_bytes_per_ms : partition->bytes_per_ms) *
                (double)partition->partition->replicas.count;
    return rate * QUIET_MS / (double)volumes;
}

static void find_room(const Plan *plan, TopicPlan *topic, Spare *spares) {
    double least = INFINITY;
    double spare = INFINITY;
    size_t volumes = 0;
    topic_volume_foreach (volume, plan, topic) {
        Spare *own = &spares[volume - plan->volumes.items];
        least = fmin(least, BURST_PART * (double)volume->capacity_bytes);
        spare = fmin(spare, own->bytes);
        volumes += own->last_topic != topic;
        own->last_topic = topic;
    }
    /* The start of a burst must not take the room away, nor a reader that we fail to see. */
    int64_t limit = topic_size_limit(topic->topic);
    bool has_room = limit == UNLIMITED || (double)limit >= least;
    bool quiet =
        quiet_time_bytes(topic, volumes, has_room) < least * (has_room ? MOST_ROOM_KEPT : 1);
    if (!quiet || !(topic->has_readers || (topic->blind.code && has_room)))
        return;
    topic->share.least_burst_bytes = least;
    topic->share.burst_bytes = fmax(with_cushion(least), spare / 2);
}

void bursts_find_room(Plan *plan) {
    AUTO_FREE Spare *spares = NEW_ARRAY(Spare, plan->volumes.count);
    for (size_t i = 0; i < plan->volumes.count; i++)
        spares[i].bytes = free_bytes(&plan->volumes.items[i]);
    vec_foreach (topic, &plan->topics) {
        topic->share.burst_bytes = topic->share.least_burst_bytes = 0;
        if (topic->counted && can_lose_to_size(topic) && !topic->keeps_unread &&
            !topic->history->trim_denied && !topic->may_not_rise)
            find_room(plan, topic, spares);
    }
}

double burst_limit_bytes(const TopicPlan *topic) {
    const Share *share = &topic->share;
    if (share->burst_bytes == 0 || share->dropping)
        return 0;
    double most = topic->rule->max_bytes ? (double)topic->rule->max_bytes : INFINITY;
    double wanted = fmin(floor(share->need_bytes + share->burst_bytes), most);
    double least = fmax(share->least_burst_bytes, share->burst_bytes * LEAST_ROOM_KEPT);
    double now = (double)topic_size_limit(topic->topic);
    bool is_near =
        now >= fmin(share->need_bytes + least, most) && now <= fmin(wanted * MOST_ROOM_KEPT, most);
    return is_near ? now : wanted;
}
