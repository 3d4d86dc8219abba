/* When to try again for a group whose positions could not be kept. */
#pragma once

#include "controller/apply/pass.h"
#include "controller/plan/offsets/offsets.h"

/* Reports the failure, unless it is the same as the last, and puts off the next attempt. */
void offsets_note_failure(Pass *pass, const OffsetRules *rules, Group *group, const Error *error);
void offsets_put_off(const Pass *pass, const OffsetRules *rules, Group *group);
