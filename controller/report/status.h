/* What a pass puts into the policy's status. Each function writes it if it has changed. */
#pragma once

#include "controller/report/reporter.h"

[[nodiscard]] bool status_report_plan(Reporter *reporter, const Plan *plan, Error *error);
/* For a pass that made no plan. `holding` is the condition that is then True: Reconciling, Stalled,
 * or CONDITION_OTHER for none. `facts` may be null. */
[[nodiscard]] bool status_report_standing(Reporter *reporter, const Facts *facts,
                                          ConditionType holding, ReasonCode reason,
                                          const char *message, Error *error);
