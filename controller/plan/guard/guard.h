/* The guard. It sees all that is proposed for a topic, with the limits that stay in force, and
 * takes back whatever could cost a reader a record. Each rule judges what the rules before it have
 * left. */
#pragma once

#include "controller/model/plan.h"

void guard_review(const Plan *plan, TopicPlan *topic);
