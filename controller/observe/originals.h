/* Each topic's settings before our first write, kept in the state under the cluster's id. */
#pragma once

#include "controller/observe/state.h"
#include "controller/plan/plan.h"

/* Gives the snapshot's topics their originals. A re-created topic has none. */
void originals_recall(const State *state, Snapshot *snapshot);
/* Adds those of the keys that the plan is about to write for the first time, and drops those of
 * keys that are back as they were and of topics that are gone. Save the state before writing to
 * Kafka. */
void originals_update(State *state, const Plan *plan);
