/* What we wrote, to tell our own writes from other people's. */
#pragma once

#include "controller/model/plan.h"

/* Brokers learn of a write one by one. Where a topic that was just read still has its settings from
 * before our write, this puts ours in. It is the last step of observing, and `last` may be null. */
void writes_mend_lag(const History *last, Facts *facts);
/* Compares the settings with those that were expected, and marks the topics: failed, reverted,
 * edited. An edit of the policy or a request for a pass forgives reverts and refusals. */
void writes_review(const Policy *policy, const History *last, History *fresh);
void writes_learn(History *history, const Plan *plan, const Results *results);
