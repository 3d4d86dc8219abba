#include "controller/observe/settings.h"

#include "common/number.h"
#include "controller/kafka/client/configs.h"

static const char *const BROKER_KEYS[] = {"log.retention.check.interval.ms",
                                          "log.segment.delete.delay.ms",
                                          "offsets.retention.minutes",
                                          "offsets.retention.check.interval.ms",
                                          "log.retention.ms",
                                          "log.retention.minutes",
                                          "log.retention.hours",
                                          "log.retention.bytes",
                                          "log.local.retention.bytes",
                                          "log.local.retention.ms",
                                          "log.remote.copy.lag.bytes",
                                          "log.remote.copy.lag.ms",
                                          "confluent.tier.local.hotset.bytes",
                                          "replica.fetch.max.bytes",
                                          "log.roll.ms",
                                          "log.roll.hours",
                                          "log.segment.bytes",
                                          nullptr};

static bool highest_is_worst(const char *key) {
    return text_ends_with(key, ".interval.ms") || text_equal(key, "log.segment.delete.delay.ms") ||
           text_equal(key, "replica.fetch.max.bytes");
}

/* Where brokers differ, the value that is least in our favour counts: the longest wait for a
 * deletion, the largest fetch, and otherwise the lowest limit. */
static void merge_broker_config(json_t *merged, const KafkaConfig *config) {
    const json_t *known = json_at(merged, config->key);
    int64_t number = 0;
    if (known && number_parse(config->value, &number)) {
        int64_t before = json_integer_or(known, 0);
        if (highest_is_worst(config->key) ? number <= before : !limit_is_below(number, before))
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
        if (facts_inherited(&(Facts){.broker_config = own}, LIMIT_KEYS[i], &value) &&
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

static bool add_broker_config(const Observer *observer, Facts *facts, HighestDefaults *highest,
                              Error *error) {
    SCOPED(kafka_broker_configs_clear) KafkaBrokerConfigs brokers = {0};
    if (!kafka_broker_configs(observer->kafka, BROKER_KEYS, &brokers, observer->deadline, error))
        return false;
    vec_foreach (broker, &brokers) {
        vec_foreach (config, &broker->configs)
            merge_broker_config(facts->broker_config, config);
        note_highest(highest, &broker->configs);
        const KafkaConfig *kept = kafka_config_find(&broker->configs, "offsets.retention.minutes");
        int64_t minutes = 0;
        if (kept && number_parse(kept->value, &minutes) && minutes > 0)
            facts->longest_offset_retention_ms =
                max64(facts->longest_offset_retention_ms, min64(minutes, INT32_MAX) * MINUTE_MS);
    }
    if (!json_object_size(facts->broker_config) && brokers.count)
        facts->broker_config_error = text_copy(brokers.items[0].error.message);
    return true;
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

static bool add_topic_configs(const Observer *observer, Facts *facts, Error *error) {
    SCOPED(kafka_topic_configs_clear) KafkaTopicConfigs answers = {0};
    vec_foreach (topic, &facts->topics)
        vec_push(&answers, {.topic = topic->name});
    if (!kafka_topic_configs(observer->kafka, &answers, topic_config_keys(), observer->deadline,
                             error))
        return false;
    for (size_t i = 0; i < answers.count; i++)
        take_config(&facts->topics.items[i], &answers.items[i]);
    return true;
}

bool settings_add(const Observer *observer, Facts *facts, Error *error) {
    HighestDefaults highest = {0};
    if (!add_broker_config(observer, facts, &highest, error) ||
        !add_topic_configs(observer, facts, error))
        return false;
    vec_foreach (topic, &facts->topics)
        inherit_highest(topic, &highest);
    return true;
}
