#include "controller/kafka/protocol/pool.h"

#include <stdatomic.h>

#include "common/clock.h"
#include "common/number.h"
#include "common/thread.h"
#include "controller/kafka/protocol/sasl.h"
#include "controller/kafka/settings/properties.h"

/* Long enough that the calls of one pass wait for a frozen broker once, not once each. */
constexpr int64_t SILENT_PAUSE_MS = 15 * SECOND_MS;

static Node *node_at(Pool *pool, const char *address) {
    vec_foreach (node, &pool->nodes)
        if (text_equal((*node)->address, address))
            return *node;
    Node *node = NEW(Node);
    node->address = text_copy(address);
    node->id = KAFKA_NO_BROKER;
    return *vec_push(&pool->nodes, node);
}

static void node_free(Node *node) {
    connection_close(node->connection);
    error_clear(&node->failure);
    free(node->address);
    free(node);
}

void pool_init(Pool *pool, const KafkaSettings *settings, Token *token) {
    *pool = (Pool){.settings = settings, .token = token};
    SCOPED(strings_clear) Strings addresses = properties_bootstrap(settings);
    vec_foreach (address, &addresses)
        node_at(pool, *address)->bootstrap = true;
}

void pool_clear(Pool *pool) {
    vec_foreach (node, &pool->nodes)
        node_free(*node);
    vec_clear(&pool->nodes);
    free(pool->login_token);
}

Node *pool_add(Pool *pool, const KafkaBroker *broker) {
    bool ipv6 = strchr(broker->host, ':') && broker->host[0] != '[';
    AUTO_FREE char *address = text_format(ipv6 ? "[%s]:%d" : "%s:%d", broker->host, broker->port);
    return node_at(pool, address);
}

bool pool_update(Pool *pool, const KafkaMetadata *metadata) {
    vec_foreach (node, &pool->nodes)
        (*node)->id = KAFKA_NO_BROKER;
    vec_foreach (broker, &metadata->brokers)
        pool_add(pool, broker)->id = broker->id;
    size_t kept = 0, before = pool->nodes.count;
    vec_foreach (node, &pool->nodes) {
        if ((*node)->bootstrap || (*node)->id != KAFKA_NO_BROKER)
            pool->nodes.items[kept++] = *node;
        else
            node_free(*node);
    }
    pool->nodes.count = kept;
    return kept < before;
}

Node *pool_broker(const Pool *pool, int32_t id) {
    vec_foreach (node, &pool->nodes)
        if ((*node)->id == id && id != KAFKA_NO_BROKER)
            return *node;
    return nullptr;
}

void node_fail(Node *node, const Error *error) {
    connection_close(TAKE(node->connection));
    error_store(&node->failure, error->kind, "broker %s: %s", node->address, error->message);
}

void node_fail_silent(Node *node, int64_t waited_ms) {
    AUTO_ERROR(error);
    error_store(&error, ERROR_TIMEOUT, "no answer in %g s", (double)waited_ms / SECOND_MS);
    node_fail(node, &error);
    node->silent_until_ms = clock_steady_ms() + SILENT_PAUSE_MS;
}

/* Drops a connection that the broker has closed, or soon will. */
static bool node_connected(Node *node) {
    if (node->connection &&
        (clock_steady_ms() >= node->expires_at_ms || !connection_alive(node->connection)))
        connection_close(TAKE(node->connection));
    return node->connection;
}

static bool node_silent(const Node *node) {
    return clock_steady_ms() < node->silent_until_ms;
}

static void node_connect(const Pool *pool, Node *node, Deadline deadline) {
    int64_t timeout_ms = properties_connect_timeout_ms(pool->settings);
    int64_t started_ms = clock_steady_ms(), lifetime_ms = 0;
    Deadline setup = deadline_within(deadline, timeout_ms);
    AUTO_ERROR(error);
    node->connection = connection_open(pool->settings, node->address, setup, &error);
    if (node->connection && (!properties_use_sasl(pool->settings) ||
                             sasl_login(node->connection, pool->settings, pool->login_token,
                                        &lifetime_ms, setup, &error))) {
        node->expires_at_ms =
            lifetime_ms > 0 ? add_saturating(started_ms, lifetime_ms / 4 * 3) : INT64_MAX;
        node->silent_until_ms = 0;
        error_clear(&node->failure);
    } else if (error.kind == ERROR_TIMEOUT && setup.at_ms < deadline.at_ms) {
        node_fail_silent(node, timeout_ms);
    } else {
        node_fail(node, &error);
    }
}

typedef struct {
    const Pool *pool;
    Node *node;
    Deadline deadline;
    Flag *progress;
    pthread_t thread;
    atomic_bool done;
} Attempt;

