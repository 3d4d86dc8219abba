/* The addresses that we know, with at most one connection to each. */
#pragma once

#include "controller/kafka/auth/token.h"
#include "controller/kafka/protocol/cluster_messages.h"
#include "controller/kafka/protocol/connection.h"

struct Node {
    char *address;
    int32_t id; /* KAFKA_NO_BROKER unless a live broker has this address */
    bool bootstrap;
    Connection *connection; /* or null, and then `failure` says why after a try */
    int64_t expires_at_ms;  /* when the connection's login is about to lapse */
    Error failure;
    int64_t silent_until_ms; /* after a timeout, it fails at once until then */
};
typedef VEC(Node *) Nodes;

typedef struct {
    const KafkaSettings *settings;
    Nodes nodes;
    Token *token;
    char *login_token; /* for the connections that are being made */
} Pool;

void pool_init(Pool *pool, const KafkaSettings *settings, Token *token);
void pool_clear(Pool *pool);

/* The node at the broker's address, which is added if new. */
Node *pool_add(Pool *pool, const KafkaBroker *broker);
/* Makes these the live brokers. Returns whether it freed any node. */
bool pool_update(Pool *pool, const KafkaMetadata *metadata);
/* Null unless the broker is live. */
Node *pool_broker(const Pool *pool, int32_t id);

/* Connects to all of them at the same time. Each then has a connection or a failure. */
void pool_connect(Pool *pool, const Nodes *nodes, Deadline deadline);
/* A connected node, whichever answers first. */
[[nodiscard]] Node *pool_any(Pool *pool, Deadline deadline, Error *error);

/* Closes the connection, and puts the error, with the node's address, into `failure`. */
void node_fail(Node *node, const Error *error);
/* The same for a broker that kept us waiting, which is then not waited for again for a while. */
void node_fail_silent(Node *node, int64_t waited_ms);
