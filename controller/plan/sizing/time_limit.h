/* The retention.ms and segment.ms that a topic is to have, before the guard has its say. */
#pragma once

#include "controller/model/plan.h"

void time_limit_propose(const Plan *plan, TopicPlan *topic);
