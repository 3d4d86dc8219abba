#include "controller/kafka/client/client.h"

#include "common/clock.h"
#include "common/log.h"

/* A moved leader or a loading coordinator usually settles within these pauses. One that does not is
 * left to the caller's next pass. */
static const int64_t retry_pauses_ms[] = {0, 100, 200, 400};

static bool find_brokers(Kafka *kafka, Tasks *tasks, Deadline, Error *) {
    vec_foreach (task, tasks) {
        task->node = pool_broker(&kafka->pool, task->number);
        if (task->node)
            continue;
        task->code = CODE_REFUSED_HERE;
        error_store(task->error, ERROR_FAILED, "broker %d advertises another broker's address",
                    task->number);
    }
    return true;
}

const Route route_broker = {find_brokers, nullptr};

static bool find_any(Kafka *kafka, Tasks *tasks, Deadline deadline, Error *error) {
    Node *node = pool_any(&kafka->pool, deadline, error);
    vec_foreach (task, tasks)
        task->node = node;
    return node;
}

const Route route_any = {find_any, nullptr};

void tasks_add(Tasks *tasks, const char *name, int32_t number, void *item, Error *error) {
    error_clear(error);
    /* Refused here, since it would fail its whole batch. */
    if (strlen(name) > WIRE_STRING_LIMIT) {
        error_store(error, ERROR_INVALID, "the name is over %d bytes", WIRE_STRING_LIMIT);
        return;
    }
    vec_push(tasks, (Task){name, number, item, error, .code = CODE_PENDING});
}

/* How many more tries a read deserves, counted from the first. */
static size_t retries_for(const Route *route, int code) {
    switch (code) {
    case CODE_NOT_LEADER:
    case CODE_LEADER_NOT_AVAILABLE:
    case CODE_OFFSET_NOT_AVAILABLE:
    case CODE_NOT_COORDINATOR:
    case CODE_COORDINATOR_LOADING:
    case CODE_COORDINATOR_NOT_AVAILABLE:
        return COUNT_OF(retry_pauses_ms);
    case CODE_DISCONNECTED:
    case CODE_UNKNOWN_TOPIC_OR_PARTITION:
        return 1;
    case CODE_SILENT: /* costs no second wait, unless there is no other broker */
        return route != &route_broker;
    default:
        return 0;
    }
}

/* Keeps the tasks that get another try. They keep their errors until it starts. */
static void keep_retries(Kafka *kafka, const Route *route, const Request *request, Tasks *tasks,
                         size_t attempt) {
    size_t kept = 0;
    vec_foreach (task, tasks) {
        size_t retries = retries_for(route, task->code);
        if (retries > 0 && route->forget)
            route->forget(kafka, task);
        if (attempt < retries && !request->writes)
            tasks->items[kept++] = *task;
    }
    tasks->count = kept;
}

bool client_run(Kafka *kafka, const Route *route, const Request *request, Tasks *tasks,
                const void *context, Deadline deadline, Error *error) {
    AUTO_ERROR(failure);
    for (size_t attempt = 0; tasks->count > 0; attempt++) {
        vec_foreach (task, tasks) {
            task->code = CODE_PENDING;
            error_clear(task->error);
        }
        if (!route->find(kafka, tasks, deadline, &failure)) {
            vec_foreach (task, tasks)
                task_fail(task, CODE_REFUSED_HERE, &failure);
            break;
        }
        Batch all = {request, 0, tasks->items, tasks->count, context};
        int64_t started_ms = clock_steady_ms();
        exchange_run(&kafka->pool, &kafka->gate, &all, deadline);
        log_debug("asked Kafka", LOG_TEXT("request", request->name), LOG_NUMBER("items", all.count),
                  LOG_NUMBER("ms", clock_steady_ms() - started_ms));
        keep_retries(kafka, route, request, tasks, attempt);
        if (tasks->count > 0 && !deadline_sleep(deadline, retry_pauses_ms[attempt]))
            break;
    }
    vec_clear(tasks);
    if (flag_raised(deadline.cancel))
        return deadline_check(deadline, error);
    return !failure.kind || error_copy(error, &failure);
}

bool client_run_both(Kafka *kafka, const Route *route, const Request *first, const Request *second,
                     Tasks tasks[2], Deadline deadline, Error *error) {
    bool ok = client_run(kafka, route, first, &tasks[0], nullptr, deadline, error);
    return client_run(kafka, route, second, &tasks[1], nullptr, deadline, error) && ok;
}

bool client_ask(Kafka *kafka, const Request *request, void *item, const void *context,
                Deadline deadline, Error *error) {
    AUTO_ERROR(failure);
    Tasks tasks = {0};
    tasks_add(&tasks, "", 0, item, &failure);
    return client_run(kafka, &route_any, request, &tasks, context, deadline, error) &&
           (!failure.kind || error_copy(error, &failure));
}
