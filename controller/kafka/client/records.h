/* Reading records, through librdkafka, which knows their formats, compression and transactions. Its
 * handle lives for one call, and joins no group. */
#pragma once

#include "controller/kafka/client/kafka.h"

typedef struct {
    const char *topic;
    int32_t partition;
    int64_t next, end; /* the records [next, end) are read, and `next` moves past each */
    Error error;       /* why it stopped short of `end` */
} KafkaScan;
typedef VEC(KafkaScan) KafkaScans;

/* It is borrowed for the length of a call. A tombstone has no value. */
typedef struct {
    const uint8_t *key, *value;
    size_t key_bytes, value_bytes;
    int64_t time_ms;
} KafkaRecord;
typedef void KafkaRecordListener(void *context, size_t scan, const KafkaRecord *record);

/* Needs Read on the topics. Aborted records are left out. With nothing to read, it sends nothing.
 */
void kafka_read_records(Kafka *kafka, KafkaScans *scans, KafkaRecordListener *take, void *context,
                        Deadline deadline);
void kafka_scans_clear(KafkaScans *scans);
