#include "controller/observe/observe.h"

#include "common/number.h"
#include "common/thread.h"
#include "controller/kafka/configs.h"
#include "controller/kafka/partitions.h"
#include "controller/observe/disks.h"
#include "controller/observe/extensions.h"
#include "controller/observe/groups.h"
#include "controller/observe/memory.h"

#define MOST_HIDDEN_TOPICS_ASKED 100

static const char *const BROKER_KEYS[] = {"log.retention.check.interval.ms",
                                          "log.segment.delete.delay.ms",
                                          "offsets.retention.minutes",
                                          "offsets.retention.check.interval.ms",
                                          "log.retention.ms",
                                          "log.retention.minutes",
                                          "log.retention.hours",
                                          "log.retention.bytes",
                                          "log.local.retention.bytes",
                                          "log.roll.ms",
                                          "log.roll.hours",
                                          "log.segment.bytes",
                                          NULL};

/* Where brokers differ, the value that is least in our favour counts: the longest wait for a
 * deletion, and otherwise the lowest limit. */
static void merge_broker_config(json_t *merged, const KafkaConfig *config) {
    const json_t *known = json_at(merged, config->key);
    int64_t number = 0;
    if (known && number_parse(config->value, &number)) {
        int64_t before = json_integer_or(known, 0);
        bool is_wait = text_ends_with(config->key, ".interval.ms") || config->key == BROKER_KEYS[1];
        if (is_wait ? number <= before : !limit_is_below(number, before))
            return;
    }
    json_object_set_new(merged, config->key, json_text(config->value));
}

/* By Key. A topic's inherited limit is what one broker says, but another may keep more of it. */
typedef struct {
    int64_t values[KEY_COUNT];
} HighestDefaults;
static const Key LIMIT_KEYS[] = {KEY_RETENTION_MS, KEY_RETENTION_BYTES};

static void note_highest(HighestDefaults *highest, const KafkaConfigs *configs) {
    AUTO_JSON *own = json_object();
    vec_foreach (config, configs)
        merge_broker_config(own, config);
    for (size_t i = 0; i < COUNT_OF(LIMIT_KEYS); i++) {
        int64_t *known = &highest->values[LIMIT_KEYS[i]];
        int64_t value = 0;
        if (snapshot_inherited(&(Snapshot){.broker_config = own}, LIMIT_KEYS[i], &value) &&
            limit_is_below(*known, value))
            *known = max64(value, UNLIMITED);
    }
}

static void inherit_highest(Topic *topic, const HighestDefaults *highest) {
    for (size_t i = 0; i < COUNT_OF(LIMIT_KEYS); i++) {
        Setting *setting = &topic->settings[LIMIT_KEYS[i]];
        if (!setting->overridden && limit_is_below(setting->value, highest->values[LIMIT_KEYS[i]]))
            setting->value = highest->values[LIMIT_KEYS[i]];
    }
}

static bool add_broker_config(const Observer *observer, Snapshot *snapshot,
                              HighestDefaults *highest, Error *error) {
    SCOPED(kafka_broker_configs_clear) KafkaBrokerConfigs brokers = {0};
    if (!kafka_broker_configs(observer->kafka, BROKER_KEYS, &brokers, observer->deadline, error))
        return false;
    vec_foreach (broker, &brokers) {
        vec_foreach (config, &broker->configs)
            merge_broker_config(snapshot->broker_config, config);
        note_highest(highest, &broker->configs);
        const KafkaConfig *kept = kafka_config_find(&broker->configs, "offsets.retention.minutes");
        int64_t minutes = 0;
        if (kept && number_parse(kept->value, &minutes) && minutes > 0)
            snapshot->offsets.longest_retention_ms = max64(snapshot->offsets.longest_retention_ms,
                                                           min64(minutes, INT32_MAX) * MINUTE_MS);
    }
    if (!json_object_size(snapshot->broker_config) && brokers.count)
        snapshot->broker_config_error = text_copy(brokers.items[0].error.message);
    return true;
}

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

