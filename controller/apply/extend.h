/* Extension: committing an idle group's positions again, with a retention time. */
#pragma once

#include "controller/apply/pass.h"
#include "controller/plan/offsets/offsets.h"

/* Commits the positions that are due, with a retention time, and notes that in the snapshot. */
void extend_due(Pass *pass, const OffsetRules *rules);
/* Finds out whether the cluster honours such commits. */
void extend_verify(Pass *pass, const OffsetRules *rules);
