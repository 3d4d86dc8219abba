/* Groups of every type: which exist, and which have members. */
#pragma once

#include "controller/kafka/kafka.h"

typedef enum {
    KAFKA_GROUP_CLASSIC,  /* also every group of a broker that has no types */
    KAFKA_GROUP_CONSUMER, /* KIP-848 */
    KAFKA_GROUP_STREAMS,
    KAFKA_GROUP_SHARE,
    KAFKA_GROUP_OTHER, /* newer than this program */
} KafkaGroupType;

/* In lower case: "classic". */
const char *kafka_group_type_name(KafkaGroupType type);

typedef struct {
    char *name;
    KafkaGroupType type;
    char *protocol_type; /* "consumer", "connect", ...; "" if the group never had members */
    char *state;         /* "Empty", "Stable", ...; "" if the broker does not say */
} KafkaGroup;

typedef struct {
    int32_t broker;
    Error error;
} KafkaBrokerFailure;

typedef struct {
    VEC(KafkaGroup) groups; /* by name */
    /* Live brokers whose groups are missing. Groups can be missing without one: see roll_call.h. */
    VEC(KafkaBrokerFailure) failures;
} KafkaGroupList;

bool kafka_list_groups(Kafka *kafka, KafkaGroupList *list, Deadline deadline, Error *error);
void kafka_group_list_clear(KafkaGroupList *list);

typedef struct {
    const char *group;
    bool exists; /* answer, as are the next two */
    KafkaGroupType type;
    int32_t members;
    Error error;
} KafkaGroupState;
typedef VEC(KafkaGroupState) KafkaGroupStates;

/* Costs a request or more per group, so prefer the state in the list where there are many. */
bool kafka_describe_groups(Kafka *kafka, KafkaGroupStates *groups, Deadline deadline, Error *error);
void kafka_group_states_clear(KafkaGroupStates *groups);
