#include "controller/kafka/client/routes.h"

#include "common/clock.h"

/* Groups come and go, so the memory of their coordinators starts over at this size. */
constexpr int COORDINATOR_LIMIT = 50000;

static void leaders_free(KafkaBrokerIds *leaders) {
    if (leaders)
        free(leaders->items);
    free(leaders);
}

static void forget_leaders(Kafka *kafka) {
    map_foreach (slot, &kafka->leaders)
        leaders_free(slot->value);
    map_clear(&kafka->leaders);
}

void routes_clear(Kafka *kafka) {
    forget_leaders(kafka);
    map_clear(&kafka->coordinators);
    vec_clear(&kafka->live);
}

bool routes_fetch(Kafka *kafka, const Strings *topics, KafkaMetadata *metadata, Deadline deadline,
                  Error *error) {
    KafkaMetadata answer = {0};
    if (!client_ask(kafka, &request_metadata, &answer, topics, deadline, error)) {
        kafka_metadata_clear(&answer);
        return false;
    }
    routes_learn(kafka, &answer, !topics);
    *metadata = answer;
    return true;
}

bool routes_refresh_live(Kafka *kafka, Deadline deadline, Error *error) {
    enum { FRESH_MS = 500 };
    SCOPED(kafka_metadata_clear) KafkaMetadata metadata = {0};
    return (kafka->live.count && clock_steady_ms() - kafka->live_at_ms < FRESH_MS) ||
           routes_fetch(kafka, &(Strings){0}, &metadata, deadline, error);
}

void routes_learn(Kafka *kafka, const KafkaMetadata *metadata, bool complete) {
    kafka->live.count = 0;
    kafka->live_at_ms = clock_steady_ms();
    vec_foreach (broker, &metadata->brokers)
        vec_push(&kafka->live, broker->id);
    if (pool_update(&kafka->pool, metadata))
        map_clear(&kafka->coordinators);
    if (complete)
        forget_leaders(kafka);
    vec_foreach (topic, &metadata->topics) {
        leaders_free(map_remove(&kafka->leaders, topic->name));
        if (topic->error.kind || topic->partitions.count == 0)
            continue;
        KafkaBrokerIds *leaders = NEW(KafkaBrokerIds);
        leaders->items = NEW_ARRAY(int32_t, topic->partitions.count);
        vec_foreach (partition, &topic->partitions)
            leaders->items[leaders->count++] = partition->leader;
        map_put(&kafka->leaders, topic->name, leaders);
    }
}

static void assign_known_leaders(const Kafka *kafka, Tasks *tasks) {
    const KafkaBrokerIds *leaders = nullptr;
    vec_foreach (task, tasks) {
        if (task == tasks->items || task->name != task[-1].name)
            leaders = map_get(&kafka->leaders, task->name);
        bool known = leaders && task->number >= 0 && (size_t)task->number < leaders->count;
        task->node = known ? pool_broker(&kafka->pool, leaders->items[task->number]) : nullptr;
    }
}

static void explain_no_leader(const KafkaMetadata *metadata, Task *task) {
    const KafkaTopic *topic = kafka_metadata_topic(metadata, task->name);
    task->code = CODE_REFUSED_HERE;
    if (topic && topic->error.kind)
        task_fail(task, CODE_REFUSED_HERE, &topic->error);
    else if (topic && (task->number < 0 || (size_t)task->number >= topic->partitions.count))
        error_store(task->error, ERROR_NOT_FOUND, "the topic has no partition %d", task->number);
    else
        error_store(task->error, ERROR_FAILED, "the partition has no leader");
}

static bool find_leaders(Kafka *kafka, Tasks *tasks, Deadline deadline, Error *error) {
    SCOPED(map_clear) Map seen = {0};
    SCOPED(strings_clear) Strings unknown = {0};
    assign_known_leaders(kafka, tasks);
    vec_foreach (task, tasks)
        if (!task->node && !map_put(&seen, task->name, task))
            strings_add(&unknown, task->name);
    if (unknown.count == 0)
        return true;
    SCOPED(kafka_metadata_clear) KafkaMetadata metadata = {0};
    if (!routes_fetch(kafka, &unknown, &metadata, deadline, error))
        return false;
    assign_known_leaders(kafka, tasks);
    vec_foreach (task, tasks)
        if (!task->node)
            explain_no_leader(&metadata, task);
    return true;
}

static void forget_leader(Kafka *kafka, const Task *task) {
    leaders_free(map_remove(&kafka->leaders, task->name));
}

const Route route_leader = {find_leaders, forget_leader};

static bool find_coordinators(Kafka *kafka, Tasks *tasks, Deadline deadline, Error *error) {
    if (kafka->coordinators.count > COORDINATOR_LIMIT)
        map_clear(&kafka->coordinators);
    AUTO_FREE KafkaBroker *found = NEW_ARRAY(KafkaBroker, tasks->count);
    Tasks lookups = {0};
    vec_foreach (task, tasks) {
        task->node = map_get(&kafka->coordinators, task->name);
        if (!task->node)
            tasks_add(&lookups, task->name, 0, &found[task - tasks->items], task->error);
    }
    bool ok = client_run(kafka, &route_any, &request_find_coordinator, &lookups, nullptr, deadline,
                         error);
    vec_foreach (task, tasks) {
        const KafkaBroker *broker = &found[task - tasks->items];
        if (task->error->kind) {
            task->code = CODE_REFUSED_HERE;
        } else if (!task->node) {
            task->node = pool_add(&kafka->pool, broker);
            map_put(&kafka->coordinators, task->name, task->node);
        }
        free(broker->host);
    }
    return ok;
}

static void forget_coordinator(Kafka *kafka, const Task *task) {
    map_remove(&kafka->coordinators, task->name);
}

const Route route_coordinator = {find_coordinators, forget_coordinator};
