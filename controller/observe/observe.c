#include "controller/observe/observe.h"

#include <stdatomic.h>

#include "common/thread.h"
#include "controller/kafka/client/partitions.h"
#include "controller/observe/disks.h"
#include "controller/observe/history.h"
#include "controller/observe/readers/groups.h"
#include "controller/observe/settings.h"
#include "controller/state/extensions.h"

constexpr int MOST_HIDDEN_TOPICS_ASKED = 100;

static bool check_counts(const KafkaMetadata *metadata, Error *error) {
    size_t partitions = 0;
    vec_foreach (topic, &metadata->topics)
        partitions += topic->partitions.count;
    return snapshot_check_count(metadata->topics.count, SNAPSHOT_LIMIT_TOPICS, "topics", error) &&
           snapshot_check_count(partitions, SNAPSHOT_LIMIT_PARTITIONS, "partitions", error);
}

static void add_topics(Snapshot *snapshot, const KafkaMetadata *metadata) {
    vec_reserve(&snapshot->topics, metadata->topics.count);
    vec_foreach (listed, &metadata->topics) {
        Topic *topic = snapshot_add_topic(snapshot, listed->name);
        topic->id = text_copy(listed->id);
        topic->internal = listed->internal;
        topic->error = text_copy(listed->error.message);
        vec_reserve(&topic->partitions, listed->partitions.count);
        vec_foreach (partition, &listed->partitions)
            topic_add_partition(topic, partition->index)->unreadable =
                partition->leader == KAFKA_NO_BROKER;
    }
}

static bool add_offsets(const Observer *observer, Snapshot *snapshot, int64_t which, Error *error) {
    SCOPED(kafka_offset_queries_clear) KafkaOffsetQueries queries = {0};
    vec_foreach (topic, &snapshot->topics)
        vec_foreach (partition, &topic->partitions)
            if (!partition->unreadable)
                vec_push(&queries,
                         {.topic = topic->name, .partition = partition->index, .at_ms = which});
    if (!kafka_list_offsets(observer->kafka, &queries, observer->deadline, error))
        return false;
    size_t next = 0;
    vec_foreach (topic, &snapshot->topics) {
        vec_foreach (partition, &topic->partitions) {
            if (partition->unreadable)
                continue;
            const KafkaOffsetQuery *answer = &queries.items[next++];
            partition->unreadable = answer->error.kind || answer->offset < partition->start;
            if (which == KAFKA_EARLIEST)
                partition->start = answer->offset;
            partition->end = answer->offset;
            if (partition->unreadable)
                partition->start = partition->end = 0;
        }
    }
    return true;
}

/* Metadata silently omits a topic that we may not describe, but log directories list it. One that
 * was only just created or deleted is not refused when asked for by name. */
static bool find_hidden_topics(const Observer *observer, Snapshot *snapshot,
                               const KafkaLogDirs *log_dirs, Error *error) {
    SCOPED(strings_clear) Strings unlisted = {0};
    vec_foreach (broker, log_dirs)
        vec_foreach (dir, &broker->dirs)
            vec_foreach (topic, &dir->topics)
                if (unlisted.count < MOST_HIDDEN_TOPICS_ASKED &&
                    !snapshot_topic(snapshot, topic->name) &&
                    !strings_contain(&unlisted, topic->name))
                    strings_add(&unlisted, topic->name);
    SCOPED(kafka_metadata_clear) KafkaMetadata metadata = {0};
    if (unlisted.count &&
        !kafka_metadata(observer->kafka, &unlisted, &metadata, observer->deadline, error))
        return false;
    vec_foreach (topic, &metadata.topics)
        if (topic->error.kind == ERROR_DENIED && !snapshot->topics_error)
            snapshot->topics_error = text_format(
                "the disks hold topics that are hidden from us: %s", topic->error.message);
    return true;
}

/* What the steps of one look at the cluster share. They run in pairs, and the two of a pair write
 * to different fields. */
typedef struct {
    const Observer *observer;
    const Snapshot *last;
    Snapshot *snapshot;
    Claims claims;
    KafkaMetadata metadata;
    Flag *listing_ended; /* the next two may be read once it is raised */
    atomic_bool has_groups;
    KafkaGroupList groups;
    KafkaCoordinatorCheck roll;
    KafkaLogDirs log_dirs;
} Look;

