/* Lists of settings, and those of brokers. topic_configs.c has the rest of configs.h. */
#include "controller/kafka/client.h"
#include "controller/kafka/configs.h"

const KafkaConfig *kafka_config_find(const KafkaConfigs *configs, const char *key) {
    vec_foreach (config, configs)
        if (text_equal(config->key, key))
            return config;
    return NULL;
}

KafkaConfig *kafka_configs_add(KafkaConfigs *configs, const char *const *keys, const char *key,
                               const char *value, int source) {
    while (*keys && !text_equal(*keys, key))
        keys++;
    if (!*keys || !value || kafka_config_find(configs, key))
        return NULL;
    bool known = source >= KAFKA_SOURCE_TOPIC && source <= KAFKA_SOURCE_DEFAULT;
    return vec_push(
        configs, (KafkaConfig){.key = *keys,
                               .value = text_copy(value),
                               .source = known ? (KafkaConfigSource)source : KAFKA_SOURCE_UNKNOWN});
}

void kafka_configs_clear(KafkaConfigs *configs) {
    vec_foreach (config, configs) {
        free(config->value);
        free(config->inherited);
    }
    vec_clear(configs);
}

bool kafka_broker_configs(Kafka *kafka, const char *const *keys, KafkaBrokerConfigs *brokers,
                          Deadline deadline, Error *error) {
    SCOPED(kafka_metadata_clear) KafkaMetadata metadata = {0};
    if (!kafka_metadata(kafka, &(Strings){0}, &metadata, deadline, error))
        return false;
    vec_foreach (broker, &metadata.brokers)
        vec_push(brokers, (KafkaBrokerConfig){.broker = broker->id});
    SCOPED(strings_clear) Strings names = {0};
    Tasks tasks = {0};
    vec_foreach (broker, brokers)
        tasks_add(&tasks, *vec_push(&names, text_format("%d", broker->broker)), broker->broker,
                  &broker->configs, &broker->error);
    bool ok =
        client_run(kafka, &route_broker, &request_describe_configs, &tasks, keys, deadline, error);
    vec_foreach (broker, brokers)
        if (broker->error.kind)
            kafka_configs_clear(&broker->configs);
    return ok;
}

void kafka_broker_configs_clear(KafkaBrokerConfigs *brokers) {
    vec_foreach (broker, brokers) {
        kafka_configs_clear(&broker->configs);
        error_clear(&broker->error);
    }
    vec_clear(brokers);
}

bool kafka_cluster_configs(Kafka *kafka, const char *const *keys, KafkaConfigs *configs,
                           Deadline deadline, Error *error) {
    KafkaConfigs answer = {0};
    if (!client_ask(kafka, &request_describe_configs, &answer, keys, deadline, error)) {
        kafka_configs_clear(&answer);
        return false;
    }
    *configs = answer;
    return true;
}

bool kafka_alter_cluster(Kafka *kafka, const KafkaConfigEdits *edits, Deadline deadline,
                         Error *error) {
    return edits->count == 0 ||
           client_ask(kafka, &request_alter_configs, (void *)edits, NULL, deadline, error);
}
