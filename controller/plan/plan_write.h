/* A plan in words and as JSON. The caller owns each result. */
#pragma once

#include "controller/model/plan.h"

/* "nothing", "about 2Gi" or "an unknown amount". */
char *describe_deleted_bytes(int64_t bytes);
char *describe_loss(const Loss *loss);
char *topic_plan_why(const Plan *plan, const TopicPlan *topic);
/* Its `topics`, `lags` and `offsets` are empty, for the caller to fill in or to print one at a
 * time. */
json_t *plan_outline_to_json(const Plan *plan);
json_t *topic_plan_to_json(const Plan *plan, const TopicPlan *topic);
/* Null for a group that is not behind. */
json_t *lag_to_json(const Lag *lag);
/* Null for an action that is not about a group. */
json_t *offset_action_to_json(const Plan *plan, size_t index);
/* For such an action, and those like it on that many partitions. */
char *describe_offset_action(const Action *action, size_t partitions);