static void look_clear(Look *look) {
    snapshot_free(look->snapshot);
    claims_clear(&look->claims);
    kafka_metadata_clear(&look->metadata);
    flag_free(look->listing_ended);
    kafka_group_list_clear(&look->groups);
    kafka_coordinator_check_clear(&look->roll);
    kafka_log_dirs_clear(&look->log_dirs);
}

static bool needs_disks(const Look *look) {
    const Policy *policy = look->observer->policy;
    return policy->storage.managed || policy->broker_defaults || look->snapshot->thorough;
}

static bool read_claims(void *context, Error *error) {
    Look *look = context;
    const Observer *observer = look->observer;
    return claims_list(observer->policy, observer->k8s, observer->ns, observer->deadline,
                       &look->claims, error);
}

static bool read_metadata(void *context, Error *error) {
    Look *look = context;
    return kafka_metadata(look->observer->kafka, nullptr, &look->metadata, look->observer->deadline,
                          error) &&
           check_counts(&look->metadata, error);
}

static bool read_groups_and_settings(void *context, Error *error) {
    Look *look = context;
    const Observer *observer = look->observer;
    kafka_coordinator_check_start(observer->kafka, &look->metadata, &look->roll,
                                  observer->deadline);
    look->has_groups =
        kafka_list_groups(observer->kafka, &look->groups, observer->deadline, error) &&
        snapshot_check_count(look->groups.groups.count, SNAPSHOT_LIMIT_GROUPS, "groups", error);
    flag_raise(look->listing_ended);
    if (!look->has_groups)
        return false;
    kafka_coordinator_check_finish(observer->kafka, &look->roll, observer->deadline);
    return settings_add(observer, look->snapshot, error);
}

/* In this order, start <= commit <= end holds while consumers run and Kafka deletes, and a log's
 * size covers its end. */
static bool read_logs(void *context, Error *error) {
    Look *look = context;
    const Observer *observer = look->observer;
    Snapshot *snapshot = look->snapshot;
    if (!add_offsets(observer, snapshot, KAFKA_EARLIEST, error))
        return false;
    deadline_wait(deadline_never(nullptr), look->listing_ended);
    if (!look->has_groups)
        return true; /* the other half has the error */
    if (!groups_add(snapshot, look->last, observer->policy, observer->kafka, &look->groups,
                    observer->deadline, error) ||
        !add_offsets(observer, snapshot, KAFKA_LATEST, error))
        return false;
    snapshot->now_ms = clock_wall_ms();
    return !needs_disks(look) ||
           kafka_log_dirs(observer->kafka, &look->log_dirs, observer->deadline, error);
}

static Snapshot *look_at_cluster(const Observer *observer, Snapshot *last, bool thorough,
                                 Error *error) {
    const Policy *policy = observer->policy;
    SCOPED(look_clear) Look look = {observer, .snapshot = snapshot_new()};
    look.listing_ended = flag_new();
    Snapshot *snapshot = look.snapshot;
    snapshot->thorough = thorough;
    if (!thread_run_both(read_metadata, read_claims, &look, error))
        return nullptr;
    if (last && !text_equal(last->cluster_id, look.metadata.cluster_id))
        last = nullptr;
    look.last = last;
    snapshot->cluster_id = text_copy(look.metadata.cluster_id);
    add_topics(snapshot, &look.metadata);
    if (!thread_run_both(read_logs, read_groups_and_settings, &look, error))
        return nullptr;
    snapshot->groups_error = groups_why_incomplete(&look.metadata, &look.groups, &look.roll);
    if (needs_disks(&look)) {
        claims_find_brokers(&look.claims, &look.metadata, observer->ns);
        disks_add(snapshot, &(DiskSources){&policy->storage, &look.claims, &look.metadata,
                                           &look.log_dirs, last});
        if (!find_hidden_topics(observer, snapshot, &look.log_dirs, error))
            return nullptr;
    }
    extensions_carry(last, snapshot);
    history_carry(policy, last, snapshot);
    return TAKE(look.snapshot);
}

Snapshot *observe_cluster(const Observer *observer, Snapshot *last, Error *error) {
    return look_at_cluster(observer, last, false, error);
}

Snapshot *observe_cluster_thoroughly(const Observer *observer, Snapshot *last, Error *error) {
    return look_at_cluster(observer, last, true, error);
}
