#include "controller/kafka/client/records.h"

#include <librdkafka/rdkafka.h>
#include <string.h>

#include "common/background.h"
#include "common/clock.h"
#include "common/number.h"
#include "controller/kafka/client/client.h"
#include "controller/kafka/settings/properties.h"

/* librdkafka cannot wait for a Flag, so a cancelled read ends after this long. */
constexpr int POLL_MS = 50;

/* The others are about another client's work, or are a token's source, which we ask ourselves. */
static bool concerns_connection(const char *name) {
    return text_starts_with(name, "ssl.") || text_starts_with(name, "enable.ssl.") ||
           (text_starts_with(name, "sasl.") && !text_starts_with(name, "sasl.oauthbearer.")) ||
           text_equal(name, "security.protocol") || text_equal(name, "broker.address.family");
}

static rd_kafka_t *open_handle(const KafkaSettings *settings, Error *error) {
    SCOPED(strings_clear) Strings servers = properties_bootstrap(settings);
    AUTO_FREE char *bootstrap = strings_join(&servers, ",");
    SCOPED(kafka_settings_clear) KafkaSettings all = {};
    const char *const own[][2] = {
        {"bootstrap.servers", bootstrap},       {"client.id", properties_client_id(settings)},
        {"enable.partition.eof", "true"},       {"fetch.wait.max.ms", "10"},
        {"queued.max.messages.kbytes", "4096"}, {"fetch.queue.backoff.ms", "10"},
        {"enable.metrics.push", "false"},       {"log_level", "0"}};
    for (size_t i = 0; i < COUNT_OF(own); i++)
        kafka_settings_set(&all, own[i][0], own[i][1]);
    vec_foreach (property, settings)
        if (concerns_connection(property->name))
            kafka_settings_set(&all, property->name, property->value);
    char reason[512] = "";
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set_events(conf, RD_KAFKA_EVENT_ERROR);
    vec_foreach (property, &all)
        if (!*reason)
            rd_kafka_conf_set(conf, property->name, property->value, reason, sizeof(reason));
    rd_kafka_t *handle =
        *reason ? nullptr : rd_kafka_new(RD_KAFKA_CONSUMER, conf, reason, sizeof(reason));
    if (!handle) {
        rd_kafka_conf_destroy(conf);
        error_store(error, ERROR_INVALID, "%s", reason);
    }
    return handle;
}

static bool give_token(Kafka *kafka, rd_kafka_t *handle, Deadline deadline, Error *error) {
    AUTO_FREE char *token = nullptr;
    if (!token_get(&kafka->token, &kafka->settings, deadline, &token, error))
        return false;
    SCOPED(strings_clear)
    Strings pairs = property_list(&kafka->settings, "sasl.oauthbearer.extensions");
    AUTO_FREE const char **extensions = NEW_ARRAY(const char *, 2 * pairs.count);
    for (size_t i = 0; i < pairs.count; i++) {
        char *value = pairs.items[i];
        extensions[2 * i] = strsep(&value, "=");
        extensions[2 * i + 1] = value;
    }
    char reason[512];
    return !token ||
           !rd_kafka_oauthbearer_set_token(handle, token, clock_wall_ms() + HOUR_MS, "token",
                                           extensions, 2 * pairs.count, reason, sizeof(reason)) ||
           error_set(error, ERROR_INVALID, "%s", reason);
}

static bool is_open(const KafkaScan *scan) {
    return scan->next < scan->end && !scan->error.kind;
}

static void take_message(KafkaScan *scan, const rd_kafka_message_t *message) {
    if (message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF)
        scan->end = scan->next = max64(scan->next, message->offset);
    else if (message->err == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED)
        code_describe(CODE_TOPIC_DENIED, "Read", scan->topic, nullptr, &scan->error);
    else if (message->err)
        error_store(&scan->error, ERROR_FAILED, "%s", rd_kafka_message_errstr(message));
    else
        scan->next = message->offset + 1;
}

