#include "controller/model/history.h"

#include "common/number.h"

const Field VOLUME_HISTORY_FIELDS[] = {
    FIELD(VolumeHistory, other_bytes, "otherBytes", .unknown = true),
    FIELD(VolumeHistory, lingering_bytes, "lingeringBytes"),
    FIELD(VolumeHistory, alarm_backlog_bytes, "alarmBacklogBytes"),
    {},
};

const Field PARTITION_HISTORY_FIELDS[] = {
    FIELD(PartitionHistory, previous_end, "previousEnd", .unknown = true),
    FIELD(PartitionHistory, bytes_per_second, "bytesPerSecond", .always = true),
    FIELD(PartitionHistory, oldest_ms, "oldestMs", .unknown = true),
    FIELD(PartitionHistory, trimmed_ms, "trimmedMs", .unknown = true),
    FIELD(PartitionHistory, markers_from, "markersFrom", .unknown = true),
    FIELD(PartitionHistory, steady_bytes_per_second, "steadyBytesPerSecond", .unknown = true),
    FIELD(PartitionHistory, smooth_bytes_per_second, "smoothBytesPerSecond", .unknown = true),
    FIELD(PartitionHistory, grown_bytes, "grownBytes"),
    FIELD(PartitionHistory, trimmed_bytes, "trimmedBytes"),
    FIELD(PartitionHistory, record_bytes, "recordBytes"),
    FIELD(PartitionHistory, lag_growth, "lagGrowth", .unknown = true),
    FIELD(PartitionHistory, watched_bytes, "watchedBytes"),
    FIELD(PartitionHistory, watched_ms, "watchedMs"),
    FIELD(PartitionHistory, old_segment_bytes, "oldSegmentBytes"),
    {},
};

const Field TOPIC_HISTORY_FIELDS[] = {
    FIELD(TopicHistory, write_failed, "writeFailed"),
    FIELD(TopicHistory, trim_denied, "trimDenied"),
    FIELD(TopicHistory, read_denied, "readDenied"),
    FIELD(TopicHistory, unmeasured, "unmeasured"),
    FIELD(TopicHistory, size_edited, "sizeEdited"),
    FIELD(TopicHistory, lowered_ms, "loweredMs", .unknown = true),
    FIELD(TopicHistory, least_segment_bytes, "leastSegmentBytes"),
    {},
};

const Field POSITION_HISTORY_FIELDS[] = {
    FIELD(PositionHistory, has_epoch, "hasEpoch"),
    FIELD(PositionHistory, looks, "looks"),
    FIELD(PositionHistory, steady_ms, "steadyMs"),
    FIELD(PositionHistory, committed_ms, "committedMs"),
    {},
};

const Field GROUP_HISTORY_FIELDS[] = {
    FIELD(GroupHistory, error, "error"),
    FIELD(GroupHistory, stopped_ms, "stoppedMs"),
    FIELD(GroupHistory, retry_ms, "retryMs"),
    {},
};

static const Field OVERRUN_FIELDS[] = {
    FIELD(Overrun, reader, "reader", .required = true),
    FIELD(Overrun, topic, "topic", .required = true),
    FIELD(Overrun, partition, "partition", .required = true),
    FIELD(Overrun, first, "first", .required = true),
    FIELD(Overrun, end, "end", .required = true),
    FIELD(Overrun, possible, "possible"),
    FIELD(Overrun, time_ms, "timeMs", .unknown = true),
    {},
};

const Field HISTORY_FIELDS[] = {
    FIELD(History, previous_ms, "previousMs", .unknown = true),
    LIST_FIELD(History, overruns, "overruns", OVERRUN_FIELDS),
    FIELD(History, support, "offsetKeeping", .fields = EXTENSION_SUPPORT_FIELDS),
    {},
};

static void grow_topic(TopicHistory *history, const Topic *topic) {
    history->topic = topic;
    vec_reserve(&history->partitions, topic->partitions.count);
    for (size_t i = 0; i < topic->partitions.count; i++) {
        if (i == history->partitions.count)
            vec_push(&history->partitions, {.previous_end = topic->partitions.items[i].end,
                                            .markers_from = UNKNOWN,
                                            .oldest_ms = UNKNOWN,
                                            .steady_bytes_per_second = UNKNOWN,
                                            .smooth_bytes_per_second = UNKNOWN,
                                            .last_rates = {UNKNOWN, UNKNOWN},
                                            .slowest = UNKNOWN,
                                            .lag_growth = UNKNOWN,
                                            .marks = {{.offset = UNKNOWN}, {.offset = UNKNOWN}},
                                            .trimmed_ms = UNKNOWN});
        history->partitions.items[i].partition = &topic->partitions.items[i];
    }
}

