/* MirrorMaker 2's mirrors of this cluster. */
#pragma once

#include "controller/model/plan.h"

void mirrors_add_readers(Plan *plan);
/* Adds a sentence for each setting of a mirror that we cannot see, and that could do harm. */
void mirrors_warn(const Policy *policy, const Facts *facts, Strings *warnings);