/* Says why, if the brokers fall silent or the time is up. */
static void consume(rd_kafka_queue_t *queue, KafkaScans *scans, KafkaRecordListener *take,
                    void *context, int64_t patience_ms, Deadline deadline, Error *error) {
    size_t open = 0;
    vec_foreach (scan, scans)
        open += is_open(scan);
    Deadline silence = deadline_within(deadline, patience_ms);
    while (open && deadline_check(silence, error)) {
        rd_kafka_message_t *message = rd_kafka_consume_queue(queue, POLL_MS);
        if (!message)
            continue;
        silence = deadline_within(deadline, patience_ms);
        vec_foreach (scan, scans) {
            if (!is_open(scan) || !message->rkt || scan->partition != message->partition ||
                !text_equal(scan->topic, rd_kafka_topic_name(message->rkt)))
                continue;
            if (!message->err && message->offset < scan->end)
                take(context, (size_t)(scan - scans->items),
                     &(KafkaRecord){message->key, message->payload, message->key_len, message->len,
                                    rd_kafka_message_timestamp(message, nullptr)});
            if (message->err || message->offset < scan->end)
                take_message(scan, message);
            else
                scan->next = scan->end;
            open -= !is_open(scan);
        }
        rd_kafka_message_destroy(message);
    }
}

/* A refused login or certificate tells more than the silence that follows it. */
static void explain_silence(rd_kafka_t *handle, Error *error) {
    rd_kafka_queue_t *events = rd_kafka_queue_get_main(handle);
    rd_kafka_event_t *event = rd_kafka_queue_poll(events, 0);
    if (rd_kafka_event_type(event) == RD_KAFKA_EVENT_ERROR)
        error_store(error, ERROR_FAILED, "%s", rd_kafka_event_error_string(event));
    rd_kafka_event_destroy(event);
    rd_kafka_queue_destroy(events);
}

/* This waits for a name lookup that is still under way. */
static void close_handle(void *handle) {
    rd_kafka_destroy(handle);
}

static void read_all(Kafka *kafka, KafkaScans *scans, KafkaRecordListener *take, void *context,
                     Deadline deadline, Error *error) {
    rd_kafka_t *handle = open_handle(&kafka->settings, error);
    if (!handle)
        return;
    rd_kafka_queue_t *queue = rd_kafka_queue_new(handle);
    AUTO_FREE rd_kafka_topic_t **topics = NEW_ARRAY(rd_kafka_topic_t *, scans->count);
    for (size_t i = 0; i < scans->count; i++) {
        const KafkaScan *scan = &scans->items[i];
        rd_kafka_topic_conf_t *conf = is_open(scan) ? rd_kafka_topic_conf_new() : nullptr;
        if (!conf)
            continue;
        rd_kafka_topic_conf_set(conf, "auto.offset.reset", "earliest", nullptr, 0);
        rd_kafka_topic_conf_set(conf, "auto.commit.enable", "false", nullptr, 0);
        topics[i] = memory_check(rd_kafka_topic_new(handle, scan->topic, conf));
        rd_kafka_consume_start_queue(topics[i], scan->partition, scan->next, queue);
    }
    if (give_token(kafka, handle, deadline, error))
        consume(queue, scans, take, context, properties_answer_timeout_ms(&kafka->settings),
                deadline, error);
    if (error->kind == ERROR_TIMEOUT)
        explain_silence(handle, error);
    for (size_t i = 0; i < scans->count; i++) {
        if (!topics[i])
            continue;
        rd_kafka_consume_stop(topics[i], scans->items[i].partition);
        rd_kafka_topic_destroy(topics[i]);
    }
    rd_kafka_queue_destroy(queue);
    background_finish(close_handle, handle);
}

void kafka_read_records(Kafka *kafka, KafkaScans *scans, KafkaRecordListener *take, void *context,
                        Deadline deadline) {
    AUTO_ERROR(failure);
    bool any = false;
    vec_foreach (scan, scans)
        any |= is_open(scan);
    if (any)
        read_all(kafka, scans, take, context, deadline, &failure);
    vec_foreach (scan, scans)
        if (is_open(scan))
            error_copy(&scan->error, &failure);
}

void kafka_scans_clear(KafkaScans *scans) {
    vec_foreach (scan, scans)
        error_clear(&scan->error);
    vec_clear(scans);
}
