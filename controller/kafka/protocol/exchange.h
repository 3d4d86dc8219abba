/* Sends tasks to their brokers once: to all brokers at the same time, batched and pipelined. */
#pragma once

#include "controller/kafka/protocol/gate.h"
#include "controller/kafka/protocol/pool.h"

/* Each pending task must have a node. Afterwards none is pending, and their order has changed. */
void exchange_run(Pool *pool, KafkaGate *gate, const Batch *all, Deadline deadline);
