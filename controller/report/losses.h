/* A lasting record of unread records that were deleted. */
#pragma once

#include "controller/report/reporter.h"

#define LOSSES_SECTION "losses"

/* Adds new losses to the state, with an event and a log line. */
void losses_record(Reporter *reporter, const Plan *plan);
/* Gives the status the latest ones. */
void losses_add_latest(const State *state, Status *status);
