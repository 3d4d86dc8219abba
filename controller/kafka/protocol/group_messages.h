/* The questions and answers of requests about groups. */
#pragma once

#include <stdint.h>

#include "common/error.h"
#include "common/text.h"

typedef enum : uint8_t {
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

void kafka_group_clear(KafkaGroup *group);

typedef struct {
    int32_t broker;
    Error error;
} KafkaBrokerFailure;

typedef struct {
    VEC(KafkaGroup) groups; /* by name */
    /* Live brokers whose groups are missing. Groups can be missing without one: see
     * coordinator_check.h. */
    VEC(KafkaBrokerFailure) failures;
} KafkaGroupList;

void kafka_group_list_clear(KafkaGroupList *list);

typedef struct {
    const char *group;
    bool exists; /* answer, as are the next two */
    KafkaGroupType type;
    int32_t members;
    Error error;
} KafkaGroupState;
typedef VEC(KafkaGroupState) KafkaGroupStates;
