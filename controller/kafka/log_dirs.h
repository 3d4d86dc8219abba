/* What each broker has on its disks, including topics that we may not describe. */
#pragma once

#include "controller/kafka/kafka.h"

#define KAFKA_UNKNOWN_BYTES INT64_C(-1)

typedef struct {
    int32_t partition;
    bool future; /* a copy on its way from another directory of the same broker */
    int64_t bytes;
} KafkaReplicaSize;

typedef struct {
    char *name;
    VEC(KafkaReplicaSize) replicas;
} KafkaDirTopic;

typedef struct {
    char *path;
    int64_t total_bytes, usable_bytes; /* or KAFKA_UNKNOWN_BYTES */
    VEC(KafkaDirTopic) topics;
    Error error; /* the directory is offline */
} KafkaLogDir;

typedef struct {
    int32_t broker;
    VEC(KafkaLogDir) dirs; /* by path; never empty without an error */
    Error error;
} KafkaBrokerDirs;
typedef VEC(KafkaBrokerDirs) KafkaLogDirs;

/* Fills an empty list with an item for each live broker, by id. */
bool kafka_log_dirs(Kafka *kafka, KafkaLogDirs *brokers, Deadline deadline, Error *error);
void kafka_log_dirs_clear(KafkaLogDirs *brokers);
