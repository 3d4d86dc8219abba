/* Patterns in a policy that do nothing. A mistyped name leaves its topic to a wildcard. */
#pragma once

#include "controller/model/plan.h"

/* A sentence for each, with the nearest topic's name. The caller owns the array. */
json_t *unmatched_patterns(const Plan *plan);
