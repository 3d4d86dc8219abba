/* What the brokers say that we may do. Asking changes nothing. */
#pragma once

#include "controller/kafka/metadata.h"

/* The numbers are the protocol's. */
typedef enum {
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

/* The metadata of all topics, with our rights on each, which cost the broker more to work out. */
bool kafka_topic_rights(Kafka *kafka, KafkaMetadata *metadata, Deadline deadline, Error *error);

typedef struct {
    const char *group;
    KafkaRights rights; /* answer */
    Error error;        /* ERROR_DENIED without Describe on it */
} KafkaGroupRights;
typedef VEC(KafkaGroupRights) KafkaGroupsRights;

/* Ask only about groups that exist: in a new cluster, the question creates __consumer_offsets. */
bool kafka_group_rights(Kafka *kafka, KafkaGroupsRights *groups, Deadline deadline, Error *error);
void kafka_groups_rights_clear(KafkaGroupsRights *groups);
