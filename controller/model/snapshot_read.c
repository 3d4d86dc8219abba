#include "controller/model/snapshot_read.h"

#include <inttypes.h>

#include "common/json_outline.h"
#include "common/map.h"
#include "common/number.h"
#include "controller/model/byte_map.h"
#include "controller/model/offsets_json.h"
#include "controller/model/topic_config.h"
#include "controller/model/topic_config_json.h"

/* Keeps the first failure, so that fields can be read one after another and checked once. */
typedef struct {
    Snapshot *snapshot;
    const JsonOutline *outline; /* has the topics that the tree does not */
    Map volumes;
    size_t partitions;
    Error failure;
} Reader;

#define fail(reader, ...) \
    ((reader)->failure.kind ? (void)0 : error_store(&(reader)->failure, ERROR_INVALID, __VA_ARGS__))

static bool is_absent(const json_t *value) {
    return !value || json_is_null(value);
}

/* Absent, null and negative numbers are all UNKNOWN. */
static int64_t to_number(Reader *reader, const json_t *value, const char *name) {
    if (is_absent(value))
        return UNKNOWN;
    int64_t number = json_is_real(value) ? number_from_double(json_real_value(value))
                                         : json_integer_or(value, INT64_MAX);
    if (number <= SNAPSHOT_LARGEST_NUMBER)
        return max64(number, UNKNOWN);
    fail(reader, "%s must be a number below 2^60", name);
    return UNKNOWN;
}

static int64_t read_number(Reader *reader, const json_t *object, const char *key) {
    return to_number(reader, json_at(object, key), key);
}

static int64_t require_number(Reader *reader, const json_t *object, const char *key, int64_t most) {
    int64_t number = read_number(reader, object, key);
    if (number == UNKNOWN || number > most)
        fail(reader, "%s must be a number from 0 to %" PRId64, key, most);
    return min64(number, most);
}

static double read_real(Reader *reader, const json_t *object, const char *key, double fallback) {
    if (read_number(reader, object, key) == UNKNOWN)
        return fallback;
    const json_t *value = json_at(object, key);
    return json_is_real(value) ? json_real_value(value) : (double)json_integer_or(value, 0);
}

static const json_t *read_typed(Reader *reader, const json_t *object, const char *key,
                                json_type type) {
    static const char *const names[] = {
        [JSON_OBJECT] = "an object", [JSON_ARRAY] = "a list", [JSON_STRING] = "a string"};
    const json_t *value = json_at(object, key);
    if (is_absent(value) || json_typeof(value) == type)
        return value;
    fail(reader, "%s must be %s", key, names[type]);
    return nullptr;
}

static const char *read_text(Reader *reader, const json_t *object, const char *key) {
    return json_string_value(read_typed(reader, object, key, JSON_STRING));
}

static const char *require_text(Reader *reader, const json_t *object, const char *key) {
    const char *text = read_text(reader, object, key);
    if (!text)
        fail(reader, "%s is missing", key);
    return text ?: "";
}

static char *copy_text(Reader *reader, const json_t *object, const char *key) {
    return text_copy(read_text(reader, object, key));
}

static json_t *copy_object(Reader *reader, const json_t *object, const char *key) {
    const json_t *value = read_typed(reader, object, key, JSON_OBJECT);
    return is_absent(value) ? nullptr : json_deep_copy(value);
}

static void read_block(Reader *reader, const json_t *object, const char *by, const char *because,
                       Reason *block) {
    const char *name = read_text(reader, object, by);
    const char *text = read_text(reader, object, because);
    /* A later release may know more of them. */
    if (name)
        reason_give(block, reason_named(name) ?: REASON_OWNED, "%s", text ?: name);
}

static void read_pair(Reader *reader, const json_t *pair, const char *name, int64_t *first,
                      int64_t *second) {
    *first = to_number(reader, json_array_get(pair, 0), name);
    *second = to_number(reader, json_array_get(pair, 1), name);
    if (*first == UNKNOWN || *second == UNKNOWN)
        fail(reader, "%s must hold pairs of numbers", name);
}

/* Reads each item of a list, and on failure says which it was. */
static void read_list(Reader *reader, const json_t *object, const char *key,
                      void (*read_item)(Reader *, const json_t *)) {
    json_foreach (item, read_typed(reader, object, key, JSON_ARRAY)) {
        if (reader->failure.kind)
            return;
        read_item(reader, item);
        if (reader->failure.kind)
            error_add_context(&reader->failure, "%s[%zu]", key, item_index);
    }
}

static bool is_within(Reader *reader, size_t count, size_t limit, const char *things) {
    AUTO_ERROR(excess);
    if (!snapshot_check_count(count, limit, things, &excess))
        fail(reader, "%s", excess.message);
    return !reader->failure.kind;
}

