#include "controller/model/figures.h"

const Field VOLUME_FIGURES[] = {
    FIELD(VolumeFigures, id, "id", .always = true),
    FIELD(VolumeFigures, broker, "broker", .unknown = true),
    FIELD(VolumeFigures, claim, "claim"),
    FIELD(VolumeFigures, note, "note"),
    FIELD(VolumeFigures, offline, "offline"),
    FIELD(VolumeFigures, stated_bytes, "statedBytes"),
    FIELD(VolumeFigures, claim_bytes, "claimBytes", .unknown = true),
    FIELD(VolumeFigures, total_bytes, "totalBytes", .unknown = true),
    FIELD(VolumeFigures, used_bytes, "usedBytes", .unknown = true),
    FIELD(VolumeFigures, largest_topic, "largestTopic"),
    FIELD(VolumeFigures, largest_topic_bytes, "largestTopicBytes"),
    FIELD(VolumeFigures, backlog_group, "backlogGroup"),
    FIELD(VolumeFigures, capacity_bytes, "capacityBytes", .unknown = true),
    FIELD(VolumeFigures, threshold_bytes, "thresholdBytes", .unknown = true),
    FIELD(VolumeFigures, ceiling_bytes, "ceilingBytes", .unknown = true),
    FIELD(VolumeFigures, other_bytes, "otherBytes", .unknown = true),
    FIELD(VolumeFigures, unsized_bytes, "unsizedBytes", .unknown = true),
    FIELD(VolumeFigures, budget_bytes, "budgetBytes", .unknown = true),
    FIELD(VolumeFigures, sized_replicas, "sizedReplicas", .unknown = true),
    FIELD(VolumeFigures, time_to_full_ms, "timeToFullMs", .unknown = true),
    {},
};

const Field LAG_FIGURES[] = {
    FIELD(LagFigures, group, "group", .always = true),
    FIELD(LagFigures, topic, "topic", .always = true),
    FIELD(LagFigures, members, "members", .unknown = true),
    FIELD(LagFigures, records, "records", .unknown = true),
    FIELD(LagFigures, age_ms, "ageMs", .unknown = true),
    FIELD(LagFigures, time_to_loss_ms, "timeToLossMs", .unknown = true),
    {},
};

static const Field SHARE_FIGURES[] = {
    FIELD(ShareFigures, volume, "volume"),
    FIELD(ShareFigures, even_bytes, "evenBytes"),
    FIELD(ShareFigures, want_bytes, "wantBytes"),
    FIELD(ShareFigures, need_bytes, "needBytes"),
    FIELD(ShareFigures, fair_bytes, "fairBytes"),
    FIELD(ShareFigures, limit_bytes, "limitBytes"),
    FIELD(ShareFigures, setting_bytes, "settingBytes"),
    FIELD(ShareFigures, history_ms, "historyMs"),
    FIELD(ShareFigures, keeps_unread, "keepsUnread"),
    FIELD(ShareFigures, burst_room, "burstRoom"),
    FIELD(ShareFigures, dropping, "dropping"),
    {},
};

static const Field SLOWEST_FIGURES[] = {
    FIELD(SlowestFigures, group, "group"),
    FIELD(SlowestFigures, partition, "partition", .unknown = true),
    FIELD(SlowestFigures, records, "records"),
    FIELD(SlowestFigures, bytes, "bytes"),
    FIELD(SlowestFigures, falling_behind, "fallingBehind"),
    {},
};

const Field TOPIC_FIGURES[] = {
    FIELD(TopicFigures, name, "name", .always = true),
    FIELD(TopicFigures, partitions, "partitions", .unknown = true),
    FIELD(TopicFigures, bytes, "bytes", .unknown = true),
    FIELD(TopicFigures, history_ms, "historyMs", .unknown = true),
    FIELD(TopicFigures, error, "error"),
    FIELD(TopicFigures, tiered, "tiered"),
    FIELD(TopicFigures, size_key, "sizeKey"),
    FIELD(TopicFigures, time_limit_ms, "timeLimitMs", .unknown = true),
    FIELD(TopicFigures, size_limit_bytes, "sizeLimitBytes", .unknown = true),
    FIELD(TopicFigures, segment_bytes, "segmentBytes", .unknown = true),
    FIELD(TopicFigures, rule, "rule", .unknown = true),
    FIELD(TopicFigures, left_alone, "leftAlone"),
    FIELD(TopicFigures, timed_by, "timedBy"),
    FIELD(TopicFigures, bytes_per_second, "bytesPerSecond"),
    FIELD(TopicFigures, largest_partition_bytes, "largestPartitionBytes"),
    FIELD(TopicFigures, has_readers, "hasReaders"),
    FIELD(TopicFigures, blind, "blind"),
    FIELD(TopicFigures, held.text, "heldBecause"),
    FIELD(TopicFigures, made, "made"),
    FIELD(TopicFigures, planned, "planned"),
    FIELD(TopicFigures, deletes_bytes, "deletesBytes"),
    FIELD(TopicFigures, deletes_unknown, "deletesUnknown"),
    FIELD(TopicFigures, dry_run, "dryRun"),
    FIELD(TopicFigures, held.code, "held", .name = reason_name),
    FIELD(TopicFigures, slowest, "slowest", .fields = SLOWEST_FIGURES),
    FIELD(TopicFigures, share, "share", .fields = SHARE_FIGURES),
    {},
};

static const Field FIGURE_COUNTS[] = {
    FIELD(FigureCounts, topics, "topics", .unknown = true),
    FIELD(FigureCounts, held, "held", .unknown = true),
    FIELD(FigureCounts, made, "made", .unknown = true),
    FIELD(FigureCounts, planned, "planned", .unknown = true),
    FIELD(FigureCounts, made_deletes_bytes, "madeDeletesBytes", .unknown = true),
    FIELD(FigureCounts, planned_deletes_bytes, "plannedDeletesBytes", .unknown = true),
    FIELD(FigureCounts, volumes, "volumes", .unknown = true),
    FIELD(FigureCounts, lags, "lags", .unknown = true),
    {},
};

const Field FIGURES_FIELDS[] = {
    FIELD(Figures, version, "version"),
    FIELD(Figures, time_ms, "timeMs"),
    FIELD(Figures, horizon_ms, "horizonMs"),
    FIELD(Figures, generation, "generation"),
    LIST_FIELD(Figures, conditions, "conditions", CONDITION_FIELDS),
    FIELD(Figures, counts, "counts", .fields = FIGURE_COUNTS),
    LIST_FIELD(Figures, volumes, "volumes", VOLUME_FIGURES, .always = true),
    LIST_FIELD(Figures, lags, "lags", LAG_FIGURES, .always = true),
    LIST_FIELD(Figures, topics, "topics", TOPIC_FIGURES, .always = true),
    {},
};

void figures_clear(Figures *figures) {
    fields_clear(FIGURES_FIELDS, figures);
}

const TopicFigures *figures_topic(const Figures *figures, const char *name) {
    vec_foreach (topic, &figures->topics)
        if (text_equal(topic->name, name))
            return topic;
    return nullptr;
}

const VolumeFigures *figures_volume(const Figures *figures, const char *id) {
    vec_foreach (volume, &figures->volumes)
        if (text_equal(volume->id, id))
            return volume;
    return nullptr;
}
