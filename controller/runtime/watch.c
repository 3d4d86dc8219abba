#include "controller/runtime/watch.h"

#include <math.h>

#include "common/log.h"
#include "common/number.h"

/* This part of the room may go before a pass starts, which leaves the rest for that pass's time. */
constexpr double ROOM_PART = 0.25;
/* Traffic that is uneven by this much is no burst. */
constexpr double RATE_MARGIN = 1.5;
/* Of its capacity. A volume at its ceiling would otherwise start a pass at every look. */
constexpr double LEAST_VOLUME_PART = 0.005;

static Allowance partition_allowance(const TopicPlan *topic, const PartitionPlan *partition) {
    Allowance allowance = {INFINITY, partition->bytes_per_ms * RATE_MARGIN, INFINITY,
                           .size_bytes = partition_bytes(partition->partition)};
    double limit = (double)topic_size_limit_in_force(topic);
    if (!topic->counted || !topic->applied || topic->keeps_unread || topic->share.dropping ||
        limit < 0 || allowance.size_bytes == UNKNOWN)
        return allowance;
    /* A limit that cuts nothing yet is to stay ahead of all the history. */
    if (limit >= partition->want_bytes)
        allowance.bytes = (limit - partition->size_bytes) * ROOM_PART;
    /* The readers are taken to have stopped, since asking them would cost more than a pass saves.
     */
    if (topic->has_readers && can_lose_to_size(topic) && limit > partition->unread_bytes) {
        allowance.bytes = fmin(allowance.bytes, (limit - partition->unread_bytes) * ROOM_PART);
        allowance.most_bytes = (limit - partition->unread_bytes) / 2;
    }
    return allowance;
}

static Allowance volume_allowance(const VolumePlan *volume) {
    Allowance allowance = {INFINITY, .most_bytes = INFINITY,
                           .size_bytes = volume->volume->hidden_bytes};
    vec_foreach (load, &volume->loads) {
        allowance.bytes_per_ms += load->partition->bytes_per_ms * RATE_MARGIN;
        allowance.size_bytes = add_saturating(allowance.size_bytes, (int64_t)load->bytes);
    }
    if (volume->capacity_bytes != UNKNOWN)
        allowance.bytes = fmax((double)(volume->ceiling_bytes - volume->used_bytes) * ROOM_PART,
                               (double)volume->capacity_bytes * LEAST_VOLUME_PART);
    return allowance;
}

void watch_arm(Watch *watch, const Plan *plan) {
    watch_clear(watch);
    bool sizes_any = false;
    vec_foreach (topic, &plan->topics)
        sizes_any |= topic->counted && topic->applied;
    if (!sizes_any || plan->facts->sizes_error || plan->policy->dry_run)
        return;
    *watch = (Watch){plan->facts, .first = NEW_ARRAY(size_t, plan->topics.count)};
    vec_foreach (topic, &plan->topics) {
        watch->first[topic - plan->topics.items] = watch->partitions.count;
        partition_foreach (partition, topic)
            vec_push(&watch->partitions, partition_allowance(topic, partition));
    }
    vec_foreach (volume, &plan->volumes)
        vec_push(&watch->volumes, volume_allowance(volume));
}

void watch_clear(Watch *watch) {
    free(watch->first);
    vec_clear(&watch->partitions);
    vec_clear(&watch->volumes);
    *watch = (Watch){};
}

static bool is_exceeded(const Watch *watch, const Allowance *allowance, int64_t now_ms) {
    double elapsed_ms = (double)max64(now_ms - watch->facts->now_ms, 0);
    return (double)allowance->grown_bytes >
           fmin(allowance->bytes + allowance->bytes_per_ms * elapsed_ms, allowance->most_bytes);
}

/* Takes the largest replica of each partition into `largest`, and returns the directory's logs. */
static int64_t add_up(const Watch *watch, const KafkaLogDir *dir, int64_t *largest) {
    int64_t total = 0;
    vec_foreach (listed, &dir->topics) {
        const Topic *topic = facts_topic(watch->facts, listed->name);
        vec_foreach (replica, &listed->replicas) {
            total = add_saturating(total, max64(replica->bytes, 0));
            const Partition *partition = topic_partition(topic, replica->partition);
            if (!partition)
                continue;
            int64_t *size = &largest[watch->first[topic - watch->facts->topics.items] +
                                     (size_t)(partition - topic->partitions.items)];
            *size = max64(*size, replica->bytes);
        }
    }
    return total;
}

static bool trip(const char *kind, const char *name, const Allowance *allowance) {
    log_info("a burst starts a pass early", LOG_TEXT(kind, name),
             LOG_NUMBER("grown_bytes", allowance->grown_bytes));
    return true;
}

bool watch_is_tripped(Watch *watch, const KafkaLogDirs *sizes, int64_t now_ms) {
    const Facts *facts = watch->facts;
    AUTO_FREE int64_t *largest = NEW_ARRAY(int64_t, watch->partitions.count);
    vec_foreach (broker, sizes) {
        vec_foreach (dir, &broker->dirs) {
            int64_t bytes = add_up(watch, dir, largest);
            const Volume *volume = facts_volume(facts, broker->broker, dir->path);
            if (!volume)
                continue;
            Allowance *allowance = &watch->volumes.items[volume - facts->volumes.items];
            allowance->grown_bytes = bytes - allowance->size_bytes;
            if (is_exceeded(watch, allowance, now_ms))
                return trip("volume", volume->id, allowance);
        }
    }
    size_t next = 0;
    vec_foreach (topic, &facts->topics) {
        for (size_t end = next + topic->partitions.count; next < end; next++) {
            Allowance *allowance = &watch->partitions.items[next];
            /* What a sweep deletes does not make up for what arrives. Silence is no deletion. */
            allowance->grown_bytes = add_saturating(
                allowance->grown_bytes, max64(largest[next] - allowance->size_bytes, 0));
            allowance->size_bytes = largest[next] ?: allowance->size_bytes;
            if (is_exceeded(watch, allowance, now_ms))
                return trip("topic", topic->name, allowance);
        }
    }
    return false;
}
