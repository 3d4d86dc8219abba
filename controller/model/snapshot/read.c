#include "controller/model/snapshot/read.h"

#include <inttypes.h>

#include "common/map.h"
#include "common/number.h"
#include "controller/model/byte_map.h"
#include "controller/model/snapshot/topic_config_json.h"

constexpr int MOST_VOLUMES = 100000;

/* The file is gone through twice: for the facts, and then for the history that goes with them. */
typedef struct {
    Facts *facts;
    History *history;
    Map volumes;
    size_t partitions;
    Topic *topic;   /* that is being read */
    Groups *groups; /* likewise */
    Error failure;  /* the first */
} Reading;

#define fail(reading, ...) field_fail(&(reading)->failure, __VA_ARGS__)
#define number_at(reading, object, key) field_number(json_at(object, key), key, &(reading)->failure)
#define typed_at(reading, object, key, type) field_typed(object, key, type, &(reading)->failure)

/* Reads each item of a list, and on failure says which it was. */
static void read_list(Reading *reading, const json_t *object, const char *key,
                      void (*read_item)(Reading *, const json_t *, size_t index)) {
    json_foreach (item, typed_at(reading, object, key, JSON_ARRAY)) {
        if (reading->failure.kind)
            return;
        read_item(reading, item, item_index);
        if (reading->failure.kind)
            error_add_context(&reading->failure, "%s[%zu]", key, item_index);
    }
}

static bool is_within(Reading *reading, size_t count, size_t limit, const char *things) {
    AUTO_ERROR(excess);
    if (!facts_check_count(count, limit, things, &excess))
        fail(reading, "%s", excess.message);
    return !reading->failure.kind;
}

/* A later release may know more reasons. */
static void mend_block(Reason *block, const char *name) {
    if (!name)
        return reason_clear(block);
    block->code = block->code ?: REASON_OWNED;
    block->text = block->text ?: text_copy(reason_sentence(block->code));
}

static void read_partition(Reading *reading, const json_t *json, size_t) {
    static const Field fields[] = {FIELD(Partition, index, "index", .required = true),
                                   FIELD(Partition, start, "start", .unknown = true),
                                   FIELD(Partition, end, "end", .unknown = true),
                                   {}};
    Partition *partition = vec_push(&reading->topic->partitions, {});
    fields_read(fields, json, partition, &reading->failure);
    partition->unreadable = partition->start == UNKNOWN || partition->end == UNKNOWN;
    if (partition->unreadable)
        partition->start = partition->end = 0;
    if (partition->start > partition->end)
        fail(reading, "start is past end");
    const json_t *incoming = typed_at(reading, json, "incoming", JSON_OBJECT);
    json_foreach_member (id, bytes, typed_at(reading, json, "replicas", JSON_OBJECT)) {
        const Volume *volume = map_get(&reading->volumes, id);
        if (!volume)
            return fail(reading, "replicas names \"%s\", which is not in volumes", id);
        vec_push(&partition->replicas, {(size_t)(volume - reading->facts->volumes.items),
                                        field_number(bytes, "a replica's size", &reading->failure),
                                        json_at(incoming, id) != nullptr});
    }
}

static int compare_partitions(const void *a, const void *b) {
    return ((const Partition *)a)->index - ((const Partition *)b)->index;
}

static void read_topic(Reading *reading, const json_t *json, size_t) {
    Topic *topic = reading->topic = facts_add_topic(reading->facts, nullptr);
    fields_read(TOPIC_FIELDS, json, topic, &reading->failure);
    mend_block(&topic->block, json_text_at(json, "blockedBy"));
    topic_config_from_json(json, topic, &reading->failure);
    size_t count = json_array_size(json_at(json, "partitions"));
    reading->partitions += count;
    if (!is_within(reading, reading->partitions, MOST_PARTITIONS, "partitions or more"))
        return;
    vec_reserve(&topic->partitions, count);
    read_list(reading, json, "partitions", read_partition);
    vec_sort(&topic->partitions, compare_partitions);
    for (size_t i = 1; i < topic->partitions.count; i++)
        if (topic->partitions.items[i].index == topic->partitions.items[i - 1].index)
            fail(reading, "partition %d is listed twice", topic->partitions.items[i].index);
}

