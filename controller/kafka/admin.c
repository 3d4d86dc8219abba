#include "controller/kafka/admin.h"

#include "common/clock.h"
#include "common/log.h"
#include "common/number.h"
#include "controller/kafka/properties.h"

/* librdkafka matches a batch's answers in quadratic time. */
#define BATCH_TOPICS 250
/* Kafka fails a whole request that changes more than 10,000 keys. */
#define BATCH_KEYS 5000
#define WINDOW 4
/* Its queue cannot wait for our cancel flag too. */
#define POLL_SLICE_MS 50

/* It talks to one broker, which our own connection has reached first. That gives quick and exact
 * errors, where librdkafka would retry until its timeout. */
struct Admin {
    rd_kafka_t *handle;
    rd_kafka_queue_t *queue;
    char *address;
    int32_t broker;
};

void admin_free(Admin *admin) {
    if (!admin)
        return;
    rd_kafka_queue_destroy(admin->queue);
    rd_kafka_destroy(admin->handle);
    free(admin->address);
    free(admin);
}

static void forward_log(const rd_kafka_t *handle, int level, const char *facility,
                        const char *line) {
    (void)handle, (void)level;
    log_debug("librdkafka", LOG_TEXT("facility", facility), LOG_TEXT("line", line));
}

static bool set_properties(rd_kafka_conf_t *conf, const KafkaSettings *settings, const Node *node,
                           Error *error) {
    SCOPED(kafka_settings_clear) KafkaSettings all = kafka_settings_copy(settings);
    kafka_settings_set(&all, "bootstrap.servers", node->address);
    kafka_settings_set(&all, "client.id", properties_client_id(settings));
    kafka_settings_set(&all, "allow.auto.create.topics", "false");
    kafka_settings_set(&all, "socket.nagle.disable", "true");
    kafka_settings_set(&all, "topic.metadata.refresh.interval.ms", "-1");
    /* Only from 2.4, which would otherwise keep a second connection for its own metrics. */
    rd_kafka_conf_set(conf, "enable.metrics.push", "false", NULL, 0);
    vec_foreach (property, &all) {
        /* We fetch the token, and hand it over. */
        if (text_starts_with(property->name, "sasl.oauthbearer.") ||
            text_starts_with(property->name, "https."))
            continue;
        if (rd_kafka_conf_set(conf, property->name, property->value, NULL, 0) != RD_KAFKA_CONF_OK)
            return error_set(error, ERROR_INVALID, "librdkafka refuses %s", property->name);
    }
    return true;
}

static Admin *admin_new(const KafkaSettings *settings, const Node *node, Error *error) {
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set_log_cb(conf, forward_log);
    rd_kafka_conf_set_events(conf, RD_KAFKA_EVENT_ERROR);
    char reason[512];
    rd_kafka_t *handle = NULL;
    if (set_properties(conf, settings, node, error) &&
        !(handle = rd_kafka_new(RD_KAFKA_PRODUCER, conf, reason, sizeof(reason))))
        error_store(error, ERROR_INVALID, "librdkafka: %s", reason);
    if (!handle) {
        rd_kafka_conf_destroy(conf);
        return NULL;
    }
    Admin *admin = NEW(Admin);
    *admin = (Admin){handle, rd_kafka_queue_get_main(handle), text_copy(node->address), node->id};
    return admin;
}

static bool hand_over_token(Kafka *kafka, Deadline deadline, Error *error) {
    const Token *token = &kafka->pool.token;
    if (!token_refresh(&kafka->pool.token, &kafka->settings, deadline, error))
        return false;
    if (!token->value)
        return true;
    SCOPED(strings_clear)
    Strings extensions = property_list(&kafka->settings, "sasl.oauthbearer.extensions");
    VEC(const char *) pairs = {0};
    vec_foreach (extension, &extensions) {
        char *value = *extension;
        vec_push(&pairs, strsep(&value, "="));
        vec_push(&pairs, value);
    }
    /* The broker judges the lifetime and the principal. Each call brings a new token. */
    char reason[512];
    rd_kafka_resp_err_t code = rd_kafka_oauthbearer_set_token(
        kafka->admin->handle, token->value, clock_wall_ms() + DAY_MS, "kafka-retention",
        pairs.items, pairs.count, reason, sizeof(reason));
    vec_clear(&pairs);
    return !code ||
           error_set(error, ERROR_INVALID, "librdkafka refuses the OAuth token or its extensions");
}

