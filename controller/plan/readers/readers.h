/* One list of who still needs which records: a pure function of the policy, the facts and the
 * history. The guard, sizing, lags and losses do not ask where a reader came from. */
#pragma once

#include "controller/model/plan.h"

/* A source adds its readers to the plan's list. The topics have their rules by then. */
typedef void ReaderSource(Plan *plan);

/* Fills the list, and then finds each partition's slowest reader, each lag, and what was lost.
 * Whatever cannot be read counts as unread. */
void readers_find(Plan *plan);
