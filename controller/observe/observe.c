#include "controller/observe/observe.h"

#include <stdatomic.h>

#include "common/thread.h"
#include "controller/kafka/client/partitions.h"
#include "controller/observe/disks.h"
#include "controller/observe/readers/groups.h"
#include "controller/observe/readers/mirrors.h"
#include "controller/observe/settings.h"
#include "controller/plan/history/writes.h"

constexpr int MOST_HIDDEN_TOPICS_ASKED = 100;

static bool check_counts(const KafkaMetadata *metadata, Error *error) {
    size_t partitions = 0;
    vec_foreach (topic, &metadata->topics)
        partitions += topic->partitions.count;
    return facts_check_count(metadata->topics.count, MOST_TOPICS, "topics", error) &&
           facts_check_count(partitions, MOST_PARTITIONS, "partitions", error);
}

static void add_topics(Facts *facts, const KafkaMetadata *metadata) {
    vec_reserve(&facts->topics, metadata->topics.count);
    vec_foreach (listed, &metadata->topics) {
        Topic *topic = facts_add_topic(facts, listed->name);
        topic->id = text_copy(listed->id);
        topic->internal = listed->internal;
        topic->error = text_copy(listed->error.message);
        vec_reserve(&topic->partitions, listed->partitions.count);
        vec_foreach (partition, &listed->partitions)
            vec_push(&topic->partitions,
                     {partition->index, .unreadable = partition->leader == KAFKA_NO_BROKER});
    }
}

