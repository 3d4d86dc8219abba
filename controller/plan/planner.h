/* The planner: a pure function from a policy, and a history with its facts, to a plan. It has no
 * I/O and no clock. docs/sizing.md explains the arithmetic. */
#pragma once

#include "controller/model/plan.h"

Plan *plan_make(const Policy *policy, const History *history);
/* The same in two parts. The first is enough to know which timestamps to ask the brokers for. */
Plan *plan_begin(const Policy *policy, const History *history);
void plan_finish(Plan *plan);
/* Works out the volumes' worst cases and the conditions again, after `applied` has changed. */
void plan_assess(Plan *plan);
