/* What earlier passes taught: rates, answers, idle spells, and what became of our writes. A history
 * goes with one set of facts, which it borrows, and its lists are in their order. plan/history/
 * makes it. */
#pragma once

#include "controller/model/facts.h"

/* Segments that were deleted, and leave the disk at that time. */
typedef struct {
    int64_t until_ms, bytes;
} Lingering;

typedef struct {
    const Volume *volume;
    int64_t other_bytes;     /* less the deleted segments that look like other files; or UNKNOWN */
    int64_t lingering_bytes; /* those of them that outlast a sweep */
    VEC(Lingering) lingering;
    /* The least of the other files in this window of time, and in the last. */
    int64_t window_ms, least_bytes, last_least_bytes;
    int64_t alarm_backlog_bytes, alarm_ms; /* the backlog that was found to be filling it; or 0 */
} VolumeHistory;

/* The offsets [first, end) were measured to take these bytes. */
typedef struct {
    int64_t first, end, bytes;
} Stretch;

/* `offset` is the first that is stamped at or after the time, or the log's end if none is. */
typedef struct {
    int64_t time_ms, offset;
} Stamp;

/* Where the log once ended, and how much has been written since. */
typedef struct {
    int64_t offset; /* UNKNOWN in an unused mark */
    int64_t bytes_since;
} Mark;

/* Each figure is 0 or UNKNOWN until it is learned. */
typedef struct {
    const Partition *partition;

    /* The brokers' answers. */
    int64_t markers_from; /* only transaction markers lie from here to the end */
    int64_t oldest_ms;
    VEC(Stamp) timeline;
    VEC(Stamp) samples;     /* the timestamp of the batch at each of a few offsets, or UNKNOWN */
    VEC(Stretch) stretches; /* in order; see byte_map.h */
    bool oldest_asked, tail_asked, tail_failed, stamps_failed;
    int64_t sample_failed_ms;

    /* Traffic. */
    int64_t previous_end, unsampled_bytes;
    double bytes_per_second;
    double steady_bytes_per_second; /* the least of the last few measurements */
    double smooth_bytes_per_second; /* their average over two sweeps */
    float last_rates[2];
    double record_bytes;               /* the size of recent records */
    int64_t watched_bytes, watched_ms; /* written, over up to twice the log's life */
    int64_t grown_bytes; /* by how much the log grew in that time; negative if it shrank */
    double *copy_rates;  /* in bytes a second, by replica; null unless one is incoming */

    /* Readers. */
    int64_t slowest;
    double lag_growth; /* the part of new records that goes unread, from 0 to 1 */
    Mark marks[2];     /* the older first */

    /* Our writes. */
    int64_t trimmed_ms;
    int64_t trimmed_bytes; /* below the log's start, and still on the disk */
    Stretch trim;          /* trimmed since a sweep last bore that out, and the bytes that went */
    int64_t old_segment_bytes, old_segments_end; /* from before segment.bytes was lowered */
} PartitionHistory;

/* How often something else has undone our write, each time soon after the last. */
typedef struct {
    int count;
    int64_t last_ms;
    const char *key;
} Reverts;

typedef struct {
    Key key;
    Setting before, sent;
} KeyWrite;

/* WRITE_FAILED is also for a write that waits in a KafkaTopic: either may or may not land. */
typedef enum : uint8_t { WRITE_CONFIRMED, WRITE_TAKEN, WRITE_FAILED } WriteState;

/* To tell our own writes to a topic from other people's. */
typedef struct {
    WriteState state;   /* of the last */
    VEC(KeyWrite) keys; /* in it, while it may be on its way */
    int64_t written_ms, trim_denied_ms;
    bool unseen; /* it came after these facts */
    bool ours[WRITTEN_KEY_COUNT], drifted[WRITTEN_KEY_COUNT];
    bool size_refused;  /* the rest was taken, but not the size limit */
    bool segment_fixed; /* the broker took no size below the one that the topic had */
    Reverts reverts;
} TopicWrites;

