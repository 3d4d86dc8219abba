/* Patterns in a policy that do nothing. A mistyped name leaves its topic to a wildcard. */
#pragma once

#include "controller/model/plan.h"

/* A sentence for each, with the nearest topic's name. The caller clears the list. */
Strings unmatched_patterns(const Plan *plan);
