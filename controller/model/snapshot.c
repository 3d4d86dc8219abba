#include "controller/model/snapshot.h"

#include "common/clock.h"
#include "common/number.h"

Snapshot *snapshot_new(void) {
    Snapshot *snapshot = NEW(Snapshot);
    snapshot->previous_ms = UNKNOWN;
    snapshot->broker_config = json_object();
    return snapshot;
}

static void topic_clear(Topic *topic) {
    vec_foreach (partition, &topic->partitions) {
        vec_clear(&partition->replicas);
        vec_clear(&partition->timeline);
        vec_clear(&partition->samples);
        vec_clear(&partition->stretches);
    }
    vec_clear(&topic->partitions);
    free(topic->name);
    free(topic->id);
    free(topic->error);
    reason_clear(&topic->block);
    free(topic->timed_by);
    free(topic->sized_by);
    json_decref(topic->kafka_topic);
}

static void group_clear(Group *group) {
    free(group->name);
    free(group->type);
    free(group->error);
    vec_clear(&group->positions);
    strings_clear(&group->known_topics);
    free(group->watch.positions);
    free(group->watch.error);
}

void snapshot_free(Snapshot *snapshot) {
    if (!snapshot)
        return;
    vec_foreach (volume, &snapshot->volumes) {
        free(volume->id);
        free(volume->log_dir);
        free(volume->claim);
        free(volume->note);
        free(volume->doubt);
        vec_clear(&volume->notes.lingering);
    }
    vec_foreach (overrun, &snapshot->overruns) {
        free(overrun->reader);
        free(overrun->topic);
    }
    vec_clear(&snapshot->overruns);
    vec_foreach (topic, &snapshot->topics)
        topic_clear(topic);
    vec_foreach (group, &snapshot->groups)
        group_clear(group);
    vec_foreach (group, &snapshot->expired_groups)
        group_clear(group);
    vec_clear(&snapshot->expired_groups);
    vec_clear(&snapshot->volumes);
    vec_clear(&snapshot->topics);
    vec_clear(&snapshot->groups);
    json_decref(snapshot->broker_config);
    free(snapshot->cluster_id);
    free(snapshot->broker_config_error);
    free(snapshot->sizes_error);
    free(snapshot->groups_error);
    free(snapshot->offsets.test_error);
    free(snapshot->offsets.restore_error);
    free(snapshot->storage_owner);
    free(snapshot->topics_error);
    json_decref(snapshot->defaults);
    free(snapshot->defaults_error);
    reason_clear(&snapshot->defaults_block);
    free(snapshot);
}

bool snapshot_check_count(size_t count, size_t limit, const char *things, Error *error) {
    return count <= limit ||
           error_set(error, ERROR_UNSUPPORTED, "the cluster has %zu %s, and the limit is %zu",
                     count, things, limit);
}

Volume *snapshot_add_volume(Snapshot *snapshot, const char *id, int32_t broker) {
    return vec_push(&snapshot->volumes, {.id = text_copy(id),
                                         .broker = broker,
                                         .claim_bytes = UNKNOWN,
                                         .total_bytes = UNKNOWN,
                                         .usable_bytes = UNKNOWN,
                                         .other_bytes = UNKNOWN});
}

Topic *snapshot_add_topic(Snapshot *snapshot, const char *name) {
    Topic *topic = vec_push(&snapshot->topics, {.name = text_copy(name),
                                                .traits.deletes = true,
                                                .lowered_ms = UNKNOWN,
                                                .sized_ms = UNKNOWN});
    for (int key = 0; key < KEY_COUNT; key++)
        topic->settings[key].value = key_default(key);
    return topic;
}

Partition *topic_add_partition(Topic *topic, int32_t index) {
    return vec_push(&topic->partitions,
                    {.index = index,
                     .markers_from = UNKNOWN,
                     .oldest_ms = UNKNOWN,
                     .trimmed_ms = UNKNOWN,
                     .lag_growth = UNKNOWN,
                     .marks = {{.offset = UNKNOWN}, {.offset = UNKNOWN}},
                     .steady_bytes_per_second = UNKNOWN,
                     .smooth_bytes_per_second = UNKNOWN,
                     .notes = {.slowest = UNKNOWN, .samples = {UNKNOWN, UNKNOWN}}});
}

static int compare_name_to_topic(const void *name, const void *topic) {
    return strcmp(name, ((const Topic *)topic)->name);
}

Topic *snapshot_topic(const Snapshot *snapshot, const char *name) {
    if (!snapshot->topics.count)
        return nullptr;
    return bsearch(name, snapshot->topics.items, snapshot->topics.count, sizeof(Topic),
                   compare_name_to_topic);
}

Partition *topic_partition(const Topic *topic, int32_t index) {
    if (index >= 0 && (size_t)index < topic->partitions.count &&
        topic->partitions.items[index].index == index)
        return &topic->partitions.items[index];
    /* Only a snapshot written by hand has gaps. */
    vec_foreach (partition, &topic->partitions)
        if (partition->index == index)
            return partition;
    return nullptr;
}

int64_t partition_bytes(const Partition *partition) {
    int64_t largest = UNKNOWN;
    vec_foreach (replica, &partition->replicas)
        largest = max64(largest, replica->bytes);
    return largest;
}

int64_t topic_bytes(const Topic *topic) {
    int64_t bytes = 0;
    vec_foreach (partition, &topic->partitions) {
        int64_t largest = partition_bytes(partition);
        if (largest == UNKNOWN)
            return UNKNOWN;
        vec_foreach (replica, &partition->replicas)
            bytes = add_saturating(bytes, replica->bytes == UNKNOWN ? largest : replica->bytes);
    }
    return bytes;
}

int64_t records_end(const Partition *partition) {
    return partition->markers_from == UNKNOWN ? partition->end
                                              : min64(partition->markers_from, partition->end);
}

bool has_records_from(const Partition *partition, int64_t offset) {
    return max64(offset, partition->start) < records_end(partition);
}
