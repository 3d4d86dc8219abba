/* A policy's status. It owns all that it points to, and `fields_clear` frees that. */
#pragma once

#include "controller/model/conditions.h"

/* In the order of need for attention. */
typedef enum : uint8_t {
    TOPIC_FAILED,
    TOPIC_HELD,
    TOPIC_PENDING,
    TOPIC_LEFT_ALONE,
    TOPIC_APPLIED,
    TOPIC_STATES,
} TopicState;
const char *topic_state_name(TopicState state);

/* Of a topic, or of one of the brokers' defaults. */
typedef struct {
    char *name, *message;
    TopicState state;
    ReasonCode reason;
} StatusEntry;

typedef struct {
    char *id, *log_dir, *claim, *capacity, *budget, *message;
    int32_t broker;
    int64_t replicas;
} StatusVolume;

/* The offsets are text, since some clients would round such numbers. The state has these too. */
typedef struct {
    char *group, *topic, *first_offset, *last_offset, *time;
    int32_t partition;
    bool possible;
} StatusLoss;

typedef struct {
    int64_t by_state[TOPIC_STATES]; /* each is -1 until a pass has made a plan */
} StatusCounts;

/* Whether the state has originals. That outlasts its ConfigMaps. */
typedef enum : uint8_t { ORIGINALS_NONE, ORIGINALS_KEPT, ORIGINALS_LOST } OriginalsStanding;

typedef struct {
    int64_t generation; /* 0 until a controller has seen the policy */
    char *cluster_id, *requested_at;
    OriginalsStanding originals;
    Conditions conditions;
    StatusCounts counts;
    VEC(StatusVolume) volumes;
    VEC(StatusEntry) topics, defaults;
    VEC(StatusLoss) losses;
    Strings warnings;
} Status;
extern const Field STATUS_FIELDS[], STATUS_LOSS_FIELDS[];

/* From a policy, which may be null or have none. What cannot be read is left out. */
Status status_of(const json_t *policy);
json_t *status_to_json(const Status *status);
void status_clear(Status *status);
