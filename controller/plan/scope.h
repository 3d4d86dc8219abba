/* Which topics a policy manages. */
#pragma once

#include "controller/model/plan.h"

/* The rule that manages the topic, or null if the policy leaves it alone. */
const Rule *scope_rule(const Policy *policy, const Topic *topic);
/* Gives each topic its rule, or the reason why it is left alone. */
void scope_topics(Plan *plan);
