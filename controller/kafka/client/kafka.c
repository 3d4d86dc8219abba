#include "controller/kafka/client/kafka.h"

#include "controller/kafka/client/routes.h"

static Kafka *client_new(const KafkaSettings *settings, Token *shared) {
    Kafka *kafka = NEW(Kafka);
    kafka->settings = kafka_settings_copy(settings);
    pool_init(&kafka->pool, &kafka->settings, shared ?: &kafka->token);
    return kafka;
}

static void client_free(Kafka *kafka) {
    routes_clear(kafka);
    pool_clear(&kafka->pool);
    token_clear(&kafka->token);
    kafka_settings_clear(&kafka->settings);
    free(kafka);
}

Kafka *kafka_new(const KafkaSettings *settings, Error *error) {
    if (!kafka_settings_check(settings, error))
        return nullptr;
    Kafka *kafka = client_new(settings, nullptr);
    kafka->reader = client_new(settings, &kafka->token);
    return kafka;
}

void kafka_free(Kafka *kafka) {
    if (!kafka)
        return;
    client_free(kafka->reader);
    client_free(kafka);
}

const KafkaSettings *kafka_settings(const Kafka *kafka) {
    return &kafka->settings;
}

void kafka_set_write_hook(Kafka *kafka, KafkaWriteHook *hook, void *context) {
    kafka->gate.hook = hook;
    kafka->gate.context = context;
}

KafkaRequestCounts kafka_request_counts(const Kafka *kafka) {
    KafkaRequestCounts counts = kafka->gate.counts;
    counts.reads += kafka->reader->gate.counts.reads;
    return counts;
}
