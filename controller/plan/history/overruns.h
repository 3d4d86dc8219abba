/* Deletions that passed a reader between two looks. One that has committed again since then leaves
 * no trace in the later look. */
#pragma once

#include "controller/model/plan.h"

/* Gives `fresh` the new ones, and the recent ones of `last`. */
void overruns_find(const Policy *policy, const History *last, History *fresh);
