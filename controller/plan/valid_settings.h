/* Kafka validates a topic's settings together, and refuses the whole request for one of them. */
#pragma once

#include "controller/plan/plan.h"

/* Completes the changes that the guard let through, so that the broker accepts them. */
void settings_make_valid(const Plan *plan, TopicPlan *topic);
