/* A whole plan as one tree, which the product never needs. */
#pragma once

#include "controller/plan/plan.h"

static inline json_t *plan_to_json(const Plan *plan) {
    json_t *json = plan_outline_to_json(plan);
    vec_foreach (topic, &plan->topics)
        json_array_append_new(json_at(json, "topics"), topic_plan_to_json(plan, topic));
    vec_foreach (lag, &plan->lags)
        json_array_append_new(json_at(json, "lags"), lag_to_json(lag));
    return json;
}
