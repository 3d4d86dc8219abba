/* Positions that Kafka has dropped, and that are still a reader's. */
#pragma once

#include "controller/plan/offsets/offsets.h"

/* Adds to the absent ones those that have expired since the last pass, or that it remembered. Then
 * lists as groups all that are readers. `last` may be null. */
void remembered_review(const OffsetRules *rules, const History *last, History *fresh);