/* Whether it has reported trouble since the last call. It would then be slow to reconnect, and
 * would not reread a rotated certificate. */
static bool admin_troubled(const Admin *admin) {
    bool troubled = false;
    for (rd_kafka_event_t *event = NULL; (event = rd_kafka_queue_poll(admin->queue, 0));) {
        troubled |= rd_kafka_event_type(event) == RD_KAFKA_EVENT_ERROR;
        rd_kafka_event_destroy(event);
    }
    return troubled;
}

static Node *admin_prepare(Kafka *kafka, Deadline deadline, Error *error) {
    bool brokers_known = false;
    vec_foreach (node, &kafka->pool.nodes)
        brokers_known |= (*node)->id != KAFKA_NO_BROKER;
    SCOPED(kafka_metadata_clear) KafkaMetadata metadata = {0};
    if (!brokers_known && !kafka_metadata(kafka, &(Strings){0}, &metadata, deadline, error))
        return NULL;
    Node *node = pool_any(&kafka->pool, true, deadline, error);
    if (!node)
        return NULL;
    const Admin *old = kafka->admin;
    if (old && (admin_troubled(old) || old->broker != node->id ||
                !text_equal(old->address, node->address)))
        admin_free(TAKE(kafka->admin));
    if (!kafka->admin)
        kafka->admin = admin_new(&kafka->settings, node, error);
    return kafka->admin && hand_over_token(kafka, deadline, error) ? node : NULL;
}

typedef struct {
    Kafka *kafka;
    const AdminCall *call;
    Batch rest;         /* not sent yet */
    Batch sent[WINDOW]; /* an empty one is free */
    size_t in_flight;
    Deadline deadline;
} Run;

static void send_batch(Run *run) {
    Batch *batch = run->sent;
    while (batch->count > 0)
        batch++;
    *batch = (Batch){.tasks = run->rest.tasks};
    rd_kafka_ConfigResource_t *resources[BATCH_TOPICS];
    for (size_t keys = 0; run->rest.count > 0 && batch->count < BATCH_TOPICS && keys < BATCH_KEYS;
         run->rest.count--) {
        const Task *task = run->rest.tasks++;
        resources[batch->count] = rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, task->name);
        keys += run->call->fill(resources[batch->count++], task, run->rest.context);
    }
    const Admin *admin = run->kafka->admin;
    rd_kafka_AdminOptions_t *options =
        rd_kafka_AdminOptions_new(admin->handle, run->call->operation);
    rd_kafka_AdminOptions_set_broker(options, admin->broker, NULL, 0);
    rd_kafka_AdminOptions_set_request_timeout(options, (int)HOUR_MS, NULL, 0);
    rd_kafka_AdminOptions_set_opaque(options, batch);
    size_t count = batch->count;
    AUTO_ERROR(refusal);
    if (gate_pass(&run->kafka->gate, run->call->writes, run->deadline, &refusal)) {
        (run->call->writes ? rd_kafka_IncrementalAlterConfigs : rd_kafka_DescribeConfigs)(
            admin->handle, resources, count, options, admin->queue);
        run->in_flight++;
    } else {
        batch_foreach (task, batch)
            task_fail(task, CODE_REFUSED_HERE, &refusal);
        batch->count = 0;
    }
    rd_kafka_AdminOptions_destroy(options);
    rd_kafka_ConfigResource_destroy_array(resources, count);
}

