/* OffsetsSafe: whether a group that stops finds its positions for as long as its records live. */
#pragma once

#include "controller/model/plan.h"

void assess_offsets(Plan *plan);