static void read_positions(Reading *reading, const json_t *offsets, const char *name,
                           Positions *positions) {
    /* A group can outlive a topic that it committed on. */
    const Topic *topic = facts_topic(reading->facts, name);
    json_foreach_member (index, value, typed_at(reading, offsets, name, JSON_OBJECT)) {
        int64_t partition = 0;
        int64_t offset = field_number(value, "an offset", &reading->failure);
        if (!number_parse(index, &partition) || partition < 0 || partition > INT32_MAX)
            fail(reading, "offsets: \"%s\" is not a partition's number", index);
        else if (topic && offset != UNKNOWN)
            vec_push(positions, {(size_t)(topic - reading->facts->topics.items), (int32_t)partition,
                                 .offset = offset});
    }
}

static void read_group(Reading *reading, const json_t *json, size_t) {
    Group *group = vec_push(reading->groups,
                            {.never_joined = json_is_true(json_at(json, "idle", "neverJoined"))});
    fields_read(GROUP_FIELDS, json, group, &reading->failure);
    const json_t *offsets = typed_at(reading, json, "offsets", JSON_OBJECT);
    group->omitted = group->error ? text_equal(group->error, GROUP_EXCLUDED) : !offsets;
    if (!offsets && !group->error)
        group->error = text_copy("the snapshot does not have its offsets");
    json_foreach_member (topic, positions, offsets)
        read_positions(reading, offsets, topic, &group->positions);
    const json_t *restarts = typed_at(reading, json, "restartOffsets", JSON_OBJECT);
    json_foreach_member (topic, positions, restarts)
        read_positions(reading, restarts, topic, &group->restarts);
    vec_sort(&group->restarts, compare_positions);
}

static int compare_topics(const void *a, const void *b) {
    return strcmp(((const Topic *)a)->name, ((const Topic *)b)->name);
}

static void read_facts(Reading *reading, const json_t *json) {
    Facts *facts = reading->facts;
    size_t topics = json_array_size(json_at(json, "topics"));
    if (!is_within(reading, topics, MOST_TOPICS, "topics") ||
        !is_within(reading, json_array_size(json_at(json, "groups")), MOST_GROUPS, "groups") ||
        !is_within(reading, json_array_size(json_at(json, "volumes")), MOST_VOLUMES, "volumes"))
        return;
    int64_t version = number_at(reading, json, "version");
    if (version > SNAPSHOT_VERSION)
        fail(reading, "version %" PRId64 " needs a newer kafka-retention", version);
    if (version < 1)
        fail(reading, "version is missing: is this the output of the snapshot command?");
    fields_read(FACTS_FIELDS, json, facts, &reading->failure);
    mend_block(&facts->defaults_block, json_text_at(json, "brokerDefaultsBlockedBy"));
    facts->longest_offset_retention_ms =
        max64(number_at(reading, json_at(json, "offsetKeeping"), "longestRetentionMs"), 0);
    vec_foreach (volume, &facts->volumes)
        if (map_put(&reading->volumes, volume->id, volume))
            fail(reading, "volume \"%s\" is listed twice", volume->id);
    vec_reserve(&facts->topics, topics);
    read_list(reading, json, "topics", read_topic);
    vec_sort(&facts->topics, compare_topics);
    for (size_t i = 1; i < facts->topics.count; i++)
        if (compare_topics(&facts->topics.items[i], &facts->topics.items[i - 1]) == 0)
            fail(reading, "topic \"%s\" is listed twice", facts->topics.items[i].name);
    reading->groups = &facts->groups;
    read_list(reading, json, "groups", read_group);
}

