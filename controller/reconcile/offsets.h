/* The steps by which a pass keeps idle groups' positions. Private to this folder. */
#pragma once

#include "controller/observe/extensions.h"
#include "controller/plan/offsets.h"
#include "controller/reconcile/pass.h"

/* Commits the positions that are due, with a retention time, and notes that in the snapshot. */
void extend_due(Pass *pass, const OffsetRules *rules);
/* Finds out whether the cluster honours such commits. */
void extend_verify(Pass *pass, const OffsetRules *rules);

/* Where it does not: saves a ledger for each group that lacks one. */
void fallback_save(Pass *pass, const OffsetRules *rules);
/* Puts back one group's expired positions, and moves those that are still to be kept to `next`. */
void fallback_restore(Pass *pass, const OffsetRules *rules, const Extension *expired, size_t count,
                      Extensions *next);
void fallback_remove(Pass *pass, const char *group);

/* Reports the failure, unless it is the same as the last, and puts off the next attempt. */
void offsets_note_failure(Pass *pass, const OffsetRules *rules, Group *group, const Error *error);
