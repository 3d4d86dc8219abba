/* A lasting record of unread records that were deleted. */
#pragma once

#include "controller/apply/pass.h"

/* Adds new losses to the state, with an event and a log line. */
void losses_record(Pass *pass);
/* For status: the latest ones. The caller owns the array. */
json_t *losses_latest(const State *state);