static int64_t pair_at(Reading *reading, const json_t *pair, size_t index, const char *name) {
    int64_t number = field_number(json_array_get(pair, index), name, &reading->failure);
    if (number == UNKNOWN)
        fail(reading, "%s must hold pairs of numbers", name);
    return number;
}
#define PAIR(name) pair_at(reading, pair, 0, name), pair_at(reading, pair, 1, name)

static void recall_partition(Reading *reading, const json_t *json, size_t) {
    PartitionHistory *history =
        history_of_partition(history_of_topic(reading->history, reading->topic),
                             (int32_t)number_at(reading, json, "index"));
    const Partition *partition = history->partition;
    fields_read(PARTITION_HISTORY_FIELDS, json, history, &reading->failure);
    if (history->previous_end == UNKNOWN || history->previous_end > partition->end)
        history->previous_end = partition->end;
    vec_foreach (replica, &partition->replicas) {
        const char *id = reading->facts->volumes.items[replica->volume].id;
        if (replica->incoming)
            replica_set_copy_rate(history, replica,
                                  field_real(json_at(json, "incoming", id), id, &reading->failure));
    }
    json_foreach (pair, typed_at(reading, json, "timeline", JSON_ARRAY))
        vec_push(&history->timeline, {PAIR("timeline")});
    json_foreach (pair, typed_at(reading, json, "samples", JSON_ARRAY))
        vec_push(&history->samples, {PAIR("samples")});
    json_foreach (pair, typed_at(reading, json, "stretches", JSON_ARRAY)) {
        int64_t bytes = field_number(json_array_get(pair, 2), "stretches", &reading->failure);
        byte_map_add(history, (Stretch){PAIR("stretches"), max64(bytes, 0)});
    }
    json_foreach (pair, typed_at(reading, json, "marks", JSON_ARRAY)) {
        history->marks[0] = history->marks[1];
        history->marks[1] = (Mark){PAIR("marks")};
    }
}

static void recall_topic(Reading *reading, const json_t *json, size_t) {
    reading->topic = facts_topic(reading->facts, json_text_at(json, "name"));
    fields_read(TOPIC_HISTORY_FIELDS, json, history_of_topic(reading->history, reading->topic),
                &reading->failure);
    read_list(reading, json, "partitions", recall_partition);
}

static void recall_volume(Reading *reading, const json_t *json, size_t index) {
    fields_read(VOLUME_HISTORY_FIELDS, json, &reading->history->volumes.items[index],
                &reading->failure);
}

static void recall_group(Reading *reading, const json_t *json, size_t index) {
    GroupHistory *history = &reading->history->groups.items[index];
    const json_t *idle = json_at(json, "idle");
    fields_read(GROUP_HISTORY_FIELDS, idle, history, &reading->failure);
    for (size_t i = 0; json_at(idle, "positions") && i < history->group->positions.count; i++) {
        const Position *position = &history->group->positions.items[i];
        AUTO_FREE char *key = text_format(
            "%s/%d", reading->facts->topics.items[position->topic].name, position->partition);
        const json_t *known = json_at(idle, "positions", key);
        fields_read(POSITION_HISTORY_FIELDS, known, &history->positions[i], &reading->failure);
        history->positions[i].kept = kept_from_json(json_at(known, "kept"));
    }
}

bool snapshot_from_json(const json_t *json, Snapshot *snapshot, Error *error) {
    Reading reading = {.facts = snapshot->facts = NEW(Facts)};
    read_facts(&reading, json);
    reading.history = snapshot->history = history_new(reading.facts);
    fields_read(HISTORY_FIELDS, json, reading.history, &reading.failure);
    read_list(&reading, json, "volumes", recall_volume);
    read_list(&reading, json, "topics", recall_topic);
    read_list(&reading, json, "groups", recall_group);
    reading.groups = &reading.history->expired_groups;
    read_list(&reading, json, "expiredGroups", read_group);
    bool complete = !reading.failure.kind || error_copy(error, &reading.failure);
    if (!complete)
        snapshot_clear(snapshot);
    error_clear(&reading.failure);
    map_clear(&reading.volumes);
    return complete;
}
