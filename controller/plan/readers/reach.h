/* How far back a reader is protected, where that is not its position: `rewind` and `maxLag`. What
 * the known timestamps cannot settle is protected, and the partition's `wanted_ms` then says what
 * to ask.
 */
#pragma once

#include "controller/model/plan.h"

/* The first offset that is protected for a reader that would go on from `next`. */
int64_t reach_offset(const Plan *plan, const ReaderRule *rule, PartitionPlan *partition,
                     int64_t next);
/* Whether all that the log has lost is older than the reader's maxLag. */
bool reach_excuses_loss(const Plan *plan, const ReaderRule *rule, const PartitionHistory *log);
