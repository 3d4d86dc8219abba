/* Questions that plan answers beyond the plan itself. */
#pragma once

#include "controller/model/plan.h"

constexpr int MOST_ADDED_PARTITIONS = 100000;

/* Makes every volume that large, with the same files on it. */
[[nodiscard]] bool what_if_capacity(Policy *policy, Snapshot *snapshot, int64_t capacity_bytes,
                                    Error *error);
/* Takes "TOPIC=COUNT". The new partitions are empty, go to the volumes with the fewest replicas,
 * and take an equal part of the topic's traffic. */
[[nodiscard]] bool what_if_partitions(Snapshot *snapshot, const char *pair, Error *error);

/* The capacity at which the volume would hold each sized topic for its whole time limit, at today's
 * traffic. Other topics count as they are. UNKNOWN if it has no such topic. */
int64_t what_if_all_retention_bytes(const Plan *plan, const VolumePlan *volume);
/* The topic's history once its changes have taken effect, or UNKNOWN. */
int64_t what_if_history_ms(const Plan *plan, const TopicPlan *topic);
