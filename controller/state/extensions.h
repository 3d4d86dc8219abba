/* The state's records of the positions that we keep, and of whether extensions hold. */
#pragma once

#include "controller/model/history.h"
#include "controller/state/state.h"

/* Gives the facts both. */
void extensions_recall(const State *state, Facts *facts);
/* Makes them what the history has. */
void extensions_update(State *state, const History *history);

/* Adds what every other policy, deleted ones too, has recorded about that cluster, by group.
 * `namespaces` is where to look; none means all. */
[[nodiscard]] bool extensions_of_others(const State *state, K8sClient *client,
                                        const Strings *namespaces, const char *cluster_id,
                                        Deadline deadline, Extensions *extensions, Error *error);
