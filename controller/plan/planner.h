/* The planner: a pure function from a policy and a snapshot to a plan. It has no I/O and no clock.
 * docs/sizing.md explains the arithmetic. */
#pragma once

#include "controller/model/plan.h"

Plan *plan_make(const Policy *policy, const Snapshot *snapshot);
/* Works out the volumes' worst cases and the conditions again, after `applied` has changed. */
void plan_assess(Plan *plan);
/* The same for the last condition alone, after positions were kept. */
void plan_assess_offsets(Plan *plan);
/* Withdraws the topic's changes if it has a block. For one that came after the plan was made. */
void topic_plan_obey_block(TopicPlan *topic);
/* Runs the first two steps, which is enough to know what to ask the brokers. */
Plan *plan_begin(const Policy *policy, const Snapshot *snapshot);
