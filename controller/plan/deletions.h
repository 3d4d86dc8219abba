/* How much a topic's changes delete. What the snapshot cannot tell is unknown, and never nothing.
 */
#pragma once

#include "controller/model/plan.h"

int64_t deletions_estimate(const Plan *plan, const TopicPlan *topic);
