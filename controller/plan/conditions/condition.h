/* What the three safety conditions share. */
#pragma once

#include "controller/model/plan.h"

/* Adds a condition from the first of the three reasons that was given. */
void conclude(Plan *plan, ConditionType type, const Reason *unsafe, const Reason *unknown,
              const Reason *safe);
/* "in 2h", or "now". The caller frees it. */
char *describe_wait(double wait_ms);
