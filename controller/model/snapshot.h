/* All that the planner knows about a cluster, including what is remembered from earlier passes. A
 * snapshot owns all that it points to. docs/snapshot.md describes its JSON form. */
#pragma once

#include "common/json.h"
#include "common/text.h"
#include "controller/model/keys.h"
#include "controller/model/offsets_watch.h"
#include "controller/model/reason.h"

constexpr int SNAPSHOT_VERSION = 1;
/* Far above any real size, offset or time, and low enough that sums of a few cannot overflow. */
constexpr int64_t SNAPSHOT_LARGEST_NUMBER = INT64_C(1) << 60;
constexpr int SNAPSHOT_LIMIT_TOPICS = 500000;
constexpr int SNAPSHOT_LIMIT_PARTITIONS = 2000000;
constexpr int SNAPSHOT_LIMIT_GROUPS = 1000000;
constexpr int SNAPSHOT_LIMIT_VOLUMES = 100000;
/* For a size or a time that could not be read. */
constexpr int64_t UNKNOWN = -1;

static inline void json_put_known(json_t *object, const char *key, int64_t number) {
    if (number != UNKNOWN)
        json_object_set_new(object, key, json_integer(number));
}

/* Segments that were deleted, and leave the disk at that time. */
typedef struct {
    int64_t until_ms, bytes;
} Lingering;

/* One log directory of one broker. */
typedef struct {
    char *id;
    int32_t broker;
    char *log_dir, *claim, *note;                                /* each may be null */
    int64_t claim_bytes, total_bytes, usable_bytes, other_bytes; /* each may be UNKNOWN */
    char *doubt; /* why its claim cannot be its own, so that its capacity is unknown; or null */
    int64_t hidden_bytes;    /* logs that belong to no replica in the snapshot */
    int64_t lingering_bytes; /* deleted segments that outlast a sweep; not among `other_bytes` */
    int64_t alarm_backlog_bytes; /* the backlog that was last found to be filling it; or 0 */
    bool offline;
    bool pooled; /* it stands for several disks, and which replica is on which is unknown */

    /* The observer's notes: the least of the other files in this window of time and in the last. */
    struct {
        int64_t window_ms, least_bytes, last_least_bytes;
        int64_t alarm_bytes, alarm_ms; /* by the last plan, and since when */
        VEC(Lingering) lingering;
    } notes;
} Volume;

typedef struct {
    size_t volume;
    int64_t bytes; /* or UNKNOWN */
    bool incoming; /* it is being copied: new, moving between directories, or catching up */
    float copy_bytes_per_second; /* of one that is incoming; or UNKNOWN */
} Replica;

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

typedef struct {
    int32_t index;
    bool unreadable; /* its offsets are unknown */
    VEC(Replica) replicas;
    int64_t start, end, previous_end;
    int64_t markers_from; /* only transaction markers lie from here to the end; or UNKNOWN */
    int64_t oldest_ms, trimmed_ms; /* each may be UNKNOWN */
    VEC(Stamp) timeline;
    VEC(Stamp) samples; /* the timestamp of the batch at each of a few offsets, or UNKNOWN */
    double bytes_per_second;

    /* Learned by watching. Each is 0 or UNKNOWN until then. */
    double record_bytes;               /* the size of recent records */
    double lag_growth;                 /* the part of new records that goes unread, from 0 to 1 */
    int64_t watched_bytes, watched_ms; /* written, over up to twice the log's life */
    int64_t grown_bytes; /* by how much the log grew in that time; negative if it shrank */
    double steady_bytes_per_second; /* the least of the last few measurements */
    double smooth_bytes_per_second; /* their average over two sweeps */
    VEC(Stretch) stretches;         /* in order; see byte_map.h */
    int64_t trimmed_bytes;          /* below `start`, and still on the disk */
    Mark marks[2];                  /* the older first */
    int64_t old_segment_bytes;      /* segments from before segment.bytes was lowered */

    /* The observer's notes to itself, which the JSON form leaves out. */
    struct {
        bool oldest_asked, tail_asked, tail_failed, stamps_failed;
        int64_t sample_failed_ms; /* or 0 */
        int64_t old_segments_end, unsampled_bytes, slowest;
        float samples[2]; /* the last two rates, or UNKNOWN */
        Stretch trim;     /* trimmed since a sweep last bore that out, and the bytes that went */
    } notes;
} Partition;

/* A key as it was before our first write. */
typedef struct {
    bool saved;
    Setting setting;
    bool lent; /* another policy keeps it, and it is not ours to put back */
} Original;

