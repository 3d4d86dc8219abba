/* The figures behind a plan, for `status` and `explain`. They own all that they point to. A size or
 * a time that could be unknown is -1 then. */
#pragma once

#include "controller/model/conditions.h"

constexpr int FIGURES_VERSION = 1;

typedef struct {
    char *id, *claim, *note, *largest_topic, *backlog_group;
    int32_t broker;
    bool offline;
    int64_t stated_bytes, claim_bytes, total_bytes, used_bytes, largest_topic_bytes;
    /* All of these are unknown if the first is. */
    int64_t capacity_bytes, threshold_bytes, ceiling_bytes, other_bytes, unsized_bytes;
    int64_t budget_bytes, sized_replicas, time_to_full_ms;
} VolumeFigures;

typedef struct {
    char *group, *topic;
    int64_t members, records, age_ms, time_to_loss_ms;
} LagFigures;

typedef struct {
    char *volume; /* the tightest; null if the topic is not sized */
    int64_t even_bytes, want_bytes, need_bytes, fair_bytes, limit_bytes, setting_bytes, history_ms;
    bool keeps_unread, burst_room, dropping;
} ShareFigures;

typedef struct {
    char *group; /* null if no reader is behind */
    int64_t partition, records, bytes;
    bool falling_behind;
} SlowestFigures;

typedef struct {
    char *name, *error, *size_key, *left_alone, *timed_by, *blind;
    char *made, *planned; /* its changes */
    int64_t partitions, bytes, history_ms, bytes_per_second, largest_partition_bytes;
    int64_t time_limit_ms, size_limit_bytes, segment_bytes;
    int64_t rule; /* its index, or -1 */
    SlowestFigures slowest;
    ShareFigures share;
    Reason held;
    int64_t deletes_bytes;
    bool tiered, has_readers, deletes_unknown, dry_run;
} TopicFigures;

/* Of all that there are, and not only of those that are listed. */
typedef struct {
    int64_t topics, held, made, planned, made_deletes_bytes, planned_deletes_bytes, volumes, lags;
} FigureCounts;

typedef struct {
    int64_t version; /* 0 if there are none */
    int64_t time_ms, horizon_ms;
    int64_t generation; /* of the policy */
    Conditions conditions;
    FigureCounts counts;
    VEC(VolumeFigures) volumes; /* the fullest first */
    VEC(LagFigures) lags;       /* the nearest to a loss first */
    VEC(TopicFigures) topics;
} Figures;
extern const Field FIGURES_FIELDS[], VOLUME_FIGURES[], LAG_FIGURES[], TOPIC_FIGURES[];

void figures_clear(Figures *figures);
/* Each gives null for one that is not listed. */
const TopicFigures *figures_topic(const Figures *figures, const char *name);
const VolumeFigures *figures_volume(const Figures *figures, const char *id);