static void take_answers(const Run *run, const Batch *batch, rd_kafka_event_t *event) {
    size_t count = 0;
    const rd_kafka_ConfigResource_t **resources =
        run->call->writes ? rd_kafka_IncrementalAlterConfigs_result_resources(event, &count)
                          : rd_kafka_DescribeConfigs_result_resources(event, &count);
    for (size_t i = 0; i < count; i++) {
        const rd_kafka_ConfigResource_t *resource = resources[i];
        Task *task = resource ? batch_find(batch, rd_kafka_ConfigResource_name(resource), 0) : NULL;
        if (!task)
            continue;
        task->code = rd_kafka_ConfigResource_error(resource);
        if (task->code != CODE_NONE)
            code_describe(task->code, run->call->acl_operation, task->name,
                          rd_kafka_ConfigResource_error_string(resource), task->error);
        else if (run->call->take)
            run->call->take(resource, task, run->rest.context);
    }
}

/* Fails if the event says that the connection did. */
static bool take_event(Run *run, rd_kafka_event_t *event, Error *error) {
    rd_kafka_resp_err_t code = rd_kafka_event_error(event);
    if (code) {
        ErrorKind kind = code == RD_KAFKA_RESP_ERR__AUTHENTICATION ? ERROR_DENIED : ERROR_FAILED;
        if (code == RD_KAFKA_RESP_ERR__UNSUPPORTED_FEATURE)
            kind = ERROR_UNSUPPORTED;
        return error_set(error, kind, "%s", rd_kafka_event_error_string(event));
    }
    Batch *batch = rd_kafka_event_opaque(event);
    if (batch) {
        take_answers(run, batch, event);
        batch->count = 0;
        run->in_flight--;
    }
    return true;
}

static bool run_batches(Run *run, Node *node, Error *error) {
    int64_t patience_ms = properties_answer_timeout_ms(&run->kafka->settings);
    for (int64_t heard_ms = clock_steady_ms(); run->rest.count > 0 || run->in_flight > 0;) {
        if (!deadline_check(run->deadline, error))
            return false;
        if (run->rest.count > 0 && run->in_flight < WINDOW) {
            send_batch(run);
            continue;
        }
        rd_kafka_event_t *event = rd_kafka_queue_poll(run->kafka->admin->queue, POLL_SLICE_MS);
        if (!event && clock_steady_ms() - heard_ms >= patience_ms) {
            node_fail_silent(node, patience_ms);
            return error_copy(error, &node->failure);
        }
        if (!event)
            continue;
        heard_ms = clock_steady_ms();
        bool ok = take_event(run, event, error);
        rd_kafka_event_destroy(event);
        if (!ok)
            return false;
    }
    return true;
}

/* Drops the finished tasks, and any that librdkafka would fail a whole batch for. */
static void keep_sendable(Tasks *tasks) {
    vec_sort(tasks, task_compare);
    size_t kept = 0;
    vec_foreach (task, tasks) {
        if (task->code != CODE_PENDING)
            continue;
        if (!*task->name || (kept > 0 && task_compare(task, &tasks->items[kept - 1]) == 0))
            error_store(task->error, ERROR_INVALID, "the topic's name is empty, or given twice");
        else
            tasks->items[kept++] = *task;
    }
    tasks->count = kept;
}

bool admin_run(Kafka *kafka, const AdminCall *call, Tasks *tasks, const void *context,
               Deadline deadline, Error *error) {
    AUTO_ERROR(failure);
    bool reached = true;
    keep_sendable(tasks);
    for (int tries = call->writes ? 1 : 2; tries > 0 && tasks->count > 0 && reached; tries--) {
        Node *node = admin_prepare(kafka, deadline, &failure);
        reached = node;
        Run run = {.kafka = kafka,
                   .call = call,
                   .rest = {.tasks = tasks->items, .count = tasks->count, .context = context},
                   .deadline = deadline};
        /* Stopping librdkafka is the only way to take back what it has queued. */
        if (!node || !run_batches(&run, node, &failure))
            admin_free(TAKE(kafka->admin));
        keep_sendable(tasks);
        if (!deadline_check(deadline, NULL))
            break;
    }
    if (!failure.kind)
        error_store(&failure, ERROR_FAILED, "the broker's answer left this out");
    vec_foreach (task, tasks)
        task_fail(task, CODE_REFUSED_HERE, &failure);
    vec_clear(tasks);
    if (flag_raised(deadline.cancel))
        return deadline_check(deadline, error);
    return reached || error_copy(error, &failure);
}
