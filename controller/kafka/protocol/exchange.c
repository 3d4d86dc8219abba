#include "controller/kafka/protocol/exchange.h"

#include "common/clock.h"
#include "common/number.h"
#include "controller/kafka/settings/properties.h"

/* Requests in flight to one broker. It serves them in turn, so this only hides round trips. */
constexpr int WINDOW = 32;

/* The work for one node. */
typedef struct {
    Node *node;
    Batch rest; /* not sent yet */
    Batch sent[WINDOW];
    size_t requests, answers;
    int64_t moved_at_ms;
} Lane;
typedef VEC(Lane) Lanes;

static bool gate_pass(KafkaGate *gate, bool writes, Deadline deadline, Error *error) {
    if (!deadline_check(deadline, error))
        return false;
    AUTO_ERROR(refusal);
    if (writes && gate->hook && !gate->hook(gate->context, &refusal))
        return error_set(error, refusal.kind ? refusal.kind : ERROR_FAILED, "%s",
                         refusal.kind ? refusal.message : "the write was refused");
    (*(writes ? &gate->counts.writes : &gate->counts.reads))++;
    return true;
}

static Node *pending_node(const Task *task) {
    return task->code == CODE_PENDING ? task->node : nullptr;
}

static int compare_for_sending(const void *left, const void *right) {
    const Task *a = left, *b = right;
    uintptr_t node_a = (uintptr_t)pending_node(a), node_b = (uintptr_t)pending_node(b);
    if (node_a != node_b)
        return node_a < node_b ? -1 : 1;
    int order = a->repeat != b->repeat ? a->repeat - b->repeat : task_compare(a, b);
    return order ?: COMPARE(a->item, b->item);
}

/* A request may not name anything twice, so each repeat goes into a later one. */
static void sort_tasks(const Batch *all) {
    batch_foreach (task, all)
        task->repeat = 0;
    qsort(all->tasks, all->count, sizeof(Task), compare_for_sending);
    bool repeats = false;
    for (Task *task = all->tasks + 1; task < all->tasks + all->count; task++)
        if (task_compare(task, task - 1) == 0) {
            task->repeat = task[-1].repeat + 1;
            repeats = true;
        }
    if (repeats)
        qsort(all->tasks, all->count, sizeof(Task), compare_for_sending);
}

static Lanes make_lanes(const Batch *all) {
    sort_tasks(all);
    Lanes lanes = {0};
    Lane *lane = nullptr;
    batch_foreach (task, all) {
        if (!pending_node(task))
            continue;
        if (!lane || lane->node != task->node)
            lane = vec_push(&lanes, (Lane){.node = task->node,
                                           .rest = {all->request, 0, task, 0, all->context}});
        lane->rest.count++;
    }
    return lanes;
}

static void batch_fail(const Batch *batch, int code, const Error *error) {
    batch_foreach (task, batch)
        task_fail(task, code, error);
}

static bool lane_busy(const Lane *lane) {
    return lane->rest.count > 0 || lane->answers < lane->requests;
}

/* Fails all that is left with the node's failure. */
static void lane_abandon(Lane *lane) {
    const Error *error = &lane->node->failure;
    int code = CODE_REFUSED_HERE;
    if (error->kind == ERROR_FAILED || error->kind == ERROR_TIMEOUT)
        code = error->kind == ERROR_FAILED ? CODE_DISCONNECTED : CODE_SILENT;
    for (; lane->answers < lane->requests; lane->answers++)
        batch_fail(&lane->sent[lane->answers % WINDOW], code, error);
    batch_fail(&lane->rest, code, error);
    lane->rest.count = 0;
}

static Batch take_batch(Batch *rest) {
    size_t limit = rest->version >= rest->request->batched_since ? rest->request->batch_limit : 1;
    Batch batch = *rest;
    batch.count = 1;
    while (batch.count < limit && batch.count < rest->count &&
           batch.tasks[batch.count].repeat == batch.tasks->repeat)
        batch.count++;
    rest->tasks += batch.count;
    rest->count -= batch.count;
    return batch;
}

