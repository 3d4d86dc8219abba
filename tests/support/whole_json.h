/* A whole plan or snapshot as one tree, which the product never needs. */
#pragma once

#include "controller/model/plan.h"
#include "controller/model/snapshot_write.h"
#include "controller/plan/plan_write.h"

static inline json_t *plan_to_json(const Plan *plan) {
    json_t *json = plan_outline_to_json(plan);
    vec_foreach (topic, &plan->topics)
        json_array_append_new(json_at(json, "topics"), topic_plan_to_json(plan, topic));
    vec_foreach (lag, &plan->lags)
        json_array_append_new(json_at(json, "lags"), lag_to_json(lag));
    return json;
}

static inline json_t *snapshot_to_json(const Snapshot *snapshot) {
    json_t *json = snapshot_outline_to_json(snapshot);
    vec_foreach (topic, &snapshot->topics)
        json_array_append_new(json_at(json, "topics"), snapshot_topic_to_json(snapshot, topic));
    vec_foreach (group, &snapshot->groups)
        json_array_append_new(json_at(json, "groups"), snapshot_group_to_json(snapshot, group));
    return json;
}