static void take_config(Topic *topic, const KafkaTopicConfig *answer) {
    const char *failure = answer->error.message;
    /* A default in place of a setting that we were not told would be a guess about deleting. */
    if (!failure && (!kafka_config_find(&answer->configs, key_name(KEY_RETENTION_MS)) ||
                     !kafka_config_find(&answer->configs, key_name(KEY_RETENTION_BYTES)) ||
                     !kafka_config_find(&answer->configs, "cleanup.policy")))
        failure = "the broker does not show its retention settings";
    vec_foreach (config, &answer->configs)
        if (!topic_set_config(topic, config->key, config->value,
                              config->source == KAFKA_SOURCE_TOPIC))
            failure = "one of its retention settings is not a number";
    if (failure && !topic->error)
        topic->error = text_copy(failure);
}

static bool add_topic_configs(const Observer *observer, Snapshot *snapshot, Error *error) {
    SCOPED(kafka_topic_configs_clear) KafkaTopicConfigs answers = {0};
    vec_foreach (topic, &snapshot->topics)
        vec_push(&answers, {.topic = topic->name});
    if (!kafka_topic_configs(observer->kafka, &answers, snapshot_topic_keys(), observer->deadline,
                             error))
        return false;
    for (size_t i = 0; i < answers.count; i++)
        take_config(&snapshot->topics.items[i], &answers.items[i]);
    return true;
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
    KafkaLogDirs log_dirs;
} Look;

static void look_clear(Look *look) {
    snapshot_free(look->snapshot);
    claims_clear(&look->claims);
    kafka_metadata_clear(&look->metadata);
    kafka_log_dirs_clear(&look->log_dirs);
}

static bool needs_disks(const Policy *policy) {
    return policy->storage.managed || policy->broker_defaults;
}

static bool read_claims(void *context, Error *error) {
    Look *look = context;
    const Observer *observer = look->observer;
    return claims_list(observer->policy, observer->k8s, observer->ns, observer->deadline,
                       &look->claims, error);
}

static bool read_metadata(void *context, Error *error) {
    Look *look = context;
    return kafka_metadata(look->observer->kafka, NULL, &look->metadata, look->observer->deadline,
                          error) &&
           check_counts(&look->metadata, error);
}

static bool read_settings(void *context, Error *error) {
    Look *look = context;
    HighestDefaults highest = {0};
    if (!add_broker_config(look->observer, look->snapshot, &highest, error) ||
        !add_topic_configs(look->observer, look->snapshot, error))
        return false;
    vec_foreach (topic, &look->snapshot->topics)
        inherit_highest(topic, &highest);
    return true;
}

/* In this order, start <= commit <= end holds while consumers run and Kafka deletes, and a log's
 * size covers its end. */
static bool read_logs(void *context, Error *error) {
    Look *look = context;
    const Observer *observer = look->observer;
    Snapshot *snapshot = look->snapshot;
    if (!add_offsets(observer, snapshot, KAFKA_EARLIEST, error) ||
        !groups_add(snapshot, look->last, observer->policy, observer->kafka, &look->metadata,
                    observer->deadline, error) ||
        !add_offsets(observer, snapshot, KAFKA_LATEST, error))
        return false;
    snapshot->now_ms = clock_wall_ms();
    return !needs_disks(observer->policy) ||
           kafka_log_dirs(observer->kafka, &look->log_dirs, observer->deadline, error);
}

Snapshot *observe_cluster(const Observer *observer, Snapshot *last, Error *error) {
    const Policy *policy = observer->policy;
    SCOPED(look_clear) Look look = {observer, .snapshot = snapshot_new()};
    Snapshot *snapshot = look.snapshot;
    if (!thread_run_both(read_metadata, read_claims, &look, error))
        return NULL;
    if (last && !text_equal(last->cluster_id, look.metadata.cluster_id))
        last = NULL;
    look.last = last;
    snapshot->cluster_id = text_copy(look.metadata.cluster_id);
    add_topics(snapshot, &look.metadata);
    if (!thread_run_both(read_logs, read_settings, &look, error))
        return NULL;
    if (needs_disks(policy)) {
        disks_add(snapshot, &(DiskSources){&policy->storage, &look.claims, &look.metadata,
                                           &look.log_dirs, last});
        if (!find_hidden_topics(observer, snapshot, &look.log_dirs, error))
            return NULL;
    }
    extensions_carry(last, snapshot);
    memory_carry(last, snapshot, policy->interval_ms);
    return TAKE(look.snapshot);
}
