/* A whole plan or snapshot as one tree, which the product never needs. */
#pragma once

#include "controller/model/plan.h"
#include "controller/model/snapshot/read.h"
#include "controller/model/snapshot/write.h"
#include "controller/plan/plan_write.h"

static inline json_t *plan_to_json(const Plan *plan) {
    json_t *json = plan_outline_to_json(plan);
    vec_foreach (topic, &plan->topics)
        json_array_append_new(json_at(json, "topics"), topic_plan_to_json(plan, topic));
    vec_foreach (lag, &plan->lags)
        json_array_append_new(json_at(json, "lags"), lag_to_json(lag));
    for (size_t i = 0; i < plan->actions.count; i++)
        json_append_at(json, "offsets", offset_action_to_json(plan, i));
    return json;
}

static inline json_t *snapshot_to_json(const History *history) {
    json_t *json = snapshot_outline_to_json(history);
    for (size_t i = 0; i < history->topics.count; i++)
        json_append_at(json, "topics", snapshot_topic_to_json(history, i));
    for (size_t i = 0; i < history->groups.count; i++)
        json_append_at(json, "groups", snapshot_group_to_json(history, i));
    return json;
}

/* Declares a snapshot, and reads it. */
#define SNAPSHOT_FROM(name, json) \
    SCOPED(snapshot_clear) Snapshot name = {}; \
    if (!snapshot_from_json(json, &(name), nullptr)) \
    abort()