static void *run_attempt(void *argument) {
    Attempt *attempt = argument;
    node_connect(attempt->pool, attempt->node, attempt->deadline);
    attempt->done = true;
    flag_raise(attempt->progress);
    return nullptr;
}

static bool attempts_over(const Attempt *attempts, size_t count, bool one_is_enough) {
    bool all = true;
    for (size_t i = 0; i < count; i++) {
        bool done = attempts[i].done;
        if (done && one_is_enough && attempts[i].node->connection)
            return true;
        all &= done;
    }
    return all;
}

/* Setting up takes several round trips of blocking code, so each node gets a thread for it. */
static void connect_in_threads(const Pool *pool, const Nodes *nodes, bool one_is_enough,
                               Deadline deadline) {
    AUTO(Flag) *stop = flag_new();
    AUTO(Flag) *progress = flag_new();
    AUTO_FREE Attempt *attempts = NEW_ARRAY(Attempt, nodes->count);
    for (size_t i = 0; i < nodes->count; i++) {
        Attempt *attempt = &attempts[i];
        attempt->pool = pool;
        attempt->node = nodes->items[i];
        attempt->deadline = (Deadline){deadline.at_ms, stop};
        attempt->progress = progress;
        attempt->thread = thread_start("kafka-connect", run_attempt, attempt);
    }
    while (!attempts_over(attempts, nodes->count, one_is_enough) && !flag_raised(deadline.cancel)) {
        deadline_wait(deadline_never(deadline.cancel), progress);
        flag_lower(progress);
    }
    flag_raise(stop);
    for (size_t i = 0; i < nodes->count; i++)
        pthread_join(attempts[i].thread, nullptr);
}

static void connect_nodes(Pool *pool, const Nodes *nodes, bool one_is_enough, Deadline deadline) {
    if (nodes->count == 0)
        return;
    AUTO_ERROR(error);
    if (!token_get(pool->token, pool->settings, deadline, &pool->login_token, &error)) {
        vec_foreach (node, nodes)
            error_store(&(*node)->failure, error.kind, "%s", error.message);
        return;
    }
    if (nodes->count == 1)
        node_connect(pool, nodes->items[0], deadline);
    else
        connect_in_threads(pool, nodes, one_is_enough, deadline);
    vec_foreach (node, nodes)
        if ((*node)->failure.kind == ERROR_DENIED)
            token_clear(pool->token);
}

void pool_connect(Pool *pool, const Nodes *nodes, Deadline deadline) {
    Nodes wanted = {0};
    vec_foreach (node, nodes)
        if (!node_connected(*node) && !node_silent(*node))
            vec_push(&wanted, *node);
    connect_nodes(pool, &wanted, false, deadline);
    vec_clear(&wanted);
}

/* A refusal tells the user more than an address that is down. */
static bool is_telling(const Error *error) {
    return error->kind == ERROR_DENIED || error->kind == ERROR_INVALID;
}

static Node *first_to_connect(Pool *pool, const Nodes *nodes, Deadline deadline, Error *failure) {
    connect_nodes(pool, nodes, true, deadline);
    vec_foreach (node, nodes) {
        const Error *error = &(*node)->failure;
        if ((*node)->connection)
            return *node;
        if (!failure->kind || (is_telling(error) && !is_telling(failure)))
            error_store(failure, error->kind, "%s", error->message);
    }
    return nullptr;
}

Node *pool_any(Pool *pool, Deadline deadline, Error *error) {
    /* The user's own addresses come first: an old broker's may belong to someone else by now.
     * Those that kept us waiting come last. */
    enum { BOOTSTRAP, LEARNED, SILENT, RANKS };
    Nodes ranks[RANKS] = {0};
    Node *found = nullptr;
    vec_foreach (item, &pool->nodes) {
        Node *node = *item;
        if (found)
            continue;
        if (node_connected(node))
            found = node;
        else if (node_silent(node))
            vec_push(&ranks[SILENT], node);
        else
            vec_push(&ranks[node->bootstrap ? BOOTSTRAP : LEARNED], node);
    }
    AUTO_ERROR(failure);
    for (int rank = 0; rank < RANKS; rank++) {
        if (!found)
            found = first_to_connect(pool, &ranks[rank], deadline, &failure);
        vec_clear(&ranks[rank]);
    }
    if (!found && flag_raised(deadline.cancel))
        (void)deadline_check(deadline, error);
    else if (!found)
        error_store(error, failure.kind ? failure.kind : ERROR_FAILED, "%s",
                    failure.kind ? failure.message : "no broker is live");
    return found;
}
