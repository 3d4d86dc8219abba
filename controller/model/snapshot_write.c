#include "controller/model/snapshot_write.h"

#include <inttypes.h>

#include "common/number.h"
#include "controller/model/offsets_json.h"
#include "controller/model/topic_config.h"
#include "controller/model/topic_config_json.h"

static void put_text(json_t *object, const char *key, const char *text) {
    if (text)
        json_object_set_new(object, key, json_text(text));
}

static void put_positive(json_t *object, const char *key, int64_t number) {
    json_put_known(object, key, number > 0 ? number : UNKNOWN);
}

static json_t *pair(int64_t first, int64_t second) {
    return json_pack("[I,I]", (json_int_t)first, (json_int_t)second);
}

static json_t *volume_to_json(const Volume *volume) {
    json_t *json = json_pack("{s:o,s:i}", "id", json_text(volume->id), "broker", volume->broker);
    put_text(json, "logDir", volume->log_dir);
    put_text(json, "claim", volume->claim);
    json_put_known(json, "claimBytes", volume->claim_bytes);
    json_put_known(json, "totalBytes", volume->total_bytes);
    json_put_known(json, "usableBytes", volume->usable_bytes);
    json_put_known(json, "otherBytes", volume->other_bytes);
    put_positive(json, "hiddenBytes", volume->hidden_bytes);
    put_positive(json, "lingeringBytes", volume->lingering_bytes);
    put_positive(json, "alarmBacklogBytes", volume->alarm_backlog_bytes);
    json_put_flag(json, "offline", volume->offline);
    json_put_flag(json, "pooled", volume->pooled);
    put_text(json, "note", volume->note);
    put_text(json, "doubt", volume->doubt);
    return json;
}

static void put_other_rate(json_t *json, const char *key, double rate, const Partition *partition) {
    if (rate >= 0 && rate != partition->bytes_per_second)
        json_object_set_new(json, key, json_real(rate));
}

static void put_learned(json_t *json, const Partition *partition) {
    put_other_rate(json, "steadyBytesPerSecond", partition->steady_bytes_per_second, partition);
    put_other_rate(json, "smoothBytesPerSecond", partition->smooth_bytes_per_second, partition);
    put_positive(json, "grownBytes", partition->grown_bytes);
    put_positive(json, "trimmedBytes", partition->trimmed_bytes);
    json_t *stretches = json_array();
    vec_foreach (stretch, &partition->stretches)
        json_array_append_new(stretches,
                              json_pack("[I,I,I]", (json_int_t)stretch->first,
                                        (json_int_t)stretch->end, (json_int_t)stretch->bytes));
    json_put_if_any(json, "stretches", stretches);
    if (partition->record_bytes > 0)
        json_object_set_new(json, "recordBytes", json_real(partition->record_bytes));
    if (partition->lag_growth >= 0)
        json_object_set_new(json, "lagGrowth", json_real(partition->lag_growth));
    put_positive(json, "watchedBytes", partition->watched_bytes);
    put_positive(json, "watchedMs", partition->watched_ms);
    put_positive(json, "oldSegmentBytes", partition->old_segment_bytes);
    json_t *marks = json_array();
    for (const Mark *mark = partition->marks; mark < partition->marks + 2; mark++)
        if (mark->offset != UNKNOWN)
            json_array_append_new(marks, pair(mark->offset, mark->bytes_since));
    json_put_if_any(json, "marks", marks);
}

static json_t *partition_to_json(const Snapshot *snapshot, const Partition *partition) {
    json_t *replicas = json_object();
    vec_foreach (replica, &partition->replicas)
        json_object_set_new(replicas, snapshot->volumes.items[replica->volume].id,
                            replica->bytes == UNKNOWN ? json_null() : json_integer(replica->bytes));
    json_t *json = json_pack("{s:i,s:o}", "index", partition->index, "replicas", replicas);
    vec_foreach (replica, &partition->replicas)
        if (replica->incoming)
            json_object_set_new(
                json_ensure_object(json, "incoming"), snapshot->volumes.items[replica->volume].id,
                replica->copy_bytes_per_second < 0 ? json_null()
                                                   : json_real(replica->copy_bytes_per_second));
    if (!partition->unreadable) {
        json_put_known(json, "start", partition->start);
        json_put_known(json, "end", partition->end);
        json_put_known(json, "previousEnd", partition->previous_end);
    }
    json_object_set_new(json, "bytesPerSecond", json_real(partition->bytes_per_second));
    json_put_known(json, "oldestMs", partition->oldest_ms);
    json_put_known(json, "trimmedMs", partition->trimmed_ms);
    json_put_known(json, "markersFrom", partition->markers_from);
    json_t *timeline = json_array();
    vec_foreach (stamp, &partition->timeline)
        json_array_append_new(timeline, pair(stamp->time_ms, stamp->offset));
    json_put_if_any(json, "timeline", timeline);
    json_t *samples = json_array();
    vec_foreach (sample, &partition->samples)
        if (sample->time_ms != UNKNOWN)
            json_array_append_new(samples, pair(sample->time_ms, sample->offset));
    json_put_if_any(json, "samples", samples);
    put_learned(json, partition);
    return json;
}

