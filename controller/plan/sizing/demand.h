/* What each partition wants and needs, from its size, its traffic and its readers. */
#pragma once

#include "controller/model/plan.h"

void demand_estimate(Plan *plan);
