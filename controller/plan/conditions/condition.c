#include "controller/plan/conditions/condition.h"

#include "common/number.h"

char *describe_wait(double wait_ms) {
    return wait_ms < SECOND_MS ? text_copy("now")
                               : text_format("in %s", DURATION_TEXT(number_from_double(wait_ms)));
}

void conclude(Plan *plan, ConditionType type, const Reason *unsafe, const Reason *unknown,
              const Reason *safe) {
    ConditionStatus status = STATUS_TRUE;
    const Reason *reason = safe;
    if (unsafe->code || unknown->code) {
        status = unsafe->code ? STATUS_FALSE : STATUS_UNKNOWN;
        reason = unsafe->code ? unsafe : unknown;
    }
    conditions_add(&plan->conditions, type, status, reason->code, reason->text);
}
