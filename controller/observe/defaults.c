#include "controller/observe/defaults.h"

#include "common/number.h"
#include "controller/kafka/client/configs.h"
#include "controller/plan/defaults/defaults.h"

/* Where brokers differ, the lowest number counts, since that is the one that deletes most. */
static void merge(json_t *found, const char *field, const char *value) {
    const json_t *known = json_at(found, field);
    int64_t number = 0;
    if (value && (!known || (number_parse(value, &number) &&
                             limit_is_below(number, json_integer_or(known, 0)))))
        json_object_set_new(found, field, json_text(value));
}

static void add_broker(json_t *defaults, const KafkaConfig *config) {
    json_t *found = json_ensure_object(defaults, config->key);
    merge(found, "value", config->value);
    merge(found, "fallback", config->inherited);
    if (config->read_only)
        json_object_set_new(found, "readOnly", json_true());
    if (config->source == KAFKA_SOURCE_BROKER)
        json_object_set_new(found, "shadowed", json_true());
}

static json_t *read_defaults(const Observer *observer, Error *error) {
    SCOPED(kafka_configs_clear) KafkaConfigs cluster = {0};
    SCOPED(kafka_broker_configs_clear) KafkaBrokerConfigs brokers = {0};
    if (!kafka_cluster_configs(observer->kafka, DEFAULT_KEYS, &cluster, observer->deadline,
                               error) ||
        !kafka_broker_configs(observer->kafka, DEFAULT_KEYS, &brokers, observer->deadline, error))
        return nullptr;
    AUTO_JSON *defaults = json_object();
    vec_foreach (broker, &brokers) {
        if (broker->error.kind) {
            error_store(error, broker->error.kind, "broker %d: %s", broker->broker,
                        broker->error.message);
            return nullptr;
        }
        vec_foreach (config, &broker->configs)
            add_broker(defaults, config);
    }
    /* It has no value while only log.retention.hours or .minutes is set. */
    json_ensure_object(defaults, "log.retention.ms");
    vec_foreach (config, &cluster)
        merge(json_ensure_object(defaults, config->key), "cluster", config->value);
    return TAKE(defaults);
}

void defaults_observe(const Observer *observer, Facts *facts) {
    AUTO_ERROR(error);
    facts->defaults = read_defaults(observer, &error);
    if (!facts->defaults)
        facts->defaults_error = text_copy(error.message);
}
