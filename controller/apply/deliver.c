#include "controller/apply/deliver.h"

#include "common/number.h"
#include "controller/apply/kafka_topics.h"
#include "controller/kafka/client/configs.h"

/* A broker shows a write within milliseconds, and one that is busy within a second or two. */
constexpr int FIRST_READ_BACK_MS = 2;
constexpr int LONGEST_READ_BACK_PAUSE_MS = 250;
constexpr int64_t READ_BACK_MS = 4 * SECOND_MS;

static bool shows_changes(const Delivery *delivery, const KafkaTopicConfig *answer) {
    for (int key = 0; key < WRITTEN_KEY_COUNT; key++) {
        if (delivery->refused[key])
            continue;
        const Change *change = &delivery->topic->changes[key];
        const KafkaConfig *config =
            change->kind ? kafka_config_find(&answer->configs, key_name(key)) : nullptr;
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
    return !delivery->confirmed && !delivery_failed(delivery);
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
    (void)kafka_topic_configs(kafka, &answers, keys, deadline, nullptr);
    bool all = true;
    for (size_t i = 0; i < asked.count; i++) {
        asked.items[i]->confirmed = shows_changes(asked.items[i], &answers.items[i]);
        all &= asked.items[i]->confirmed;
    }
    vec_clear(&asked);
    return all;
}

static bool pause_before_reading(Deadline patience, int *misses) {
    return deadline_sleep(patience,
                          backoff_ms(++*misses, FIRST_READ_BACK_MS, LONGEST_READ_BACK_PAUSE_MS));
}

static void write_kafka_topic(K8sClient *k8s, Delivery *delivery, const TopicPlan *accepted,
                              Deadline deadline) {
    AUTO_ERROR(error);
    if (!kafka_topic_is_stale(accepted) || kafka_topic_write(k8s, accepted, deadline, &error))
        return;
    memset(delivery->refused, 0, sizeof(delivery->refused));
    (void)error_copy(&delivery->error, &error);
}

void deliver_changes(Kafka *kafka, K8sClient *k8s, Deliveries *deliveries, Deadline deadline) {
    alter_topics(kafka, deliveries, deadline);
    vec_foreach (delivery, deliveries) {
        TopicPlan accepted = *delivery->topic;
        delivery_drop_refused(delivery, &accepted);
        if (accepted.topic->kafka_topic)
            write_kafka_topic(k8s, delivery, &accepted, deadline);
        delivery->confirmed = !topic_plan_sets(&accepted);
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
    const char *const keys[] = {item->key, nullptr};
    bool all = kafka_broker_configs(kafka, keys, &brokers, deadline, nullptr);
    vec_foreach (broker, &brokers) {
        const KafkaConfig *config = kafka_config_find(&broker->configs, item->key);
        all &= item->kind == CHANGE_SET ? config && text_equal(config->value, item->value)
                                        : !config || config->source != KAFKA_SOURCE_CLUSTER;
    }
    return all;
}

bool deliver_default(Kafka *kafka, const DefaultPlan *item, Deadline deadline, Error *error) {
    KafkaConfigEdit edit = {item->key, item->kind == CHANGE_SET ? item->value : nullptr};
    if (!kafka_alter_cluster(kafka, &(KafkaConfigEdits){&edit, 1, 1}, deadline, error))
        return false;
    Deadline patience = deadline_within(deadline, READ_BACK_MS);
    for (int misses = 0; !shows_default(kafka, item, deadline);)
        if (!pause_before_reading(patience, &misses))
            return error_set(error, ERROR_TIMEOUT, "not every broker shows the change yet");
    return true;
}
