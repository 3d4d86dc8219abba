/* What brokers answer about the cluster, its topics, our rights and their disks. */
#pragma once

#include <stdint.h>

#include "common/error.h"
#include "common/text.h"

constexpr int KAFKA_NO_BROKER = -1;

/* A bit for each KafkaOperation that we may do. */
typedef int32_t KafkaRights;
constexpr int32_t KAFKA_RIGHTS_UNKNOWN = INT32_MIN;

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
    char *id; /* as Kafka's tools print it; null if the broker has no topic ids */
    bool internal;
    KafkaRights rights;
    VEC(KafkaPartition) partitions; /* items[i].index is i */
    Error error;                    /* ERROR_NOT_FOUND if a named topic does not exist */
} KafkaTopic;

typedef enum : uint8_t {
    KAFKA_ACCESS_UNKNOWN,
    KAFKA_ACCESS_GRANTED,
    KAFKA_ACCESS_DENIED
} KafkaAccess;

typedef struct {
    char *cluster_id;
    /* Without Describe on the Cluster, lists of groups and sizes silently omit things. */
    KafkaAccess describe_cluster;
    KafkaRights rights; /* on the cluster */
    bool with_topic_rights;
    VEC(KafkaBroker) brokers; /* the live ones, by id */
    VEC(KafkaTopic) topics;   /* by name */
} KafkaMetadata;

/* Borrowed, or null. */
const KafkaTopic *kafka_metadata_topic(const KafkaMetadata *metadata, const char *name);
void kafka_metadata_clear(KafkaMetadata *metadata);

/* The numbers are the protocol's. */
typedef enum : uint8_t {
    KAFKA_MAY_READ = 3,
    KAFKA_MAY_DELETE = 6,
    KAFKA_MAY_DESCRIBE = 8,
    KAFKA_MAY_DESCRIBE_CONFIGS = 10,
    KAFKA_MAY_ALTER_CONFIGS = 11,
} KafkaOperation;

static inline KafkaAccess kafka_access(KafkaRights rights, KafkaOperation operation) {
    if (rights == KAFKA_RIGHTS_UNKNOWN)
        return KAFKA_ACCESS_UNKNOWN;
    return (uint32_t)rights & (1U << operation) ? KAFKA_ACCESS_GRANTED : KAFKA_ACCESS_DENIED;
}

typedef struct {
    const char *group;
    KafkaRights rights; /* answer */
    Error error;        /* ERROR_DENIED without Describe on it */
} KafkaGroupRights;
typedef VEC(KafkaGroupRights) KafkaGroupsRights;

constexpr int64_t KAFKA_UNKNOWN_BYTES = -1;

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
