#include "controller/model/conditions.h"

const char *condition_type_name(ConditionType type) {
    static const char *const names[] = {nullptr,    "Ready",       "Reconciling", "Stalled",
                                        "DiskSafe", "RecordsSafe", "OffsetsSafe"};
    return type < COUNT_OF(names) ? names[type] : nullptr;
}

const char *condition_status_name(ConditionStatus status) {
    static const char *const names[] = {"Unknown", "True", "False"};
    return status < COUNT_OF(names) ? names[status] : nullptr;
}

const Field CONDITION_FIELDS[] = {
    FIELD(Condition, type, "type", .name = condition_type_name),
    FIELD(Condition, status, "status", .name = condition_status_name),
    FIELD(Condition, reason, "reason", .name = reason_name),
    FIELD(Condition, message, "message", .always = true),
    FIELD(Condition, generation, "observedGeneration"),
    FIELD(Condition, since, "lastTransitionTime"),
    {},
};

void conditions_add(Conditions *conditions, ConditionType type, ConditionStatus status,
                    ReasonCode reason, const char *message) {
    vec_push(conditions,
             {type, status, reason, .message = text_valid_utf8(message, LONGEST_MESSAGE_BYTES)});
}

Condition *conditions_find(const Conditions *conditions, ConditionType type) {
    vec_foreach (condition, conditions)
        if (condition->type == type)
            return condition;
    return nullptr;
}

void conditions_clear(Conditions *conditions) {
    vec_foreach (condition, conditions)
        fields_clear(CONDITION_FIELDS, condition);
    vec_clear(conditions);
}
