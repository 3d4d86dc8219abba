/* The questions and answers of requests to partitions' leaders. */
#pragma once

#include <stdint.h>

#include "common/error.h"
#include "common/text.h"

constexpr int64_t KAFKA_LATEST = -1; /* the high watermark, open transactions included */
constexpr int64_t KAFKA_EARLIEST = -2;
/* The record with the highest timestamp, which may be a deleted one whose segment is still there.
 * ERROR_UNSUPPORTED before Kafka 3.0. */
constexpr int64_t KAFKA_HIGHEST_STAMP = -3;

typedef struct {
    const char *topic;
    int32_t partition;
    int64_t at_ms; /* one of the above, or a time */
    /* Answer. For a time: the first record stamped at or after it, or -1 in both if there is none.
     * Kafka searches only the first segment that has such a record, so where that one is deleted it
     * says -1 whatever follows. */
    int64_t offset, timestamp_ms;
    Error error;
} KafkaOffsetQuery;
typedef VEC(KafkaOffsetQuery) KafkaOffsetQueries;

typedef struct {
    const char *topic;
    int32_t partition;
    int64_t offset; /* between the log's start and its end */
    /* Answer. False only if nothing but transaction markers lies from `offset` up to `end`. */
    bool has_records;
    int64_t end; /* the high watermark of the replica that answered, which may lag */
    Error error;
} KafkaTail;
typedef VEC(KafkaTail) KafkaTails;

typedef struct {
    const char *topic;
    int32_t partition;
    int64_t offset;     /* between the log's start and its end */
    int32_t most_bytes; /* to read, unless the first batch is larger */
    /* Answer. The batches from the one that holds `offset` on: [first, end), and their size. */
    int64_t first, end, bytes;
    int64_t stamp_ms; /* the highest in the first of them; negative if it has none */
    Error error;
} KafkaSample;
typedef VEC(KafkaSample) KafkaSamples;

typedef struct {
    const char *topic;
    int32_t partition;
    int64_t before; /* records below this offset go; a negative one is refused */
    int64_t start;  /* answer: the lowest start among the log's replicas */
    Error error;
} KafkaTrim;
typedef VEC(KafkaTrim) KafkaTrims;
