#include "controller/cli/commands/what_if.h"

#include <math.h>

#include "common/number.h"
#include "common/suggest.h"
#include "controller/model/timeline.h"
#include "controller/plan/planner.h"

/* Kafka's indexes, and the little that the planner lets a limit fall short by. */
constexpr double SIZE_MARGIN = 1.01;

bool what_if_capacity(Policy *policy, Snapshot *snapshot, int64_t capacity_bytes, Error *error) {
    if (!policy->storage.managed)
        return error_set(error, ERROR_INVALID, "--capacity needs a policy with spec.storage");
    if (capacity_bytes < MIB)
        return error_set(error, ERROR_INVALID, "--capacity: use 1Mi or more, such as 500Gi");
    /* Other files may be known only from the free space of the volume as it is. */
    AUTO(Plan) *today = plan_make(policy, snapshot->history);
    for (size_t i = 0; i < snapshot->facts->volumes.count; i++) {
        Volume *volume = &snapshot->facts->volumes.items[i];
        snapshot->history->volumes.items[i].other_bytes =
            today->volumes.items[i].other_bytes - volume->hidden_bytes;
        volume->total_bytes = volume->usable_bytes = UNKNOWN;
    }
    policy->storage.capacity_bytes = capacity_bytes;
    return true;
}

/* The volume with the fewest replicas on a broker that the partition is not on yet, or SIZE_MAX. */
static size_t emptiest_volume(const Facts *facts, const size_t *replicas,
                              const Partition *partition) {
    const Volume *volumes = facts->volumes.items;
    size_t best = SIZE_MAX;
    for (size_t i = 0; i < facts->volumes.count; i++) {
        bool taken = false;
        vec_foreach (replica, &partition->replicas)
            taken |= volumes[replica->volume].broker == volumes[i].broker;
        if (!taken && (best == SIZE_MAX || replicas[i] < replicas[best]))
            best = i;
    }
    return best;
}

static void add_partitions(Facts *facts, Topic *topic, int64_t count) {
    AUTO_FREE size_t *replicas = NEW_ARRAY(size_t, facts->volumes.count);
    vec_foreach (other, &facts->topics)
        vec_foreach (partition, &other->partitions)
            vec_foreach (replica, &partition->replicas)
                replicas[replica->volume]++;
    size_t copies = topic->partitions.items[0].replicas.count;
    int32_t last = topic->partitions.items[topic->partitions.count - 1].index;
    for (int32_t added = 1; added <= count; added++) {
        Partition *partition = vec_push(&topic->partitions, {.index = last + added});
        for (size_t copy = 0; copy < copies; copy++) {
            size_t volume = emptiest_volume(facts, replicas, partition);
            if (volume == SIZE_MAX)
                break;
            vec_push(&partition->replicas, {volume, .bytes = 0});
            replicas[volume]++;
        }
    }
}

/* The last `count` partitions are new. */
static void spread_traffic(TopicHistory *topic, int64_t count) {
    size_t old = topic->partitions.count - (size_t)count;
    double kept = (double)old / (double)topic->partitions.count;
    double moved_bytes_per_second = 0;
    vec_foreach (history, &topic->partitions) {
        moved_bytes_per_second += history->bytes_per_second * (1 - kept);
        history->bytes_per_second *= kept;
        history->watched_bytes = number_from_double((double)history->watched_bytes * kept);
    }
    for (size_t i = old; i < topic->partitions.count; i++)
        topic->partitions.items[i].bytes_per_second = moved_bytes_per_second / (double)count;
}

bool what_if_partitions(Snapshot *snapshot, const char *pair, Error *error) {
    Facts *facts = snapshot->facts;
    const char *sign = strchr(pair, '=');
    int64_t count = 0;
    if (!sign || !number_parse(sign + 1, &count) || count < 1 || count > MOST_ADDED_PARTITIONS)
        return error_set(error, ERROR_INVALID,
                         "--add-partitions %s: write TOPIC=COUNT, with a count from 1 to %d", pair,
                         MOST_ADDED_PARTITIONS);
    AUTO_FREE char *name = text_copy_n(pair, (size_t)(sign - pair));
    Topic *topic = facts_topic(facts, name);
    if (topic && topic->partitions.count &&
        topic->partitions.items[topic->partitions.count - 1].index <= INT32_MAX - count) {
        add_partitions(facts, topic, count);
        history_grow(snapshot->history);
        spread_traffic(history_of_topic(snapshot->history, topic), count);
        return true;
    }
    if (topic)
        return error_set(error, ERROR_INVALID, "--add-partitions: topic %s cannot take more", name);
    SCOPED(strings_clear) Strings names = {0};
    vec_foreach (known, &facts->topics)
        strings_add(&names, known->name);
    const char *nearest = suggest_nearest(name, &names);
    return error_set(error, ERROR_INVALID, "--add-partitions: there is no topic %s%s%s%s", name,
                     nearest ? ": did you mean " : "", nearest ?: "", nearest ? "?" : "");
}

