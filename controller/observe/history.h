/* What is remembered between passes. It lives in the last snapshot, and is carried into the next,
 * so that the planner sees nothing but a snapshot. No I/O and no clock. */
#pragma once

#include "controller/model/plan.h"

/* Completes a fresh snapshot with rates and kept answers. `last` is null at the first pass. */
void history_carry(const Policy *policy, const Snapshot *last, Snapshot *fresh);
/* Notes where the readers stood. `snapshot` is the one that the plan was made from. */
void history_note_plan(Snapshot *snapshot, const Plan *plan);
/* Note what reached the broker. The topic's settings stay as they were read. */
void history_note_changes(Topic *topic, const TopicPlan *plan, int64_t now_ms);
void history_note_trim(Topic *topic, int32_t partition, int64_t now_ms);
