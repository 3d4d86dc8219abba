#include "controller/kafka/protocol/request.h"

#include <librdkafka/rdkafka.h>

static ErrorKind code_kind(int code) {
    switch (code) {
    case CODE_UNKNOWN_TOPIC_OR_PARTITION:
    case CODE_GROUP_NOT_FOUND:
        return ERROR_NOT_FOUND;
    case CODE_OFFSET_OUT_OF_RANGE:
    case CODE_METADATA_TOO_LARGE:
    case CODE_INVALID_TOPIC:
    case CODE_INVALID_GROUP_ID:
    case CODE_INVALID_CONFIG:
    case CODE_INVALID_REQUEST:
    case CODE_POLICY_VIOLATION:
        return ERROR_INVALID;
    case CODE_UNSUPPORTED_VERSION:
        return ERROR_UNSUPPORTED;
    case CODE_REQUEST_TIMED_OUT:
        return ERROR_TIMEOUT;
    default:
        return ERROR_FAILED;
    }
}

void code_describe(int code, const char *operation, const char *resource, const char *detail,
                   Error *error) {
    switch (code) {
    case CODE_TOPIC_DENIED:
    case CODE_GROUP_DENIED:
        error_store(error, ERROR_DENIED, "missing ACL: %s on %s \"%s\"", operation,
                    code == CODE_TOPIC_DENIED ? "Topic" : "Group", resource);
        return;
    case CODE_CLUSTER_DENIED:
        error_store(error, ERROR_DENIED, "missing ACL: %s on the Cluster", operation);
        return;
    case CODE_ILLEGAL_GENERATION:
    case CODE_UNKNOWN_MEMBER_ID:
    case CODE_REBALANCE_IN_PROGRESS:
    case CODE_STALE_MEMBER_EPOCH:
        error_store(error, ERROR_CONFLICT, "the group has members");
        return;
    case CODE_UNSTABLE_COMMIT:
        error_store(error, ERROR_CONFLICT, "a transaction has yet to commit the group's positions");
        return;
    default:
        error_store(error, code_kind(code), "%s",
                    detail && *detail ? detail : rd_kafka_err2str((rd_kafka_resp_err_t)code));
    }
}

void task_fail(Task *task, int code, const Error *error) {
    task->code = code;
    error_store(task->error, error->kind, "%s", error->message);
}

int task_compare(const void *left, const void *right) {
    const Task *a = left, *b = right;
    int order = a->name == b->name ? 0 : strcmp(a->name, b->name);
    return order ?: COMPARE(a->number, b->number);
}

Task *batch_find(const Batch *batch, const char *name, int32_t number) {
    Task key = {.name = name, .number = number};
    Task *task = bsearch(&key, batch->tasks, batch->count, sizeof(key), task_compare);
    return task && task->code == CODE_PENDING ? task : nullptr;
}

bool batch_finish(const Batch *batch, Task *task, int code, const char *detail) {
    if (!task)
        return false;
    task->code = code < 0 ? -1 : code; /* a broker cannot give one of our own codes */
    if (code != CODE_NONE)
        code_describe(task->code, batch->request->operation, task->name, detail, task->error);
    return code == CODE_NONE;
}

void batch_write_partitions(Writer *writer, const Batch *batch,
                            void (*write_rest)(Writer *, const Task *)) {
    const Task *tasks = batch->tasks;
    size_t topics = 0;
    for (size_t i = 0; i < batch->count; i++)
        topics += i == 0 || !text_equal(tasks[i].name, tasks[i - 1].name);
    write_count(writer, topics);
    for (size_t first = 0, end = 0; first < batch->count; first = end) {
        while (end < batch->count && text_equal(tasks[end].name, tasks[first].name))
            end++;
        write_text(writer, tasks[first].name);
        write_count(writer, end - first);
        for (size_t i = first; i < end; i++) {
            write_i32(writer, tasks[i].number);
            write_rest(writer, &tasks[i]);
            write_tags(writer);
        }
        write_tags(writer);
    }
}

bool batch_decode(const Batch *batch, WireReader *reader) {
    read_i32(reader); /* throttle time: the broker enforces it by itself */
    batch->request->decode(reader, batch);
    batch_foreach (task, batch) {
        if (!reader->failed && task->code != CODE_PENDING)
            continue;
        task->code = CODE_REFUSED_HERE;
        if (reader->items > WIRE_ITEMS_LIMIT)
            error_store(task->error, ERROR_FAILED,
                        "the broker's answer to %s is over the limit of %zu items",
                        batch->request->name, WIRE_ITEMS_LIMIT);
        else
            error_store(task->error, ERROR_FAILED, "the broker's answer to %s %s",
                        batch->request->name, reader->failed ? "is malformed" : "left this out");
    }
    return !reader->failed;
}
