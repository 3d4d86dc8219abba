#include "controller/model/snapshot/write.h"

#include "common/number.h"
#include "controller/model/snapshot/read.h"
#include "controller/model/snapshot/topic_config_json.h"

static void add_pair(json_t *object, const char *key, int64_t first, int64_t second) {
    if (first != UNKNOWN)
        json_append_at(object, key, json_pack("[I,I]", (json_int_t)first, (json_int_t)second));
}

static json_t *partition_to_json(const Facts *facts, PartitionHistory history) {
    const Partition *partition = history.partition;
    json_t *json = json_pack("{s:i,s:{}}", "index", partition->index, "replicas");
    vec_foreach (replica, &partition->replicas) {
        const char *id = facts->volumes.items[replica->volume].id;
        double rate = replica_copy_rate(&history, replica);
        json_object_set_new(json_at(json, "replicas"), id,
                            replica->bytes == UNKNOWN ? json_null() : json_integer(replica->bytes));
        if (replica->incoming)
            json_object_set_new(json_ensure_object(json, "incoming"), id,
                                rate < 0 ? json_null() : json_real(rate));
    }
    json_put_known(json, "start", partition->unreadable ? UNKNOWN : partition->start);
    json_put_known(json, "end", partition->unreadable ? UNKNOWN : partition->end);
    /* These would say nothing. */
    if (partition->unreadable)
        history.previous_end = UNKNOWN;
    if (history.steady_bytes_per_second == history.bytes_per_second)
        history.steady_bytes_per_second = UNKNOWN;
    if (history.smooth_bytes_per_second == history.bytes_per_second)
        history.smooth_bytes_per_second = UNKNOWN;
    fields_write(PARTITION_HISTORY_FIELDS, &history, json);
    vec_foreach (stamp, &history.timeline)
        add_pair(json, "timeline", stamp->time_ms, stamp->offset);
    vec_foreach (sample, &history.samples)
        add_pair(json, "samples", sample->time_ms, sample->offset);
    vec_foreach (stretch, &history.stretches)
        json_append_at(json, "stretches",
                       json_pack("[I,I,I]", (json_int_t)stretch->first, (json_int_t)stretch->end,
                                 (json_int_t)stretch->bytes));
    for (size_t i = 0; i < COUNT_OF(history.marks); i++)
        add_pair(json, "marks", history.marks[i].offset, history.marks[i].bytes_since);
    return json;
}

json_t *snapshot_topic_to_json(const void *history, size_t index) {
    const TopicHistory *topic = &((const History *)history)->topics.items[index];
    json_t *json = fields_write(TOPIC_FIELDS, topic->topic, json_object());
    if (!topic->topic->error)
        topic_config_to_json(topic->topic, json);
    fields_write(TOPIC_HISTORY_FIELDS, topic, json);
    json_object_set_new(json, "partitions", json_array());
    vec_foreach (partition, &topic->partitions)
        json_append_at(json, "partitions",
                       partition_to_json(((const History *)history)->facts, *partition));
    return json;
}

static json_t *positions_to_json(const Facts *facts, const Positions *positions) {
    json_t *offsets = json_object();
    vec_foreach (position, positions) {
        AUTO_FREE char *index = text_format("%d", position->partition);
        json_put_known(json_ensure_object(offsets, facts->topics.items[position->topic].name),
                       index, min64(position->offset, JSON_LARGEST_NUMBER));
    }
    return offsets;
}

static json_t *group_to_json(const Facts *facts, const Group *group) {
    json_t *json = fields_write(GROUP_FIELDS, group, json_object());
    json_object_set_new(json, "offsets", positions_to_json(facts, &group->positions));
    json_put_if_any(json, "restartOffsets", positions_to_json(facts, &group->restarts));
    return json;
}

json_t *snapshot_group_to_json(const void *history, size_t index) {
    const Facts *facts = ((const History *)history)->facts;
    const GroupHistory *known = &((const History *)history)->groups.items[index];
    const Group *group = known->group;
    json_t *idle = fields_write(GROUP_HISTORY_FIELDS, known, json_object());
    json_put_flag(idle, "neverJoined", group->never_joined);
    json_t *positions = json_object();
    for (size_t i = 0; i < group->positions.count; i++) {
        if (group->members != 0 && !kept_is_recorded(&known->positions[i].kept))
            continue;
        const Position *position = &group->positions.items[i];
        json_t *entry = fields_write(POSITION_HISTORY_FIELDS, &known->positions[i], json_object());
        if (kept_is_recorded(&known->positions[i].kept))
            json_object_set_new(entry, "kept", kept_to_json(&known->positions[i].kept));
        AUTO_FREE char *key =
            text_format("%s/%d", facts->topics.items[position->topic].name, position->partition);
        json_put_if_any(positions, key, entry);
    }
    json_put_if_any(idle, "positions", positions);
    json_t *json = group_to_json(facts, group);
    json_put_if_any(json, "idle", idle);
    return json;
}

json_t *snapshot_outline_to_json(const History *history) {
    const Facts *facts = history->facts;
    json_t *json =
        fields_write(FACTS_FIELDS, facts, json_pack("{s:i}", "version", SNAPSHOT_VERSION));
    fields_write(HISTORY_FIELDS, history, json);
    json_foreach (volume, json_at(json, "volumes"))
        fields_write(VOLUME_HISTORY_FIELDS, &history->volumes.items[volume_index], volume);
    if (facts->longest_offset_retention_ms)
        json_put_known(json_ensure_object(json, "offsetKeeping"), "longestRetentionMs",
                       facts->longest_offset_retention_ms);
    json_object_update_new(json, json_pack("{s:[],s:[]}", "topics", "groups"));
    vec_foreach (group, &history->expired_groups)
        json_append_at(json, "expiredGroups", group_to_json(facts, group));
    return json;
}