/* The time limit that the topic is to have, if its size on the disk follows from that. */
static int64_t wanted_retention_ms(const TopicPlan *topic) {
    if (!topic->wants_size || topic->topic->traits.tiered || topic->topic->error)
        return UNLIMITED;
    if (topic->rule->retention == RETENTION_UNMANAGED || topic->topic->timed_by)
        return topic_plan_value(topic, KEY_RETENTION_MS);
    return topic->rule->retention == RETENTION_DURATION ? topic->rule->retention_ms : UNLIMITED;
}

int64_t what_if_all_retention_bytes(const Plan *plan, const VolumePlan *volume) {
    double unsized = (double)volume->other_bytes;
    double kept = 0;
    double overshoot = 0;
    double weights = 0;
    double most_for_each_weight = 0;
    bool any = false;
    vec_foreach (load, &volume->loads) {
        const TopicPlan *topic = load->topic;
        if (!topic->wants_size) {
            unsized += load->bytes;
            continue;
        }
        int64_t retention_ms = wanted_retention_ms(topic);
        double rate = load->partition->history_bytes_per_ms;
        double bytes =
            retention_ms < 0 ? load->bytes : rate * ((double)retention_ms + plan->horizon_ms);
        if (topic->rule->max_bytes)
            bytes = fmin(bytes, (double)topic->rule->max_bytes);
        any |= retention_ms >= 0;
        kept += bytes;
        overshoot +=
            topic->share.least_segment_bytes + rate * (plan->sweep_ms + topic->delete_delay_ms);
        weights += topic->rule->weight;
        most_for_each_weight = fmax(most_for_each_weight, bytes / topic->rule->weight);
    }
    if (!any || plan->facts->sizes_error)
        return UNKNOWN;
    /* Even gives every replica what the busiest one needs. */
    if (plan->policy->storage.strategy == STRATEGY_EVEN)
        kept = most_for_each_weight * weights;
    double threshold = plan->policy->storage.threshold_percent / 100.0;
    double ceiling = (3 + threshold) / 4;
    double segments = kept * (1 - threshold) / 2 / threshold;
    return number_from_double(
        ceil(SIZE_MARGIN * fmax((unsized + kept) / threshold,
                                (unsized + kept + segments + overshoot) / ceiling)));
}

int64_t what_if_history_ms(const Plan *plan, const TopicPlan *topic) {
    int64_t history_ms = topic_history_ms(plan, topic);
    if (history_ms == UNKNOWN || !topic->deletes_bytes)
        return history_ms;
    if (topic->deletes_bytes == UNKNOWN)
        return UNKNOWN;
    int64_t now_ms = plan->facts->now_ms;
    int64_t retention_ms = topic_plan_value(topic, KEY_RETENTION_MS);
    int64_t limit = topic_plan_value(topic, KEY_RETENTION_BYTES);
    if (retention_ms >= 0)
        history_ms = min64(history_ms, retention_ms);
    vec_foreach (log, &topic->history->partitions) {
        int64_t bytes = partition_bytes(log->partition);
        if (limit >= 0 && bytes > limit && log->oldest_ms != UNKNOWN)
            history_ms =
                min64(history_ms, number_from_double((double)max64(now_ms - log->oldest_ms, 0) *
                                                     (double)limit / (double)bytes));
    }
    vec_foreach (trim, &topic->trims) {
        int64_t stamp_ms = timeline_guess_time(
            history_of_partition(topic->history, trim->partition), now_ms, trim->before);
        if (stamp_ms != UNKNOWN)
            history_ms = min64(history_ms, max64(now_ms - stamp_ms, 0));
    }
    return history_ms;
}
