/* For brokers on which extension does not work: a ledger for each idle group, as a sidecar would
 * keep one, and a restore after expiry. */
#pragma once

#include "controller/apply/pass.h"
#include "controller/plan/offsets/offsets.h"
#include "controller/state/extensions.h"

/* Saves a ledger for each group that lacks one. */
void fallback_save(Pass *pass, const OffsetRules *rules);
/* Puts back one group's expired positions, and moves those that are still to be kept to `next`. */
void fallback_restore(Pass *pass, const OffsetRules *rules, const Extension *expired, size_t count,
                      Extensions *next);
void fallback_remove(Pass *pass, const char *group);
