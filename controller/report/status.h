/* What a pass puts into the policy's status. */
#pragma once

#include "controller/apply/pass.h"

/* How a pass that made no plan ended. */
typedef enum { STANDING_RECONCILING, STANDING_STALLED, STANDING_SUSPENDED } Standing;
/* Each writes the status if it has changed. */
[[nodiscard]] bool status_report_plan(Pass *pass, Error *error);
[[nodiscard]] bool status_report_standing(Pass *pass, Standing standing, ReasonCode reason,
                                          const char *message, Error *error);