void history_add_topic(History *history, const Topic *topic) {
    grow_topic(vec_push(&history->topics, {.lowered_ms = UNKNOWN}), topic);
}

void history_grow(History *history) {
    const Facts *facts = history->facts;
    for (size_t i = 0; i < facts->volumes.count; i++) {
        if (i == history->volumes.count)
            vec_push(&history->volumes, {.other_bytes = facts->volumes.items[i].other_bytes});
        history->volumes.items[i].volume = &facts->volumes.items[i];
    }
    vec_reserve(&history->topics, facts->topics.count);
    for (size_t i = 0; i < facts->topics.count; i++) {
        if (i == history->topics.count)
            history_add_topic(history, &facts->topics.items[i]);
        else
            grow_topic(&history->topics.items[i], &facts->topics.items[i]);
    }
    for (size_t i = 0; i < facts->groups.count; i++) {
        const Group *group = &facts->groups.items[i];
        if (i == history->groups.count)
            vec_push(&history->groups,
                     {.positions = NEW_ARRAY(PositionHistory, group->positions.count)});
        history->groups.items[i].group = group;
    }
}

History *history_new(const Facts *facts) {
    History *history = NEW(History);
    *history = (History){facts, .previous_ms = UNKNOWN};
    history_grow(history);
    return history;
}

void history_free(History *history) {
    if (!history)
        return;
    vec_foreach (volume, &history->volumes)
        vec_clear(&volume->lingering);
    vec_foreach (topic, &history->topics) {
        vec_foreach (partition, &topic->partitions) {
            vec_clear(&partition->timeline);
            vec_clear(&partition->samples);
            vec_clear(&partition->stretches);
            free(partition->copy_rates);
        }
        vec_clear(&topic->partitions);
        vec_clear(&topic->writes.keys);
        reason_clear(&topic->reverted);
    }
    vec_foreach (group, &history->groups) {
        free(group->positions);
        free(group->error);
    }
    vec_foreach (write, &history->defaults)
        free(write->value);
    vec_clear(&history->volumes);
    vec_clear(&history->topics);
    vec_clear(&history->groups);
    vec_clear(&history->defaults);
    fields_clear(HISTORY_FIELDS, history);
    reason_clear(&history->defaults_reverted);
    extensions_clear(&history->absent);
    groups_clear(&history->expired_groups);
    strings_clear(&history->ledger_groups);
    free(history->restore_error);
    free(history->requested_at);
    free(history);
}

void snapshot_clear(Snapshot *snapshot) {
    history_free(TAKE(snapshot->history));
    facts_free(TAKE(snapshot->facts));
}

TopicHistory *history_of_topic(const History *history, const Topic *topic) {
    return topic ? &history->topics.items[topic - history->facts->topics.items] : nullptr;
}

TopicHistory *history_of_same_topic(const History *history, const Topic *topic) {
    const Topic *known = history ? facts_topic(history->facts, topic->name) : nullptr;
    return known && text_equal(known->id, topic->id) ? history_of_topic(history, known) : nullptr;
}

PartitionHistory *history_of_partition(const TopicHistory *topic, int32_t index) {
    const Partition *partition = topic ? topic_partition(topic->topic, index) : nullptr;
    return partition ? &topic->partitions.items[partition - topic->topic->partitions.items]
                     : nullptr;
}

GroupHistory *history_of_group(const History *history, const Group *group) {
    return group ? &history->groups.items[group - history->facts->groups.items] : nullptr;
}

int64_t records_end(const PartitionHistory *history) {
    int64_t end = history->partition->end;
    return history->markers_from == UNKNOWN ? end : min64(history->markers_from, end);
}

bool has_records_from(const PartitionHistory *history, int64_t offset) {
    return max64(offset, history->partition->start) < records_end(history);
}

double replica_copy_rate(const PartitionHistory *history, const Replica *replica) {
    return history->copy_rates ? history->copy_rates[replica - history->partition->replicas.items]
                               : UNKNOWN;
}

void replica_set_copy_rate(PartitionHistory *history, const Replica *replica, double rate) {
    auto replicas = &history->partition->replicas;
    if (!history->copy_rates) {
        history->copy_rates = NEW_ARRAY(double, replicas->count);
        for (size_t i = 0; i < replicas->count; i++)
            history->copy_rates[i] = UNKNOWN;
    }
    history->copy_rates[replica - replicas->items] = rate;
}
