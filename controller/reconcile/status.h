/* Writing the policy's status only when there is news. Private to this folder. */
#pragma once

#include "controller/reconcile/pass.h"

/* The time for a status that tells of a failure, which may have used up the pass's own. */
#define STATUS_LIMIT_MS (15 * SECOND_MS)

/* The status as the API server has it, which the watch may not show yet. Borrowed; may be NULL. */
const json_t *status_current(const Pass *pass);
/* Adds generations and transition times to `status`, and writes it unless the current one says the
 * same. A safety condition that turns False, or stops being so, gets an event. If the write
 * fails, a small status that says so is tried in its place. */
bool status_write(Pass *pass, json_t *status, Error *error);
/* Before a pass: forgets our last write once the watch has delivered it. */
void status_catch_up(Reconciler *reconciler, const json_t *object);