typedef struct {
    char *name, *id;
    char *error; /* its settings could not be read */
    bool internal;
    TopicTraits traits;
    Setting settings[KEY_COUNT];
    Original originals[WRITTEN_KEY_COUNT];
    VEC(Partition) partitions;

    Reason block; /* why writes to it are ruled out from outside the planner */
    /* The KafkaTopic that it is written through, or null: apiVersion, namespace, name, uid,
     * resourceVersion, and in `applied` our keys in it. Someone else sets the `pinned` ones. */
    json_t *kafka_topic;
    bool pinned[WRITTEN_KEY_COUNT];
    char *sized_by;     /* the policy that owns its size limit, if it is another */
    char *timed_by;     /* the policy that owns its time limit, if it is another */
    bool write_failed;  /* the last write did not reach the broker */
    bool trim_denied;   /* the broker has refused DeleteRecords */
    bool read_denied;   /* it has refused to show whether a tail is only transaction markers */
    bool unmeasured;    /* it is new to us and has records, so its traffic is unknown */
    bool size_edited;   /* its size limit was changed by someone else, or the policy was edited */
    int64_t lowered_ms; /* when its size limit may last have dropped, or UNKNOWN */
    int64_t sized_ms;   /* when we first replaced its segment.bytes, or UNKNOWN */
} Topic;

typedef struct {
    size_t topic; /* its index in the snapshot */
    int32_t partition;
    int64_t offset;
} Position;

typedef struct {
    char *name, *type;
    int64_t members;         /* UNKNOWN, 0, or at least 1 */
    VEC(Position) positions; /* those of one topic are adjacent */
    char *error;             /* its positions could not be read */
    bool omitted;            /* because nobody asked for them */
    /* With `error`: the topics that it was last seen to commit on. If none, it could be any. */
    Strings known_topics;
    GroupWatch watch;
} Group;

/* Records [first, end) that were deleted between two passes, ahead of where a reader stood at the
 * first of them. */
typedef struct {
    char *reader, *topic;
    int32_t partition;
    int64_t first, end;
    bool possible; /* the reader may have read them in between */
    int64_t time_ms;
} Overrun;
/* The error of a group that was not asked about. */
#define GROUP_EXCLUDED "the policy excluded it when the snapshot was taken"
/* The reader that a rule's minRetention stands for. */
#define MIN_RETENTION_READER "minRetention"

typedef struct {
    char *cluster_id;
    int64_t now_ms, previous_ms;
    bool thorough; /* it is to have sizes and timestamps that its policy does not need, too */
    json_t *broker_config;
    VEC(Volume) volumes;
    VEC(Topic) topics; /* by name */
    VEC(Group) groups;
    VEC(Group) expired_groups; /* positions that Kafka has dropped, and a ledger is to put back */
    VEC(Overrun) overruns;     /* of the last two sweeps */
    char *broker_config_error;
    char *sizes_error;   /* why no broker tells its partitions' sizes */
    char *groups_error;  /* why the list of groups may be incomplete */
    char *storage_owner; /* the policy that owns the cluster's storage, if it is another */
    char *topics_error;  /* why the list of topics is known to be incomplete */
    json_t *defaults;    /* see defaults.h; null if they were not read */
    char *defaults_error;
    Reason defaults_block;
    OffsetFacts offsets;
} Snapshot;

Snapshot *snapshot_new(void);
void snapshot_free(Snapshot *snapshot);
DEFINE_AUTO(Snapshot, snapshot_free)

/* Before a cluster's `things` are added. Too many is ERROR_UNSUPPORTED. */
[[nodiscard]] bool snapshot_check_count(size_t count, size_t limit, const char *things,
                                        Error *error);

/* Each adds an item with its defaults and unknowns. The next addition may move it. */
Volume *snapshot_add_volume(Snapshot *snapshot, const char *id, int32_t broker);
Topic *snapshot_add_topic(Snapshot *snapshot, const char *name);
Partition *topic_add_partition(Topic *topic, int32_t index);

Topic *snapshot_topic(const Snapshot *snapshot, const char *name);
Partition *topic_partition(const Topic *topic, int32_t index);
/* The end of its records, which transaction markers may follow. */
int64_t records_end(const Partition *partition);
/* The largest replica, or UNKNOWN. */
int64_t partition_bytes(const Partition *partition);
/* Over all replicas, with a silent one as large as the largest; or UNKNOWN. */
int64_t topic_bytes(const Topic *topic);
/* Whether any record lies at or after the offset. */
bool has_records_from(const Partition *partition, int64_t offset);
