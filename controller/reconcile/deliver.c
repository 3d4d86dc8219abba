#include "controller/reconcile/deliver.h"

#include <inttypes.h>

#include "common/number.h"
#include "controller/kafka/configs.h"
#include "controller/reconcile/kafka_topics.h"

/* A broker shows a write within milliseconds, and one that is busy within a second or two. */
#define FIRST_READ_BACK_MS 2
#define LONGEST_READ_BACK_PAUSE_MS 250
#define READ_BACK_MS (4 * SECOND_MS)

static void write_changes(Kafka *kafka, Deliveries *deliveries, Deadline deadline) {
    SCOPED(kafka_topic_changes_clear) KafkaTopicChanges requests = {0};
    SCOPED(strings_clear) Strings values = {0};
    vec_foreach (delivery, deliveries) {
        if (delivery->topic->topic->kafka_topic)
            continue;
        KafkaTopicChange *request = vec_push(&requests, {.topic = delivery->topic->topic->name});
        for (int key = 0; key < WRITTEN_KEY_COUNT; key++) {
            const Change *change = &delivery->topic->changes[key];
            if (!change->kind)
                continue;
            char *value =
                change->kind == CHANGE_SET ? text_format("%" PRId64, change->value) : NULL;
            vec_push(&values, value);
            vec_push(&request->edits, {key_name(key), value});
        }
    }
    /* If the call fails as a whole, each item carries the error too. */
    kafka_alter_topics(kafka, &requests, deadline, NULL);
    size_t next = 0;
    vec_foreach (delivery, deliveries) {
        const Error *error =
            delivery->topic->topic->kafka_topic ? NULL : &requests.items[next++].error;
        if (error && error->kind)
            (void)error_copy(&delivery->error, error);
    }
}

static bool shows_changes(const TopicPlan *topic, const KafkaTopicConfig *answer) {
    for (int key = 0; key < WRITTEN_KEY_COUNT; key++) {
        const Change *change = &topic->changes[key];
        const KafkaConfig *config =
            change->kind ? kafka_config_find(&answer->configs, key_name(key)) : NULL;
        int64_t value = 0;
        if (change->kind == CHANGE_SET &&
            !(config && number_parse(config->value, &value) && value == change->value))
            return false;
        if (change->kind == CHANGE_UNSET && config && config->source == KAFKA_SOURCE_TOPIC)
            return false;
    }
    return !answer->error.kind;
}

static bool is_awaited(const Delivery *delivery) {
    return !delivery->confirmed && !delivery->error.kind;
}

/* Reads the first `most` of the awaited topics, from the last back. True if all of them show. */
static bool read_back(Kafka *kafka, Deliveries *deliveries, size_t most, Deadline deadline) {
    SCOPED(kafka_topic_configs_clear) KafkaTopicConfigs answers = {0};
    VEC(Delivery *) asked = {0};
    bool changed[WRITTEN_KEY_COUNT] = {0};
    for (size_t i = deliveries->count; i-- > 0 && asked.count < most;) {
        Delivery *delivery = &deliveries->items[i];
        if (!is_awaited(delivery))
            continue;
        vec_push(&asked, delivery);
        vec_push(&answers, {.topic = delivery->topic->topic->name});
        for (int key = 0; key < WRITTEN_KEY_COUNT; key++)
            changed[key] |= delivery->topic->changes[key].kind != CHANGE_NONE;
    }
    const char *keys[WRITTEN_KEY_COUNT + 1] = {0};
    for (int key = 0, count = 0; key < WRITTEN_KEY_COUNT; key++)
        if (changed[key])
            keys[count++] = key_name(key);
    kafka_topic_configs(kafka, &answers, keys, deadline, NULL);
    bool all = true;
    for (size_t i = 0; i < asked.count; i++) {
        asked.items[i]->confirmed = shows_changes(asked.items[i]->topic, &answers.items[i]);
        all &= asked.items[i]->confirmed;
    }
    vec_clear(&asked);
    return all;
}

static bool pause_before_reading(Deadline patience, int *misses) {
    return deadline_sleep(patience,
                          backoff_ms(++*misses, FIRST_READ_BACK_MS, LONGEST_READ_BACK_PAUSE_MS));
}

void deliver_changes(Kafka *kafka, K8sClient *k8s, Deliveries *deliveries, Deadline deadline) {
    write_changes(kafka, deliveries, deadline);
    vec_foreach (delivery, deliveries) {
        const TopicPlan *topic = delivery->topic;
        if (topic->topic->kafka_topic && kafka_topic_is_stale(topic))
            kafka_topic_write(k8s, topic, deadline, &delivery->error);
        delivery->confirmed = !topic_plan_sets(topic);
    }
    Deadline patience = deadline_within(deadline, READ_BACK_MS);
    /* Brokers apply writes in order, so the last topic says when it is worth reading them all. */
    int misses = 0;
    while (!read_back(kafka, deliveries, 1, deadline) ||
           !read_back(kafka, deliveries, SIZE_MAX, deadline)) {
        if (!pause_before_reading(patience, &misses)) {
            read_back(kafka, deliveries, SIZE_MAX, deadline);
            return;
        }
    }
}

void deliveries_clear(Deliveries *deliveries) {
    vec_foreach (delivery, deliveries)
        error_clear(&delivery->error);
    vec_clear(deliveries);
}

static bool shows_default(Kafka *kafka, const DefaultPlan *item, Deadline deadline) {
    SCOPED(kafka_broker_configs_clear) KafkaBrokerConfigs brokers = {0};
    const char *const keys[] = {item->key, NULL};
    bool all = kafka_broker_configs(kafka, keys, &brokers, deadline, NULL);
    vec_foreach (broker, &brokers) {
        const KafkaConfig *config = kafka_config_find(&broker->configs, item->key);
        all &= item->kind == CHANGE_SET ? config && text_equal(config->value, item->value)
                                        : !config || config->source != KAFKA_SOURCE_CLUSTER;
    }
    return all;
}

bool deliver_default(Kafka *kafka, const DefaultPlan *item, Deadline deadline, Error *error) {
    KafkaConfigEdit edit = {item->key, item->kind == CHANGE_SET ? item->value : NULL};
    if (!kafka_alter_cluster(kafka, &(KafkaConfigEdits){&edit, 1, 1}, deadline, error))
        return false;
    Deadline patience = deadline_within(deadline, READ_BACK_MS);
    for (int misses = 0; !shows_default(kafka, item, deadline);)
        if (!pause_before_reading(patience, &misses))
            return error_set(error, ERROR_TIMEOUT, "not every broker shows the change yet");
    return true;
}
