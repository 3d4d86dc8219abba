/* What the user should look into: patterns in the policy that do nothing, since a mistyped name
 * leaves its topic to a wildcard, and what the sources of readers have found. */
#pragma once

#include "controller/model/plan.h"

/* A sentence for each. The caller clears the list. */
Strings plan_warnings(const Plan *plan);
