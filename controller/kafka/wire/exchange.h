/* Sends tasks to their brokers once: to all brokers at the same time, batched and pipelined. */
#pragma once

#include "controller/kafka/wire/pool.h"

/* Every request passes here. */
typedef struct {
    KafkaWriteHook *hook;
    void *context;
    KafkaRequestCounts counts;
} Gate;

/* Each pending task must have a node. Afterwards none is pending, and their order has changed. */
void exchange_run(Pool *pool, Gate *gate, const Batch *all, Deadline deadline);
