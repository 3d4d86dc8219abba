#include "controller/kafka/client/configs.h"

#include "controller/kafka/client/routes.h"

/* Kafka fails a whole request that changes more keys than this. */
constexpr int MOST_KEYS_PER_REQUEST = 10000;

void kafka_configs_clear(KafkaConfigs *configs) {
    vec_foreach (config, configs) {
        free(config->value);
        free(config->inherited);
    }
    vec_clear(configs);
}

bool kafka_topic_configs(Kafka *kafka, KafkaTopicConfigs *topics, const char *const *keys,
                         Deadline deadline, Error *error) {
    Tasks tasks = {0};
    vec_reserve(&tasks, topics->count);
    vec_foreach (topic, topics) {
        kafka_configs_clear(&topic->configs);
        tasks_add(&tasks, topic->topic, 0, &topic->configs, &topic->error);
    }
    bool ok = client_run(kafka->reader, &route_any, &request_describe_topic_configs, &tasks, keys,
                         deadline, error);
    vec_foreach (topic, topics)
        if (topic->error.kind)
            kafka_configs_clear(&topic->configs);
    return ok;
}

void kafka_topic_configs_clear(KafkaTopicConfigs *topics) {
    vec_foreach (topic, topics) {
        kafka_configs_clear(&topic->configs);
        error_clear(&topic->error);
    }
    vec_clear(topics);
}

static bool send_changes(Kafka *kafka, Request request, KafkaTopicChanges *changes,
                         Deadline deadline, Error *error) {
    Tasks tasks = {0};
    size_t most_keys = 1;
    vec_foreach (change, changes) {
        error_clear(&change->error);
        if (change->edits.count > 0)
            tasks_add(&tasks, change->topic, 0, &change->edits, &change->error);
        most_keys = change->edits.count > most_keys ? change->edits.count : most_keys;
    }
    /* Each request waits for a commit of the metadata log, so they are as large as Kafka allows. */
    request.batch_limit = MOST_KEYS_PER_REQUEST / most_keys ?: 1;
    return client_run(kafka, &route_any, &request, &tasks, nullptr, deadline, error);
}

bool kafka_alter_topics(Kafka *kafka, KafkaTopicChanges *changes, Deadline deadline, Error *error) {
    return send_changes(kafka, request_alter_configs, changes, deadline, error);
}

bool kafka_validate_topics(Kafka *kafka, KafkaTopicChanges *changes, Deadline deadline,
                           Error *error) {
    Request request = request_alter_configs;
    request.writes = false;
    return send_changes(kafka, request, changes, deadline, error);
}

void kafka_topic_changes_clear(KafkaTopicChanges *changes) {
    vec_foreach (change, changes) {
        vec_clear(&change->edits);
        error_clear(&change->error);
    }
    vec_clear(changes);
}

bool kafka_broker_configs(Kafka *kafka, const char *const *keys, KafkaBrokerConfigs *brokers,
                          Deadline deadline, Error *error) {
    if (!routes_refresh_live(kafka->reader, deadline, error))
        return false;
    vec_foreach (id, &kafka->reader->live)
        vec_push(brokers, (KafkaBrokerConfig){.broker = *id});
    SCOPED(strings_clear) Strings names = {0};
    Tasks tasks = {0};
    vec_foreach (broker, brokers)
        tasks_add(&tasks, *vec_push(&names, text_format("%d", broker->broker)), broker->broker,
                  &broker->configs, &broker->error);
    bool ok = client_run(kafka->reader, &route_broker, &request_describe_configs, &tasks, keys,
                         deadline, error);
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
    if (!client_ask(kafka->reader, &request_describe_configs, &answer, keys, deadline, error)) {
        kafka_configs_clear(&answer);
        return false;
    }
    *configs = answer;
    return true;
}

bool kafka_alter_cluster(Kafka *kafka, const KafkaConfigEdits *edits, Deadline deadline,
                         Error *error) {
    return edits->count == 0 ||
           client_ask(kafka, &request_alter_configs, (void *)edits, nullptr, deadline, error);
}