static void read_volume(Reader *reader, const json_t *json) {
    const char *id = require_text(reader, json, "id");
    int32_t broker = (int32_t)require_number(reader, json, "broker", INT32_MAX);
    Volume *volume = snapshot_add_volume(reader->snapshot, id, broker);
    volume->log_dir = copy_text(reader, json, "logDir");
    volume->claim = copy_text(reader, json, "claim");
    volume->note = copy_text(reader, json, "note");
    volume->doubt = copy_text(reader, json, "doubt");
    volume->claim_bytes = read_number(reader, json, "claimBytes");
    volume->total_bytes = read_number(reader, json, "totalBytes");
    volume->usable_bytes = read_number(reader, json, "usableBytes");
    volume->other_bytes = read_number(reader, json, "otherBytes");
    volume->hidden_bytes = max64(read_number(reader, json, "hiddenBytes"), 0);
    volume->lingering_bytes = max64(read_number(reader, json, "lingeringBytes"), 0);
    volume->alarm_backlog_bytes = max64(read_number(reader, json, "alarmBacklogBytes"), 0);
    volume->offline = json_is_true(json_at(json, "offline"));
    volume->pooled = json_is_true(json_at(json, "pooled"));
}

static void read_replicas(Reader *reader, const json_t *json, Partition *partition) {
    const json_t *incoming = read_typed(reader, json, "incoming", JSON_OBJECT);
    json_foreach_member (id, bytes, read_typed(reader, json, "replicas", JSON_OBJECT)) {
        const Volume *volume = map_get(&reader->volumes, id);
        if (!volume)
            fail(reader, "replicas names \"%s\", which is not in volumes", id);
        else
            vec_push(&partition->replicas, {(size_t)(volume - reader->snapshot->volumes.items),
                                            to_number(reader, bytes, "a replica's size"),
                                            json_at(incoming, id) != nullptr,
                                            (float)read_real(reader, incoming, id, UNKNOWN)});
    }
}

static void read_learned(Reader *reader, const json_t *json, Partition *partition) {
    partition->record_bytes = read_real(reader, json, "recordBytes", 0);
    partition->steady_bytes_per_second = read_real(reader, json, "steadyBytesPerSecond", UNKNOWN);
    partition->smooth_bytes_per_second = read_real(reader, json, "smoothBytesPerSecond", UNKNOWN);
    partition->grown_bytes = max64(read_number(reader, json, "grownBytes"), 0);
    partition->trimmed_bytes = max64(read_number(reader, json, "trimmedBytes"), 0);
    json_foreach (numbers, read_typed(reader, json, "stretches", JSON_ARRAY)) {
        Stretch stretch = {
            .bytes = max64(to_number(reader, json_array_get(numbers, 2), "stretches"), 0)};
        read_pair(reader, numbers, "stretches", &stretch.first, &stretch.end);
        byte_map_add(partition, stretch);
    }
    partition->lag_growth = read_real(reader, json, "lagGrowth", UNKNOWN);
    partition->watched_bytes = max64(read_number(reader, json, "watchedBytes"), 0);
    partition->watched_ms = max64(read_number(reader, json, "watchedMs"), 0);
    partition->old_segment_bytes = max64(read_number(reader, json, "oldSegmentBytes"), 0);
    json_foreach (pair, read_typed(reader, json, "marks", JSON_ARRAY)) {
        partition->marks[0] = partition->marks[1];
        read_pair(reader, pair, "marks", &partition->marks[1].offset,
                  &partition->marks[1].bytes_since);
    }
}

static void read_partition(Reader *reader, const json_t *json) {
    Topic *topic = &reader->snapshot->topics.items[reader->snapshot->topics.count - 1];
    Partition *partition =
        topic_add_partition(topic, (int32_t)require_number(reader, json, "index", INT32_MAX));
    read_replicas(reader, json, partition);
    int64_t start = read_number(reader, json, "start");
    int64_t end = read_number(reader, json, "end");
    int64_t previous_end = read_number(reader, json, "previousEnd");
    partition->unreadable = start == UNKNOWN || end == UNKNOWN;
    if (!partition->unreadable) {
        if (start > end)
            fail(reader, "start is past end");
        partition->start = start;
        partition->end = end;
        partition->previous_end = previous_end == UNKNOWN ? end : min64(previous_end, end);
    }
    partition->bytes_per_second = read_real(reader, json, "bytesPerSecond", 0);
    partition->oldest_ms = read_number(reader, json, "oldestMs");
    partition->trimmed_ms = read_number(reader, json, "trimmedMs");
    partition->markers_from = read_number(reader, json, "markersFrom");
    json_foreach (pair, read_typed(reader, json, "timeline", JSON_ARRAY)) {
        Stamp *stamp = vec_push(&partition->timeline, {0});
        read_pair(reader, pair, "timeline", &stamp->time_ms, &stamp->offset);
    }
    json_foreach (pair, read_typed(reader, json, "samples", JSON_ARRAY)) {
        Stamp *sample = vec_push(&partition->samples, {0});
        read_pair(reader, pair, "samples", &sample->time_ms, &sample->offset);
    }
    read_learned(reader, json, partition);
}

