/* Turns shares into size limits, keeping those that are near enough already. */
#pragma once

#include "controller/model/plan.h"

void settle_limits(Plan *plan);
