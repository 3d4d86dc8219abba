#include "controller/apply/settings.h"

#include "common/number.h"
#include "controller/apply/alter_configs.h"
#include "controller/kafka/client/configs.h"

constexpr int FIRST_READ_BACK_MS = 2;
constexpr int LONGEST_READ_BACK_PAUSE_MS = 250;

static bool shows_changes(const Result *result, const KafkaTopicConfig *answer) {
    for (int key = 0; key < WRITTEN_KEY_COUNT; key++) {
        if (result->refused[key])
            continue;
        const Change *change = &result->action->topic->changes[key];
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

/* Reads the first `most` of the awaited topics, from the last back. True if all of them show. */
static bool read_back(Kafka *kafka, Results *results, size_t most, Deadline deadline) {
    SCOPED(kafka_topic_configs_clear) KafkaTopicConfigs answers = {0};
    VEC(Result *) asked = {0};
    bool changed[WRITTEN_KEY_COUNT] = {0};
    for (size_t i = results->count; i-- > 0 && asked.count < most;) {
        Result *result = &results->items[i];
        if (result->state != RESULT_TAKEN)
            continue;
        vec_push(&asked, result);
        vec_push(&answers, {.topic = result->action->topic->topic->name});
        for (int key = 0; key < WRITTEN_KEY_COUNT; key++)
            changed[key] |= result->action->topic->changes[key].kind != CHANGE_NONE;
    }
    const char *keys[WRITTEN_KEY_COUNT + 1] = {0};
    for (int key = 0, count = 0; key < WRITTEN_KEY_COUNT; key++)
        if (changed[key])
            keys[count++] = key_name(key);
    (void)kafka_topic_configs(kafka, &answers, keys, deadline, nullptr);
    bool all = true;
    for (size_t i = 0; i < asked.count; i++) {
        if (shows_changes(asked.items[i], &answers.items[i]))
            asked.items[i]->state = RESULT_DONE;
        else
            all = false;
    }
    vec_clear(&asked);
    return all;
}

bool read_back_pause(Deadline patience, int *misses) {
    return deadline_sleep(patience,
                          backoff_ms(++*misses, FIRST_READ_BACK_MS, LONGEST_READ_BACK_PAUSE_MS));
}

void settings_read_back(Kafka *kafka, Results *results, Deadline deadline) {
    Deadline patience = deadline_within(deadline, READ_BACK_MS);
    /* Brokers apply writes in order, so the last topic says when it is worth reading them all. */
    int misses = 0;
    while (!read_back(kafka, results, 1, deadline) ||
           !read_back(kafka, results, SIZE_MAX, deadline)) {
        if (!read_back_pause(patience, &misses)) {
            read_back(kafka, results, SIZE_MAX, deadline);
            return;
        }
    }
}

void apply_settings(const Applier *applier, Results *results) {
    alter_configs(applier->servers.kafka, results, applier->servers.deadline);
    settings_read_back(applier->servers.kafka, results, applier->servers.deadline);
}
