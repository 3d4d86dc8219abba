/* What is known of idle groups' positions: how long they have stood still, and what keeps them. */
#pragma once

#include "controller/model/plan.h"

/* From the last history, which may be null, and from the records that the state has. */
void positions_review(const Policy *policy, const History *last, History *fresh);
void positions_learn(History *history, const Plan *plan, const Results *results);
