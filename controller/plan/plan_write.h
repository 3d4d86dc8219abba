/* A plan in words and as JSON. The caller owns each result. */
#pragma once

#include "controller/model/plan.h"

/* "nothing", "about 2Gi" or "an unknown amount". */
char *describe_deleted_bytes(int64_t bytes);
char *describe_loss(const Loss *loss);
char *topic_plan_why(const Plan *plan, const TopicPlan *topic);
/* Its `topics` and `lags` are empty, for the caller to fill in or to print one at a time. */
json_t *plan_outline_to_json(const Plan *plan);
json_t *topic_plan_to_json(const Plan *plan, const TopicPlan *topic);
/* Null for a group that is not behind. */
json_t *lag_to_json(const Lag *lag);
