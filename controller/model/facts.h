/* What one pass saw of a cluster, in Kafka and in Kubernetes. observe/ makes the facts, and nothing
 * changes them afterwards. They own all that they point to, except `extensions`. */
#pragma once

#include "common/json_fields.h"
#include "controller/model/extensions.h"
#include "controller/model/keys.h"
#include "controller/model/offset_syncs.h"
#include "controller/model/reason.h"

constexpr int MOST_TOPICS = 500000;
constexpr int MOST_PARTITIONS = 2000000;
constexpr int MOST_GROUPS = 1000000;
/* For a size or a time that could not be read. */
constexpr int64_t UNKNOWN = -1;

static inline void json_put_known(json_t *object, const char *key, int64_t number) {
    if (number != UNKNOWN)
        json_object_set_new(object, key, json_integer(number));
}

/* One log directory of one broker. */
typedef struct {
    char *id;
    int32_t broker;
    char *log_dir, *claim, *note;                                /* each may be null */
    int64_t claim_bytes, total_bytes, usable_bytes, other_bytes; /* each may be UNKNOWN */
    char *doubt; /* why its claim cannot be its own, so that its capacity is unknown; or null */
    int64_t hidden_bytes; /* logs that belong to no known replica */
    bool offline;
    bool pooled; /* it stands for several disks, and which replica is on which is unknown */
} Volume;

typedef struct {
    size_t volume;
    int64_t bytes; /* or UNKNOWN */
    bool incoming; /* it is being copied: new, moving between directories, or catching up */
} Replica;

typedef struct {
    int32_t index;
    bool unreadable; /* its offsets are unknown */
    VEC(Replica) replicas;
    int64_t start, end;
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
    bool lagging; /* a broker showed its settings from before our last write, so these are ours */
    TopicTraits traits;
    Setting settings[KEY_COUNT];
    VEC(Partition) partitions;

    Original originals[WRITTEN_KEY_COUNT];
    int64_t sized_ms; /* when we first replaced its segment.bytes, or UNKNOWN */
    Reason block;     /* a pause or an owner rules out writes to it */
    /* The KafkaTopic that it is written through, or null: apiVersion, namespace, name, uid,
     * resourceVersion, and in `applied` our keys in it. Someone else sets the `pinned` ones. */
    json_t *kafka_topic;
    bool pinned[WRITTEN_KEY_COUNT];
    char *sized_by, *timed_by; /* the policy that owns that limit, if it is another */
} Topic;

typedef struct {
    size_t topic; /* its index in the facts */
    int32_t partition;
    int64_t offset;
    bool has_epoch;
} Position;
typedef VEC(Position) Positions; /* those of one topic are adjacent */

typedef struct {
    char *name, *type;
    int64_t members; /* UNKNOWN, 0, or at least 1 */
    Positions positions;
    Positions restarts; /* where a crash would take it back to, if that is before its position */
    char *error;        /* its positions could not be read */
    bool omitted;       /* because nobody asked for them */
    bool never_joined;  /* its commits come from outside, as with assign() */
    /* With `error`: the topics that it was last seen to commit on. If none, it could be any. */
    Strings known_topics;
} Group;
typedef VEC(Group) Groups;
/* A mirror is listed among the groups, with this type. Kafka has no offsets of it. */
#define MIRROR_TYPE "mirror"
static inline bool group_is_mirror(const Group *group) {
    return text_equal(group->type, MIRROR_TYPE);
}
/* The error of a group that was not asked about. */
#define GROUP_EXCLUDED "the policy excluded it when the snapshot was taken"

typedef enum : uint8_t { PROBE_UNREAD, PROBE_PRESENT, PROBE_GONE } Probe;

typedef struct {
    char *cluster_id;
    int64_t now_ms;
    bool thorough; /* sizes and timestamps are wanted that the policy does not need, too */
    json_t *broker_config;
    VEC(Volume) volumes;
    VEC(Topic) topics;             /* by name */
    Groups groups;                 /* by name, except in a snapshot file */
    VEC(OffsetSyncs) offset_syncs; /* for the next pass to read on from */
    char *broker_config_error;
    char *sizes_error;   /* why no broker tells its partitions' sizes */
    char *groups_error;  /* why the list of groups may be incomplete */
    char *storage_owner; /* the policy that owns the cluster's storage, if it is another */
    char *topics_error;  /* why the list of topics is known to be incomplete */
    json_t *defaults;    /* see plan/defaults/defaults.h; null if they were not read */
    char *defaults_error;
    Reason defaults_block;
    int64_t longest_offset_retention_ms; /* of any broker; `broker_config` has the shortest */
    /* From the state. The first is null without one, and is borrowed until the pass writes. */
    const Extensions *extensions;
    ExtensionSupport support;
    Probe probe; /* the position that was committed to test that support */
} Facts;

/* Their members in a snapshot file, less those that snapshot/ reads and writes by hand. */
extern const Field FACTS_FIELDS[], TOPIC_FIELDS[], GROUP_FIELDS[], VOLUME_FIELDS[];

Facts *facts_new(void);
void facts_free(Facts *facts);
DEFINE_AUTO(Facts, facts_free)
void groups_clear(Groups *groups);

/* Before a cluster's `things` are added. Too many is ERROR_UNSUPPORTED. */
[[nodiscard]] bool facts_check_count(size_t count, size_t limit, const char *things, Error *error);

/* Each adds an item with its defaults and unknowns. The next addition may move it. */
Volume *facts_add_volume(Facts *facts, const char *id, int32_t broker);
Topic *facts_add_topic(Facts *facts, const char *name);

/* Each gives null for what is not there. */
Topic *facts_topic(const Facts *facts, const char *name);
Volume *facts_volume(const Facts *facts, int32_t broker, const char *log_dir);
Group *facts_group(const Facts *facts, const char *name);
Partition *topic_partition(const Topic *topic, int32_t index);
Position *group_position(const Facts *facts, const Group *group, const Topic *topic,
                         int32_t partition);

/* By topic and partition. */
int compare_positions(const void *left, const void *right);
/* The largest replica, or UNKNOWN. */
int64_t partition_bytes(const Partition *partition);
/* Over all replicas, with a silent one as large as the largest; or UNKNOWN. */
int64_t topic_bytes(const Topic *topic);
/* The other policy that sets the key, or null. */
static inline const char *topic_key_owner(const Topic *topic, Key key) {
    return key_is_time(key) ? topic->timed_by : topic->sized_by;
}