static void lane_send(Lane *lane, KafkaGate *gate, Deadline deadline) {
    Batch batch = take_batch(&lane->rest);
    const Request *request = batch.request;
    SCOPED(writer_clear) Writer body = {.flexible = batch.version >= request->flexible_since};
    request->encode(&body, &batch);
    write_tags(&body);
    AUTO_ERROR(error);
    if (body.failed)
        error_store(&error, ERROR_INVALID, "a name or text is over %d bytes", WIRE_STRING_LIMIT);
    if (body.failed || !gate_pass(gate, request->writes, deadline, &error)) {
        batch_fail(&batch, CODE_REFUSED_HERE, &error);
        return;
    }
    connection_queue(lane->node->connection, request->key, batch.version, &body);
    lane->sent[lane->requests++ % WINDOW] = batch;
}

/* A SASL listener hangs up, without a word, on a client that does not log in. */
static void lane_lose(Lane *lane, const Pool *pool, Error *error) {
    if (!properties_use_sasl(pool->settings) && connection_is_new(lane->node->connection))
        error_store(error, error->kind, "%s; does this listener need SASL?", error->message);
    node_fail(lane->node, error);
    lane_abandon(lane);
}

/* Returns whether anything happened. */
static bool lane_step(Lane *lane, const Pool *pool, KafkaGate *gate, Deadline deadline) {
    Connection *connection = lane->node->connection;
    bool moved = lane->rest.count > 0 && lane->requests - lane->answers < WINDOW &&
                 !connection_sending(connection);
    if (moved)
        lane_send(lane, gate, deadline);
    if (lane->answers == lane->requests)
        return moved;
    const Batch *oldest = &lane->sent[lane->answers % WINDOW];
    WireReader answer = {0};
    AUTO_ERROR(error);
    if (!connection_pump(connection, oldest->version >= oldest->request->flexible_since, &answer,
                         &moved, &error)) {
        lane_lose(lane, pool, &error);
        return true;
    }
    if (answer.at) {
        batch_decode(oldest, &answer);
        connection_release(connection);
        lane->answers++;
    }
    return moved;
}

static void open_lanes(Pool *pool, Lanes *lanes, Deadline deadline) {
    Nodes nodes = {0};
    vec_foreach (lane, lanes)
        vec_push(&nodes, lane->node);
    pool_connect(pool, &nodes, deadline);
    vec_clear(&nodes);
    vec_foreach (lane, lanes) {
        AUTO_ERROR(error);
        lane->moved_at_ms = clock_steady_ms();
        if (!lane->node->connection) {
            lane_abandon(lane);
        } else if (!connection_version(lane->node->connection, lane->rest.request,
                                       &lane->rest.version, &error)) {
            batch_fail(&lane->rest, CODE_UNSUPPORTED_VERSION, &error);
            lane->rest.count = 0;
        }
    }
}

void exchange_run(Pool *pool, KafkaGate *gate, const Batch *all, Deadline deadline) {
    Lanes lanes = make_lanes(all);
    open_lanes(pool, &lanes, deadline);
    int64_t patience_ms = properties_answer_timeout_ms(pool->settings);
    AUTO_FREE struct pollfd *events = NEW_ARRAY(struct pollfd, lanes.count + 1);
    events[0] = (struct pollfd){.fd = flag_fd(deadline.cancel), .events = POLLIN};
    AUTO_ERROR(over);
    for (bool busy = true; busy && deadline_check(deadline, &over);) {
        size_t waiting = 1;
        Deadline wake = deadline;
        busy = false;
        vec_foreach (lane, &lanes) {
            if (!lane_busy(lane))
                continue;
            if (lane_step(lane, pool, gate, deadline)) {
                lane->moved_at_ms = clock_steady_ms();
                wake.at_ms = 0;
            } else if (clock_steady_ms() - lane->moved_at_ms >= patience_ms) {
                node_fail_silent(lane->node, patience_ms);
                lane_abandon(lane);
            } else {
                events[waiting++] = connection_poll(lane->node->connection);
                wake.at_ms = min64(wake.at_ms, lane->moved_at_ms + patience_ms);
            }
            busy |= lane_busy(lane);
        }
        if (busy && wake.at_ms > 0)
            poll(events, waiting, deadline_left_ms(wake));
    }
    /* Closing the connection is the only way to take back a request. */
    vec_foreach (lane, &lanes)
        if (lane_busy(lane)) {
            node_fail(lane->node, &over);
            lane_abandon(lane);
        }
    vec_clear(&lanes);
}
