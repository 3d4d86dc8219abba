/* librdkafka's admin client, which reads and changes topics' settings. Private to this folder. */
#pragma once

#include <librdkafka/rdkafka.h>

#include "controller/kafka/client.h"

/* Tasks are topics, by name. */
typedef struct {
    rd_kafka_admin_op_t operation;
    const char *acl_operation;
    bool writes;
    /* Adds a task's keys to its resource, and returns how many there are. */
    size_t (*fill)(rd_kafka_ConfigResource_t *resource, const Task *task, const void *context);
    /* Takes the answer of a task that succeeded. May be NULL. */
    void (*take)(const rd_kafka_ConfigResource_t *resource, const Task *task, const void *context);
} AdminCall;

/* Like client_run. Starts librdkafka if it is not running. */
bool admin_run(Kafka *kafka, const AdminCall *call, Tasks *tasks, const void *context,
               Deadline deadline, Error *error);
void admin_free(Admin *admin);
