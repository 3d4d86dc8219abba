/* Deletions that passed a reader between two looks. One that has committed again since then leaves
 * no trace in the later look. No I/O and no clock. */
#pragma once

#include "controller/model/policy/policy.h"
#include "controller/model/snapshot.h"

/* Gives `fresh` the new ones, and the recent ones of `last`. */
void overruns_find(const Policy *policy, const Snapshot *last, Snapshot *fresh);
