/* The size limit, segment size and trims that bring a topic to its share. */
#pragma once

#include "controller/model/plan.h"

void size_limit_propose(const Plan *plan, TopicPlan *topic);
/* Drops what the guard has left that is not worth a write. */
void size_limit_finish(TopicPlan *topic);
