/* Writes the policy's status only when there is news. */
#pragma once

#include "controller/apply/pass.h"

/* Adds generations and transition times to `status`, and writes it unless the current one says the
 * same. A safety condition that turns False, or stops being so, gets an event. If the write
 * fails, a small status that says so is tried in its place. */
[[nodiscard]] bool status_write(Pass *pass, json_t *status, Error *error);
/* Before a pass: forgets our last write once the watch has delivered it. */
void status_catch_up(Session *session, const json_t *object);
