/* Writes the brokers' cluster-wide defaults, and waits a little for every broker to show each. */
#include "controller/apply/settings.h"
#include "controller/kafka/client/configs.h"

static bool shows_default(Kafka *kafka, const DefaultPlan *item, Deadline deadline) {
    SCOPED(kafka_broker_configs_clear) KafkaBrokerConfigs brokers = {0};
    const char *const keys[] = {item->key, nullptr};
    bool all = kafka_broker_configs(kafka, keys, &brokers, deadline, nullptr);
    vec_foreach (broker, &brokers) {
        const KafkaConfig *config = kafka_config_find(&broker->configs, item->key);
        all &= item->kind == CHANGE_SET ? config && text_equal(config->value, item->value)
                                        : !config || config->source != KAFKA_SOURCE_CLUSTER;
    }
    return all;
}

static bool write_default(Kafka *kafka, const DefaultPlan *item, Deadline deadline, Error *error) {
    KafkaConfigEdit edit = {item->key, item->kind == CHANGE_SET ? item->value : nullptr};
    if (!kafka_alter_cluster(kafka, &(KafkaConfigEdits){&edit, 1, 1}, deadline, error))
        return false;
    Deadline patience = deadline_within(deadline, READ_BACK_MS);
    for (int misses = 0; !shows_default(kafka, item, deadline);)
        if (!read_back_pause(patience, &misses))
            return error_set(error, ERROR_TIMEOUT, "not every broker shows the change yet");
    return true;
}

void apply_broker_defaults(const Applier *applier, Results *results) {
    vec_foreach (result, results)
        result->state = write_default(applier->servers.kafka, result->action->broker_default,
                                      applier->servers.deadline, &result->error)
                            ? RESULT_DONE
                            : RESULT_FAILED;
}