typedef struct {
    const Topic *topic;
    VEC(PartitionHistory) partitions;
    TopicWrites writes;
    Reason reverted;    /* rules out writes, since some tool undoes them */
    bool write_failed;  /* the last write did not reach the broker */
    bool trim_denied;   /* the broker has refused DeleteRecords */
    bool read_denied;   /* it has refused to show whether a tail is only transaction markers */
    bool unmeasured;    /* it is new to us and has records, so its traffic is unknown */
    bool size_edited;   /* its size limit was changed by someone else, or the policy was edited */
    int64_t lowered_ms; /* when its size limit may last have dropped, or UNKNOWN */
    int32_t least_segment_bytes; /* the broker has refused less, and takes this; or 0 */
} TopicHistory;

/* One of the brokers' defaults that we wrote. */
typedef struct {
    char *value; /* until it is seen to have changed */
    Reverts reverts;
} DefaultWrite;

/* From here on, a time of 0 is unknown. */
typedef struct {
    bool has_epoch;       /* an extension takes it */
    int32_t looks;        /* in a row that found it as it is */
    int64_t steady_ms;    /* the first of those */
    int64_t committed_ms; /* it was committed after this */
    Kept kept;
} PositionHistory;

typedef struct {
    const Group *group;
    PositionHistory *positions;
    int64_t stopped_ms; /* it last had members after this */
    char *error;        /* why the last attempt to keep its positions failed */
    int64_t retry_ms;   /* there is no other before this */
} GroupHistory;

/* Records [first, end) that were deleted between two passes, ahead of where a reader stood at the
 * first of them. */
typedef struct {
    char *reader, *topic;
    int32_t partition;
    int64_t first, end;
    bool possible; /* the reader may have read them in between */
    int64_t time_ms;
} Overrun;

typedef struct {
    const Facts *facts;
    int64_t previous_ms; /* of the look that the rates are measured from, or UNKNOWN */
    int64_t generation;  /* of the policy */
    char *requested_at;  /* its last request for a pass */
    VEC(VolumeHistory) volumes;
    VEC(TopicHistory) topics;
    VEC(GroupHistory) groups;
    VEC(Overrun) overruns; /* of the last two sweeps */
    VEC(DefaultWrite) defaults;
    Reason defaults_reverted;

    ExtensionSupport support;
    Extensions absent;     /* the records of positions that the facts lack */
    Groups expired_groups; /* those of them that are still readers */
    Strings ledger_groups; /* that the state has a ledger for */
    char *restore_error;   /* in this pass */
} History;

/* Their members in a snapshot file, less those that snapshot/ reads and writes by hand. */
extern const Field HISTORY_FIELDS[], VOLUME_HISTORY_FIELDS[], TOPIC_HISTORY_FIELDS[],
    PARTITION_HISTORY_FIELDS[], GROUP_HISTORY_FIELDS[], POSITION_HISTORY_FIELDS[];

/* One that has learned nothing. */
History *history_new(const Facts *facts);
/* For made-up facts, after more was added to them. */
void history_grow(History *history);
void history_add_topic(History *history, const Topic *topic);
void history_free(History *history);

/* Each takes a part of the history's facts, and gives null for null. */
TopicHistory *history_of_topic(const History *history, const Topic *topic);
/* This one takes a topic of other facts, and gives null unless its name and its id are the same. */
TopicHistory *history_of_same_topic(const History *history, const Topic *topic);
PartitionHistory *history_of_partition(const TopicHistory *topic, int32_t index);
GroupHistory *history_of_group(const History *history, const Group *group);

/* The end of the log's records, which transaction markers may follow. */
int64_t records_end(const PartitionHistory *history);
/* Whether any record lies at or after the offset. */
bool has_records_from(const PartitionHistory *history, int64_t offset);
/* Of one of the partition's replicas that is incoming, in bytes a second; or UNKNOWN. */
double replica_copy_rate(const PartitionHistory *history, const Replica *replica);
void replica_set_copy_rate(PartitionHistory *history, const Replica *replica, double rate);

/* All that a plan is made from, besides the policy. It owns both. A zeroed one is empty. */
typedef struct {
    Facts *facts;
    History *history;
} Snapshot;
void snapshot_clear(Snapshot *snapshot);
