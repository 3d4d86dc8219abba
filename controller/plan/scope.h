/* Which topics a policy manages. */
#pragma once

#include "controller/plan/snapshot.h"
#include "controller/policy/policy.h"

/* The rule that manages the topic, or NULL if the policy leaves it alone. */
const Rule *scope_rule(const Policy *policy, const Topic *topic);
