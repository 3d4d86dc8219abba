/* The inside of a Kafka handle, and how a call runs its tasks. Private to this folder. */
#pragma once

#include "common/map.h"
#include "controller/kafka/protocol/exchange.h"
#include "controller/kafka/protocol/messages.h"

typedef struct Kafka Kafka;

struct Kafka {
    KafkaSettings settings;
    Token token; /* also the reader's */
    Pool pool;
    KafkaGate gate;
    Map leaders;       /* topic to KafkaBrokerIds, by partition */
    Map coordinators;  /* group to Node */
    VEC(int32_t) live; /* the brokers of the last metadata */
    int64_t live_at_ms;
    Kafka *reader; /* a second client, for the reads that kafka.h lets a second thread make */
};

typedef struct {
    /* Gives each task a node or an error. Fails if the cluster cannot be reached. */
    bool (*find)(Kafka *kafka, Tasks *tasks, Deadline deadline, Error *error);
    /* Drops what was remembered about where the task goes. Null if nothing is. */
    void (*forget)(Kafka *kafka, const Task *task);
} Route;

/* To the broker whose id is `number`, and to whichever answers. */
extern const Route route_broker, route_any;

/* Clears the item's error. */
void tasks_add(Tasks *tasks, const char *name, int32_t number, void *item, Error *error);
/* Runs the tasks and empties the list. A read that went to the wrong broker is tried again. */
[[nodiscard]] bool client_run(Kafka *kafka, const Route *route, const Request *request,
                              Tasks *tasks, const void *context, Deadline deadline, Error *error);
/* Runs two lists in turn, each with its own request. */
[[nodiscard]] bool client_run_both(Kafka *kafka, const Route *route, const Request *first,
                                   const Request *second, Tasks tasks[2], Deadline deadline,
                                   Error *error);
/* One task for any broker, whose failure is the call's. */
[[nodiscard]] bool client_ask(Kafka *kafka, const Request *request, void *item, const void *context,
                              Deadline deadline, Error *error);
