/* Writes the policy's status only when there is news. */
#pragma once

#include "controller/report/reporter.h"

/* Adds generations and transition times to `status`, and writes it unless the current one says the
 * same. A safety condition that turns False, or stops being so, gets an event. If the write
 * fails, a small status that says so is tried in its place. */
[[nodiscard]] bool status_write(Reporter *reporter, Status *status, Error *error);