static int compare_partitions(const void *a, const void *b) {
    return ((const Partition *)a)->index - ((const Partition *)b)->index;
}

static void read_topic(Reader *reader, const json_t *json) {
    Topic *topic = snapshot_add_topic(reader->snapshot, require_text(reader, json, "name"));
    topic->id = copy_text(reader, json, "id");
    topic->error = copy_text(reader, json, "error");
    topic->internal = json_is_true(json_at(json, "internal"));
    if (!reader->failure.kind)
        (void)topic_config_from_json(json, topic, &reader->failure);
    read_block(reader, json, "blockedBy", "blockedBecause", &topic->block);
    topic->timed_by = copy_text(reader, json, "timedBy");
    topic->sized_by = copy_text(reader, json, "sizedBy");
    topic->kafka_topic = copy_object(reader, json, "kafkaTopic");
    topic->write_failed = json_is_true(json_at(json, "writeFailed"));
    topic->trim_denied = json_is_true(json_at(json, "trimDenied"));
    topic->read_denied = json_is_true(json_at(json, "readDenied"));
    topic->unmeasured = json_is_true(json_at(json, "unmeasured"));
    topic->size_edited = json_is_true(json_at(json, "sizeEdited"));
    topic->lowered_ms = read_number(reader, json, "loweredMs");
    topic->sized_ms = read_number(reader, json, "sizedMs");
    size_t count = json_array_size(json_at(json, "partitions"));
    reader->partitions += count;
    if (!is_within(reader, reader->partitions, SNAPSHOT_LIMIT_PARTITIONS, "partitions or more"))
        return;
    vec_reserve(&topic->partitions, count);
    read_list(reader, json, "partitions", read_partition);
    if (reader->failure.kind)
        return;
    vec_sort(&topic->partitions, compare_partitions);
    for (size_t i = 1; i < topic->partitions.count; i++)
        if (topic->partitions.items[i].index == topic->partitions.items[i - 1].index)
            fail(reader, "partition %d is listed twice", topic->partitions.items[i].index);
}

static void read_positions(Reader *reader, const json_t *offsets, const char *name, Group *group) {
    /* A group can outlive a topic that it committed on. */
    const Topic *topic = snapshot_topic(reader->snapshot, name);
    json_foreach_member (index, value, read_typed(reader, offsets, name, JSON_OBJECT)) {
        int64_t partition = 0;
        int64_t offset = to_number(reader, value, "an offset");
        if (!number_parse(index, &partition) || partition < 0 || partition > INT32_MAX)
            fail(reader, "offsets: \"%s\" is not a partition's number", index);
        else if (topic && offset != UNKNOWN)
            vec_push(&group->positions, {(size_t)(topic - reader->snapshot->topics.items),
                                         (int32_t)partition, offset});
    }
}

static void read_group(Reader *reader, const json_t *json) {
    Group *group = vec_push(&reader->snapshot->groups, {0});
    group->name = text_copy(require_text(reader, json, "name"));
    group->type = copy_text(reader, json, "type");
    group->members = read_number(reader, json, "members");
    group->error = copy_text(reader, json, "error");
    const json_t *offsets = read_typed(reader, json, "offsets", JSON_OBJECT);
    group->omitted = group->error ? text_equal(group->error, GROUP_EXCLUDED) : is_absent(offsets);
    if (is_absent(offsets) && !group->error)
        group->error = text_copy("the snapshot does not have its offsets");
    json_foreach_member (topic, positions, offsets)
        read_positions(reader, offsets, topic, group);
    json_foreach (topic, read_typed(reader, json, "knownTopics", JSON_ARRAY))
        strings_add(&group->known_topics, json_string_value(topic) ?: "");
    if (json_at(json, "idle"))
        group_watch_from_json(json_at(json, "idle"), reader->snapshot, group);
}

static void read_expired_group(Reader *reader, const json_t *json) {
    Snapshot *snapshot = reader->snapshot;
    read_group(reader, json);
    vec_push(&snapshot->expired_groups, snapshot->groups.items[--snapshot->groups.count]);
}

static void read_overrun(Reader *reader, const json_t *json) {
    Overrun *overrun = vec_push(&reader->snapshot->overruns, {0});
    overrun->reader = text_copy(require_text(reader, json, "reader"));
    overrun->topic = text_copy(require_text(reader, json, "topic"));
    overrun->partition = (int32_t)require_number(reader, json, "partition", INT32_MAX);
    overrun->first = require_number(reader, json, "first", SNAPSHOT_LARGEST_NUMBER);
    overrun->end = require_number(reader, json, "end", SNAPSHOT_LARGEST_NUMBER);
    overrun->possible = json_is_true(json_at(json, "possible"));
    overrun->time_ms = read_number(reader, json, "timeMs");
}

