/* The history is a pure function of the last one, the facts and the results. It is made in two
 * steps, since the plan that the results come from needs the first. */
#pragma once

#include "controller/model/plan.h"

/* `last` is null at the first pass. */
History *history_update(const Policy *policy, const History *last, const Facts *facts);
/* Notes where the readers stood, and what reached the brokers. The plan was made from this history,
 * and has taken the results. */
void history_learn(History *history, const Plan *plan, const Results *results);
