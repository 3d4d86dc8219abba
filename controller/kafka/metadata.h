/* The cluster's brokers and topics. Asking never creates a topic. */
#pragma once

#include "controller/kafka/kafka.h"

#define KAFKA_NO_BROKER (-1)

/* A bit for each operation that we may do; see rights.h. */
typedef int32_t KafkaRights;
#define KAFKA_RIGHTS_UNKNOWN INT32_MIN

typedef struct {
    int32_t id;
    char *host;
    int32_t port;
} KafkaBroker;

typedef struct {
    int32_t *items;
    size_t count;
} KafkaBrokerIds;

typedef struct {
    int32_t index;
    int32_t leader; /* or KAFKA_NO_BROKER */
    KafkaBrokerIds replicas;
    uint64_t out_of_sync; /* a bit for each of the first 64 of them */
} KafkaPartition;

/* `replica` points to one of the partition's. */
static inline bool kafka_is_in_sync(const KafkaPartition *partition, const int32_t *replica) {
    ptrdiff_t place = replica - partition->replicas.items;
    return place >= 64 || !(partition->out_of_sync >> place & 1);
}

typedef struct {
    char *name;
    char *id; /* as Kafka's tools print it; NULL if the broker has no topic ids */
    bool internal;
    KafkaRights rights;
    VEC(KafkaPartition) partitions; /* items[i].index is i */
    Error error;                    /* ERROR_NOT_FOUND if a named topic does not exist */
} KafkaTopic;

typedef enum { KAFKA_ACCESS_UNKNOWN, KAFKA_ACCESS_GRANTED, KAFKA_ACCESS_DENIED } KafkaAccess;

typedef struct {
    char *cluster_id;
    /* Without Describe on the Cluster, lists of groups and sizes silently omit things. */
    KafkaAccess describe_cluster;
    KafkaRights rights; /* on the cluster */
    bool with_topic_rights;
    VEC(KafkaBroker) brokers; /* the live ones, by id */
    VEC(KafkaTopic) topics;   /* by name */
} KafkaMetadata;

/* `topics` is NULL for all that we may describe, and an empty list for none. */
bool kafka_metadata(Kafka *kafka, const Strings *topics, KafkaMetadata *metadata, Deadline deadline,
                    Error *error);
/* Borrowed, or NULL. */
const KafkaTopic *kafka_metadata_topic(const KafkaMetadata *metadata, const char *name);
void kafka_metadata_clear(KafkaMetadata *metadata);
