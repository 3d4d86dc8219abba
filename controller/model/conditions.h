/* A policy's conditions, as the plan, the report and the status have them. */
#pragma once

#include "common/json_fields.h"
#include "controller/model/reason.h"

typedef enum : uint8_t {
    CONDITION_OTHER, /* of a later release */
    CONDITION_READY,
    CONDITION_RECONCILING,
    CONDITION_STALLED,
    CONDITION_DISK_SAFE, /* the plan has these three */
    CONDITION_RECORDS_SAFE,
    CONDITION_OFFSETS_SAFE,
    CONDITION_COUNT,
} ConditionType;
typedef enum : uint8_t { STATUS_UNKNOWN, STATUS_TRUE, STATUS_FALSE } ConditionStatus;

typedef struct {
    ConditionType type;
    ConditionStatus status;
    ReasonCode reason;
    char *message;
    int64_t generation; /* these two are only in the status */
    char *since;
} Condition;
typedef VEC(Condition) Conditions;
extern const Field CONDITION_FIELDS[];

/* Copies as much of the message as a status may have. */
void conditions_add(Conditions *conditions, ConditionType type, ConditionStatus status,
                    ReasonCode reason, const char *message);
/* Or null. */
Condition *conditions_find(const Conditions *conditions, ConditionType type);
void conditions_clear(Conditions *conditions);

const char *condition_type_name(ConditionType type);
const char *condition_status_name(ConditionStatus status);

constexpr int LONGEST_MESSAGE_BYTES = 1024;
