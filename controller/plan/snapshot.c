#include "controller/plan/snapshot.h"

#include "common/clock.h"
#include "common/number.h"

Snapshot *snapshot_new(void) {
    Snapshot *snapshot = NEW(Snapshot);
    snapshot->previous_ms = UNKNOWN;
    snapshot->broker_config = json_object();
    return snapshot;
}

void block_give(Block *block, const char *reason, const char *format, ...) {
    if (block->reason)
        return;
    va_list arguments;
    va_start(arguments, format);
    *block = (Block){text_copy(reason), text_vformat(format, arguments)};
    va_end(arguments);
}

static void topic_clear(Topic *topic) {
    vec_foreach (partition, &topic->partitions) {
        vec_clear(&partition->replicas);
        vec_clear(&partition->timeline);
    }
    vec_clear(&topic->partitions);
    free(topic->name);
    free(topic->id);
    free(topic->error);
    free(topic->block.reason);
    free(topic->block.message);
    free(topic->timed_by);
    free(topic->sized_by);
    json_decref(topic->kafka_topic);
}

void snapshot_free(Snapshot *snapshot) {
    if (!snapshot)
        return;
    vec_foreach (volume, &snapshot->volumes) {
        free(volume->id);
        free(volume->log_dir);
        free(volume->claim);
        free(volume->note);
    }
    vec_foreach (topic, &snapshot->topics)
        topic_clear(topic);
    vec_foreach (group, &snapshot->groups) {
        free(group->name);
        free(group->type);
        free(group->error);
        vec_clear(&group->positions);
        strings_clear(&group->known_topics);
        free(group->watch.positions);
        free(group->watch.error);
    }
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
    free(snapshot->defaults_block.reason);
    free(snapshot->defaults_block.message);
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
    Topic *topic = vec_push(&snapshot->topics,
                            {.name = text_copy(name), .deletes = true, .lowered_ms = UNKNOWN});
    for (int key = 0; key < KEY_COUNT; key++)
        topic->settings[key].value = key_default(key);
    return topic;
}

Partition *topic_add_partition(Topic *topic, int32_t index) {
    return vec_push(&topic->partitions, {.index = index,
                                         .markers_from = UNKNOWN,
                                         .oldest_ms = UNKNOWN,
                                         .trimmed_ms = UNKNOWN,
                                         .lag_growth = UNKNOWN,
                                         .marks = {{.offset = UNKNOWN}, {.offset = UNKNOWN}},
                                         .notes.slowest = UNKNOWN});
}

const char *const *snapshot_topic_keys(void) {
    static const char *const keys[] = {"retention.ms",
                                       "segment.ms",
                                       "retention.bytes",
                                       "local.retention.bytes",
                                       "segment.bytes",
                                       "max.message.bytes",
                                       "cleanup.policy",
                                       "remote.storage.enable",
                                       NULL};
    return keys;
}

bool topic_set_config(Topic *topic, const char *key, const char *value, bool overridden) {
    if (text_equal(key, "cleanup.policy")) {
        topic->compacted = strstr(value, "compact") != NULL;
        topic->deletes = strstr(value, "delete") != NULL;
        topic->cleanup_overridden = overridden;
    } else if (text_equal(key, "remote.storage.enable")) {
        topic->tiered = strcasecmp(value, "true") == 0;
    }
    for (int known = 0; known < KEY_COUNT; known++) {
        if (text_equal(key, key_name(known))) {
            topic->settings[known].overridden = overridden;
            return number_parse(value, &topic->settings[known].value);
        }
    }
    return true;
}

static int compare_name_to_topic(const void *name, const void *topic) {
    return strcmp(name, ((const Topic *)topic)->name);
}

Topic *snapshot_topic(const Snapshot *snapshot, const char *name) {
    if (!snapshot->topics.count)
        return NULL;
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
    return NULL;
}

int64_t partition_bytes(const Partition *partition) {
    int64_t largest = UNKNOWN;
    vec_foreach (replica, &partition->replicas)
        largest = max64(largest, replica->bytes);
    return largest;
}

int64_t topic_bytes(const Topic *topic) {
    int64_t bytes = 0;
    vec_foreach (partition, &topic->partitions)
        vec_foreach (replica, &partition->replicas)
            bytes = add_saturating(bytes, max64(replica->bytes, 0));
    return bytes;
}

Key topic_size_key(const Topic *topic) {
    return topic->tiered ? KEY_LOCAL_RETENTION_BYTES : KEY_RETENTION_BYTES;
}

int64_t topic_size_limit(const Topic *topic) {
    int64_t limit = topic->settings[topic_size_key(topic)].value;
    if (topic->tiered && limit == SAME_AS_TOTAL)
        limit = topic->settings[KEY_RETENTION_BYTES].value;
    return max64(limit, UNLIMITED);
}

int64_t snapshot_broker_number(const Snapshot *snapshot, const char *key, int64_t fallback) {
    return json_integer_or(json_at(snapshot->broker_config, key), fallback);
}

bool snapshot_inherited(const Snapshot *snapshot, Key key, int64_t *value) {
    /* In the order in which a broker looks at them. */
    static const struct {
        Key key;
        const char *name;
        int64_t unit;
    } sources[] = {
        {KEY_RETENTION_MS, "log.retention.ms", 1},
        {KEY_RETENTION_MS, "log.retention.minutes", MINUTE_MS},
        {KEY_RETENTION_MS, "log.retention.hours", HOUR_MS},
        {KEY_SEGMENT_MS, "log.roll.ms", 1},
        {KEY_SEGMENT_MS, "log.roll.hours", HOUR_MS},
        {KEY_RETENTION_BYTES, "log.retention.bytes", 1},
        {KEY_LOCAL_RETENTION_BYTES, "log.local.retention.bytes", 1},
        {KEY_SEGMENT_BYTES, "log.segment.bytes", 1},
    };
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        int64_t number = snapshot_broker_number(snapshot, sources[i].name, INT64_MIN);
        if (sources[i].key != key || number == INT64_MIN)
            continue;
        *value = number < 0 ? number : min64(number, INT64_MAX / sources[i].unit) * sources[i].unit;
        return true;
    }
    return false;
}

static int64_t broker_period_ms(const Snapshot *snapshot, const char *key, int64_t default_ms) {
    return min64(max64(snapshot_broker_number(snapshot, key, default_ms), 0), 365 * DAY_MS);
}

int64_t snapshot_sweep_ms(const Snapshot *snapshot) {
    return broker_period_ms(snapshot, "log.retention.check.interval.ms", 5 * MINUTE_MS);
}

int64_t snapshot_delete_delay_ms(const Snapshot *snapshot) {
    return broker_period_ms(snapshot, "log.segment.delete.delay.ms", MINUTE_MS);
}