static int compare_topics(const void *a, const void *b) {
    return strcmp(((const Topic *)a)->name, ((const Topic *)b)->name);
}

static void read_topics(Reader *reader, const json_t *json) {
    Snapshot *snapshot = reader->snapshot;
    read_list(reader, json, "topics", read_topic);
    for (size_t i = 0; i < json_outline_count(reader->outline) && !reader->failure.kind; i++) {
        AUTO_JSON *topic = json_outline_item(reader->outline, i, &reader->failure);
        if (!topic)
            return;
        read_topic(reader, topic);
        if (reader->failure.kind)
            error_add_context(&reader->failure, "topics[%zu]", i);
    }
    vec_sort(&snapshot->topics, compare_topics);
    for (size_t i = 1; i < snapshot->topics.count; i++)
        if (compare_topics(&snapshot->topics.items[i], &snapshot->topics.items[i - 1]) == 0)
            fail(reader, "topic \"%s\" is listed twice", snapshot->topics.items[i].name);
}

static void read_snapshot(Reader *reader, const json_t *json) {
    Snapshot *snapshot = reader->snapshot;
    size_t topics = json_array_size(json_at(json, "topics")) + json_outline_count(reader->outline);
    if (!is_within(reader, topics, SNAPSHOT_LIMIT_TOPICS, "topics") ||
        !is_within(reader, json_array_size(json_at(json, "groups")), SNAPSHOT_LIMIT_GROUPS,
                   "groups") ||
        !is_within(reader, json_array_size(json_at(json, "volumes")), SNAPSHOT_LIMIT_VOLUMES,
                   "volumes"))
        return;
    vec_reserve(&snapshot->topics, topics);
    int64_t version = read_number(reader, json, "version");
    if (version > SNAPSHOT_VERSION)
        fail(reader, "version %" PRId64 " needs a newer kafka-retention", version);
    if (version < 1)
        fail(reader, "version is missing: is this the output of the snapshot command?");
    snapshot->cluster_id = copy_text(reader, json, "clusterId");
    snapshot->now_ms = require_number(reader, json, "nowMs", SNAPSHOT_LARGEST_NUMBER);
    snapshot->previous_ms = read_number(reader, json, "previousMs");
    snapshot->broker_config_error = copy_text(reader, json, "brokerConfigError");
    snapshot->sizes_error = copy_text(reader, json, "sizesError");
    snapshot->groups_error = copy_text(reader, json, "groupsError");
    snapshot->storage_owner = copy_text(reader, json, "storageOwner");
    snapshot->topics_error = copy_text(reader, json, "topicsError");
    snapshot->defaults = copy_object(reader, json, "brokerDefaults");
    snapshot->defaults_error = copy_text(reader, json, "brokerDefaultsError");
    read_block(reader, json, "brokerDefaultsBlockedBy", "brokerDefaultsBlockedBecause",
               &snapshot->defaults_block);
    json_object_update(snapshot->broker_config,
                       (json_t *)read_typed(reader, json, "brokerConfig", JSON_OBJECT));

    read_list(reader, json, "volumes", read_volume);
    vec_foreach (volume, &snapshot->volumes)
        if (map_put(&reader->volumes, volume->id, volume))
            fail(reader, "volume \"%s\" is listed twice", volume->id);
    read_topics(reader, json);
    read_list(reader, json, "groups", read_group);
    read_list(reader, json, "expiredGroups", read_expired_group);
    read_list(reader, json, "overruns", read_overrun);
    offset_facts_from_json(json_at(json, "offsetKeeping"), &snapshot->offsets);
}

static Snapshot *from_outline(const JsonOutline *outline, Error *error) {
    AUTO(Snapshot) *snapshot = snapshot_new();
    Reader reader = {snapshot, outline, .partitions = 0};
    read_snapshot(&reader, outline->rest);
    bool complete = !reader.failure.kind || error_copy(error, &reader.failure);
    error_clear(&reader.failure);
    map_clear(&reader.volumes);
    return complete ? TAKE(snapshot) : nullptr;
}

Snapshot *snapshot_from_json(const json_t *json, Error *error) {
    return from_outline(&(JsonOutline){.rest = (json_t *)json}, error);
}

Snapshot *snapshot_from_text(const char *text, size_t length, Error *error) {
    SCOPED(json_outline_clear) JsonOutline outline = {0};
    return json_outline_parse(text, length, "topics", &outline, error)
               ? from_outline(&outline, error)
               : nullptr;
}
