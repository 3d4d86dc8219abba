/* A rule's minRetention, as a reader that stays that far behind the clock. */
#pragma once

#include "controller/model/plan.h"

void min_retention_add_reader(Plan *plan);