static bool add_offsets(const Observer *observer, Facts *facts, int64_t which, Error *error) {
    SCOPED(kafka_offset_queries_clear) KafkaOffsetQueries queries = {0};
    vec_foreach (topic, &facts->topics)
        vec_foreach (partition, &topic->partitions)
            if (!partition->unreadable)
                vec_push(&queries,
                         {.topic = topic->name, .partition = partition->index, .at_ms = which});
    if (!kafka_list_offsets(observer->kafka, &queries, observer->deadline, error))
        return false;
    size_t next = 0;
    vec_foreach (topic, &facts->topics) {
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
static bool find_hidden_topics(const Observer *observer, Facts *facts, const KafkaLogDirs *log_dirs,
                               Error *error) {
    SCOPED(strings_clear) Strings unlisted = {0};
    vec_foreach (broker, log_dirs)
        vec_foreach (dir, &broker->dirs)
            vec_foreach (topic, &dir->topics)
                if (unlisted.count < MOST_HIDDEN_TOPICS_ASKED && !facts_topic(facts, topic->name) &&
                    !strings_contain(&unlisted, topic->name))
                    strings_add(&unlisted, topic->name);
    SCOPED(kafka_metadata_clear) KafkaMetadata metadata = {0};
    if (unlisted.count &&
        !kafka_metadata(observer->kafka, &unlisted, &metadata, observer->deadline, error))
        return false;
    vec_foreach (topic, &metadata.topics)
        if (topic->error.kind == ERROR_DENIED && !facts->topics_error)
            facts->topics_error = text_format("the disks hold topics that are hidden from us: %s",
                                              topic->error.message);
    return true;
}

/* What the steps of one look at the cluster share. They run in pairs, and the two of a pair write
 * to different fields. */
typedef struct {
    const Observer *observer;
    const Facts *last;
    Facts *facts;
    Claims claims;
    bool has_metadata;
    KafkaMetadata metadata;
    Flag *listing_ended; /* the next two may be read once it is raised */
    atomic_bool has_groups;
    KafkaGroupList groups;
    KafkaCoordinatorCheck check;
    KafkaLogDirs log_dirs;
} Look;

static void look_clear(Look *look) {
    facts_free(look->facts);
    claims_clear(&look->claims);
    kafka_metadata_clear(&look->metadata);
    flag_free(look->listing_ended);
    kafka_group_list_clear(&look->groups);
    kafka_coordinator_check_clear(&look->check);
    kafka_log_dirs_clear(&look->log_dirs);
}

static bool needs_disks(const Look *look) {
    const Policy *policy = look->observer->policy;
    return policy->storage.managed || policy->broker_defaults || look->facts->thorough;
}

static bool read_claims(void *context, Error *error) {
    Look *look = context;
    const Observer *observer = look->observer;
    return claims_list(observer->policy, observer->k8s, observer->ns, observer->deadline,
                       &look->claims, error);
}

static bool read_metadata(void *context, Error *error) {
    Look *look = context;
    const Observer *observer = look->observer;
    look->has_metadata =
        kafka_metadata(observer->kafka, nullptr, &look->metadata, observer->deadline, error) &&
        check_counts(&look->metadata, error);
    return look->has_metadata;
}

static bool read_groups_and_settings(void *context, Error *error) {
    Look *look = context;
    const Observer *observer = look->observer;
    kafka_coordinator_check_start(observer->kafka, &look->metadata, &look->check,
                                  observer->deadline);
    look->has_groups =
        kafka_list_groups(observer->kafka, &look->groups, observer->deadline, error) &&
        facts_check_count(look->groups.groups.count, MOST_GROUPS, "groups", error);
    flag_raise(look->listing_ended);
    if (!look->has_groups)
        return false;
    kafka_coordinator_check_finish(observer->kafka, &look->check, observer->deadline);
    return settings_add(observer, look->facts, error);
}

/* In this order, start <= commit <= end holds while consumers run and Kafka deletes, and a log's
 * size covers its end. */
static bool read_logs(void *context, Error *error) {
    Look *look = context;
    const Observer *observer = look->observer;
    Facts *facts = look->facts;
    if (!add_offsets(observer, facts, KAFKA_EARLIEST, error))
        return false;
    deadline_wait(deadline_never(nullptr), look->listing_ended);
    if (!look->has_groups)
        return true; /* the other half has the error */
    if (!groups_add(facts, look->last, observer->policy, observer->kafka, &look->groups,
                    observer->deadline, error) ||
        !mirrors_read(observer, look->last, facts, error) ||
        !add_offsets(observer, facts, KAFKA_LATEST, error))
        return false;
    facts->now_ms = clock_wall_ms();
    mirrors_add(observer->policy, facts);
    return !needs_disks(look) ||
           kafka_log_dirs(observer->kafka, &look->log_dirs, observer->deadline, error);
}

static bool read_the_rest(Look *look, Error *error) {
    const Observer *observer = look->observer;
    Facts *facts = look->facts;
    add_topics(facts, &look->metadata);
    if (!thread_run_both(read_logs, read_groups_and_settings, look, error))
        return false;
    facts->groups_error = groups_why_incomplete(&look->metadata, &look->groups, &look->check);
    if (!needs_disks(look))
        return true;
    claims_find_brokers(&look->claims, &look->metadata, observer->ns);
    disks_add(facts, &(DiskSources){&observer->policy->storage, &look->claims, &look->metadata,
                                    &look->log_dirs, look->last});
    return find_hidden_topics(observer, facts, &look->log_dirs, error);
}

ReasonCode observe_failure(const Error *error) {
    if (error->kind == ERROR_INVALID)
        return REASON_INVALID_SPEC;
    if (error->kind == ERROR_UNSUPPORTED)
        return REASON_UNSUPPORTED;
    return error->kind == ERROR_DENIED ? REASON_ACCESS_DENIED : REASON_UNREACHABLE;
}

Facts *observe_cluster(const Observer *observer, const History *last, ReasonCode *failure,
                       Error *error) {
    SCOPED(look_clear) Look look = {observer, .facts = facts_new(), .listing_ended = flag_new()};
    look.facts->thorough = observer->thorough;
    bool has_claims = thread_run_both(read_metadata, read_claims, &look, error);
    look.facts->cluster_id = text_copy(look.metadata.cluster_id);
    if (last && text_equal(last->facts->cluster_id, look.facts->cluster_id))
        look.last = last->facts;
    if (has_claims && read_the_rest(&look, error)) {
        writes_mend_lag(look.last ? last : nullptr, look.facts);
        return TAKE(look.facts);
    }
    *failure = !has_claims && look.has_metadata && error->kind != ERROR_INVALID
                   ? REASON_CLAIMS_UNREADABLE
                   : observe_failure(error);
    return nullptr;
}
