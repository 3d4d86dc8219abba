/* Every request passes a gate, which counts it and may refuse a write. */
#pragma once

#include <stdint.h>

#include "common/error.h"

/* Runs on the calling thread right before each request that changes Kafka. If it fails, the request
 * is not sent, and its items get that error. A write is never retried. One that ends in
 * ERROR_TIMEOUT, ERROR_CANCELLED or a lost connection may still have been applied. */
typedef bool KafkaWriteHook(void *context, Error *error);

/* Requests sent so far, not counting those that set up a connection. */
typedef struct {
    int64_t reads, writes;
} KafkaRequestCounts;

typedef struct {
    KafkaWriteHook *hook;
    void *context;
    KafkaRequestCounts counts;
} KafkaGate;
