/* The settings of topics. */
#include <inttypes.h>

#include "common/clock.h"
#include "common/number.h"
#include "controller/kafka/admin.h"
#include "controller/kafka/configs.h"

typedef struct {
    const char *const *keys;
    bool with_inherited;
} Question;

/* Brokers take these two in other units as well, and leave those out of a topic's synonyms. In the
 * order in which they count. */
static const struct {
    const char *topic_key, *broker_key;
    int64_t unit_ms;
} times[] = {
    {"retention.ms", "log.retention.ms", 1},
    {"retention.ms", "log.retention.minutes", MINUTE_MS},
    {"retention.ms", "log.retention.hours", HOUR_MS},
    {"segment.ms", "log.roll.ms", 1},
    {"segment.ms", "log.roll.hours", HOUR_MS},
};

/* A broker's value in the topic's unit. */
static char *inherit(const char *broker_key, const char *value) {
    int64_t number = 0;
    for (size_t i = 0; i < COUNT_OF(times); i++)
        if (text_equal(broker_key, times[i].broker_key) && times[i].unit_ms > 1 &&
            number_parse(value, &number))
            return text_format("%" PRId64,
                               number < 0 ? -1 : min64(number, INT32_MAX) * times[i].unit_ms);
    return text_copy(value);
}

static char *first_inherited(const rd_kafka_ConfigEntry_t *entry) {
    size_t count = 0;
    const rd_kafka_ConfigEntry_t **synonyms = rd_kafka_ConfigEntry_synonyms(entry, &count);
    for (size_t i = 0; i < count; i++)
        if (rd_kafka_ConfigEntry_source(synonyms[i]) != RD_KAFKA_CONFIG_SOURCE_DYNAMIC_TOPIC_CONFIG)
            return inherit(rd_kafka_ConfigEntry_name(synonyms[i]),
                           rd_kafka_ConfigEntry_value(synonyms[i]));
    return NULL;
}

static size_t fill_keys(rd_kafka_ConfigResource_t *resource, const Task *task,
                        const void *context) {
    (void)task;
    for (const char *const *key = ((const Question *)context)->keys; *key; key++)
        rd_kafka_ConfigResource_set_config(resource, *key, "");
    return 0;
}

static void take_configs(const rd_kafka_ConfigResource_t *resource, const Task *task,
                         const void *context) {
    const Question *question = context;
    size_t count = 0;
    const rd_kafka_ConfigEntry_t **entries = rd_kafka_ConfigResource_configs(resource, &count);
    for (size_t i = 0; i < count; i++) {
        const rd_kafka_ConfigEntry_t *entry = entries[i];
        KafkaConfig *config = kafka_configs_add(
            task->item, question->keys, rd_kafka_ConfigEntry_name(entry),
            rd_kafka_ConfigEntry_value(entry), rd_kafka_ConfigEntry_source(entry));
        if (!config)
            continue;
        config->read_only = rd_kafka_ConfigEntry_is_read_only(entry);
        if (question->with_inherited && config->source == KAFKA_SOURCE_TOPIC)
            config->inherited = first_inherited(entry);
    }
}

static char *inherit_time(const KafkaConfigs *broker, const char *topic_key) {
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        const KafkaConfig *config = kafka_config_find(broker, times[i].broker_key);
        if (config && text_equal(topic_key, times[i].topic_key))
            return inherit(config->key, config->value);
    }
    return NULL;
}

/* Stays unknown unless every broker answers, and they agree. */
static char *inherit_time_from_all(const KafkaBrokerConfigs *brokers, const char *topic_key) {
    AUTO_FREE char *agreed = NULL;
    vec_foreach (broker, brokers) {
        AUTO_FREE char *value = inherit_time(&broker->configs, topic_key);
        if (!value || (agreed && !text_equal(agreed, value)))
            return NULL;
        text_replace(&agreed, TAKE(value));
    }
    return TAKE(agreed);
}

static void fill_inherited_times(Kafka *kafka, KafkaTopicConfigs *topics, Deadline deadline) {
    const char *keys[COUNT_OF(times) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(times); i++)
        keys[i] = times[i].broker_key;
    SCOPED(kafka_broker_configs_clear) KafkaBrokerConfigs brokers = {0};
    vec_foreach (topic, topics)
        vec_foreach (config, &topic->configs) {
            if (config->source != KAFKA_SOURCE_TOPIC || config->inherited)
                continue;
            if (brokers.count == 0 && !kafka_broker_configs(kafka, keys, &brokers, deadline, NULL))
                return;
            config->inherited = inherit_time_from_all(&brokers, config->key);
        }
}

bool kafka_topic_configs(Kafka *kafka, KafkaTopicConfigs *topics, const char *const *keys,
                         bool with_inherited, Deadline deadline, Error *error) {
    static const AdminCall call = {RD_KAFKA_ADMIN_OP_DESCRIBECONFIGS, "DescribeConfigs", false,
                                   fill_keys, take_configs};
    Tasks tasks = {0};
    vec_foreach (topic, topics) {
        kafka_configs_clear(&topic->configs);
        tasks_add(&tasks, topic->topic, 0, &topic->configs, &topic->error);
    }
    if (!admin_run(kafka, &call, &tasks, &(Question){keys, with_inherited}, deadline, error))
        return false;
    if (with_inherited)
        fill_inherited_times(kafka, topics, deadline);
    return true;
}

void kafka_topic_configs_clear(KafkaTopicConfigs *topics) {
    vec_foreach (topic, topics) {
        kafka_configs_clear(&topic->configs);
        error_clear(&topic->error);
    }
    vec_clear(topics);
}

static size_t fill_edits(rd_kafka_ConfigResource_t *resource, const Task *task,
                         const void *context) {
    (void)context;
    const KafkaConfigEdits *edits = task->item;
    vec_foreach (edit, edits)
        rd_kafka_error_destroy(rd_kafka_ConfigResource_add_incremental_config(
            resource, edit->key,
            edit->value ? RD_KAFKA_ALTER_CONFIG_OP_TYPE_SET : RD_KAFKA_ALTER_CONFIG_OP_TYPE_DELETE,
            edit->value));
    return edits->count;
}

/* librdkafka would fail the whole batch for these. */
static bool check_edits(const KafkaConfigEdits *edits, Error *error) {
    SCOPED(map_clear) Map seen = {0};
    vec_foreach (edit, edits)
        if (!*edit->key || map_put(&seen, edit->key, &seen))
            return error_set(error, ERROR_INVALID, "key \"%s\" is empty, or given twice",
                             edit->key);
    return true;
}

bool kafka_alter_topics(Kafka *kafka, KafkaTopicChanges *changes, Deadline deadline, Error *error) {
    static const AdminCall call = {RD_KAFKA_ADMIN_OP_INCREMENTALALTERCONFIGS, "AlterConfigs", true,
                                   fill_edits, NULL};
    Tasks tasks = {0};
    vec_foreach (change, changes) {
        error_clear(&change->error);
        if (change->edits.count > 0 && check_edits(&change->edits, &change->error))
            tasks_add(&tasks, change->topic, 0, &change->edits, &change->error);
    }
    return admin_run(kafka, &call, &tasks, NULL, deadline, error);
}

void kafka_topic_changes_clear(KafkaTopicChanges *changes) {
    vec_foreach (change, changes) {
        vec_clear(&change->edits);
        error_clear(&change->error);
    }
    vec_clear(changes);
}