json_t *snapshot_topic_to_json(const Snapshot *snapshot, const Topic *topic) {
    json_t *json = json_pack("{s:o}", "name", json_text(topic->name));
    put_text(json, "id", topic->id);
    json_put_flag(json, "internal", topic->internal);
    put_text(json, "error", topic->error);
    if (!topic->error)
        topic_config_to_json(topic, json);
    put_text(json, "blockedBy", reason_name(topic->block.code));
    put_text(json, "blockedBecause", topic->block.text);
    put_text(json, "timedBy", topic->timed_by);
    put_text(json, "sizedBy", topic->sized_by);
    json_put_if_any(json, "kafkaTopic", json_deep_copy(topic->kafka_topic));
    json_put_flag(json, "writeFailed", topic->write_failed);
    json_put_flag(json, "trimDenied", topic->trim_denied);
    json_put_flag(json, "readDenied", topic->read_denied);
    json_put_flag(json, "unmeasured", topic->unmeasured);
    json_put_flag(json, "sizeEdited", topic->size_edited);
    json_put_known(json, "loweredMs", topic->lowered_ms);
    json_put_known(json, "sizedMs", topic->sized_ms);
    json_t *partitions = json_array();
    vec_foreach (partition, &topic->partitions)
        json_array_append_new(partitions, partition_to_json(snapshot, partition));
    json_object_set_new(json, "partitions", partitions);
    return json;
}

json_t *snapshot_group_to_json(const Snapshot *snapshot, const Group *group) {
    json_t *json = json_pack("{s:o}", "name", json_text(group->name));
    put_text(json, "type", group->type);
    json_put_known(json, "members", group->members);
    put_text(json, "error", group->error);
    json_t *known_topics = json_array();
    vec_foreach (topic, &group->known_topics)
        json_array_append_new(known_topics, json_text(*topic));
    json_put_if_any(json, "knownTopics", known_topics);
    json_t *offsets = json_ensure_object(json, "offsets");
    vec_foreach (position, &group->positions) {
        AUTO_FREE char *index = text_format("%d", position->partition);
        json_put_known(json_ensure_object(offsets, snapshot->topics.items[position->topic].name),
                       index, min64(position->offset, SNAPSHOT_LARGEST_NUMBER));
    }
    json_put_if_any(json, "idle", group_watch_to_json(snapshot, group));
    return json;
}

static json_t *overrun_to_json(const Overrun *overrun) {
    json_t *json = json_pack("{s:o,s:o,s:i}", "reader", json_text(overrun->reader), "topic",
                             json_text(overrun->topic), "partition", overrun->partition);
    json_put_known(json, "first", overrun->first);
    json_put_known(json, "end", overrun->end);
    json_put_flag(json, "possible", overrun->possible);
    json_put_known(json, "timeMs", overrun->time_ms);
    return json;
}

json_t *snapshot_outline_to_json(const Snapshot *snapshot) {
    json_t *json = json_pack("{s:i}", "version", SNAPSHOT_VERSION);
    put_text(json, "clusterId", snapshot->cluster_id);
    json_put_known(json, "nowMs", snapshot->now_ms);
    json_put_known(json, "previousMs", snapshot->previous_ms);
    put_text(json, "brokerConfigError", snapshot->broker_config_error);
    put_text(json, "sizesError", snapshot->sizes_error);
    put_text(json, "groupsError", snapshot->groups_error);
    put_text(json, "storageOwner", snapshot->storage_owner);
    put_text(json, "topicsError", snapshot->topics_error);
    json_put_if_any(json, "brokerDefaults", json_deep_copy(snapshot->defaults));
    put_text(json, "brokerDefaultsError", snapshot->defaults_error);
    put_text(json, "brokerDefaultsBlockedBy", reason_name(snapshot->defaults_block.code));
    put_text(json, "brokerDefaultsBlockedBecause", snapshot->defaults_block.text);
    json_object_set_new(json, "brokerConfig", json_deep_copy(snapshot->broker_config));
    json_t *volumes = json_array();
    vec_foreach (volume, &snapshot->volumes)
        json_array_append_new(volumes, volume_to_json(volume));
    json_object_update_new(json,
                           json_pack("{s:o,s:[],s:[]}", "volumes", volumes, "topics", "groups"));
    json_t *expired = json_array();
    vec_foreach (group, &snapshot->expired_groups)
        json_array_append_new(expired, snapshot_group_to_json(snapshot, group));
    json_put_if_any(json, "expiredGroups", expired);
    json_t *overruns = json_array();
    vec_foreach (overrun, &snapshot->overruns)
        json_array_append_new(overruns, overrun_to_json(overrun));
    json_put_if_any(json, "overruns", overruns);
    json_put_if_any(json, "offsetKeeping", offset_facts_to_json(&snapshot->offsets));
    return json;
}
