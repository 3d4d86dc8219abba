/* Writing the policy's status only when there is news. Private to this folder. */
#pragma once

#include "controller/reconcile/pass.h"

/* The status as the API server has it, which the watch may not show yet. Borrowed; may be NULL. */
const json_t *status_current(const Pass *pass);
/* Adds generations and transition times to `status`, and writes it unless the current one says the
 * same. A safety condition that turns False, or stops being so, gets an event. */
bool status_write(Pass *pass, json_t *status, Error *error);
/* Before a pass: forgets our last write once the watch has delivered it. */
void status_catch_up(Reconciler *reconciler, const json_t *object);
