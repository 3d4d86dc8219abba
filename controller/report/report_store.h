/* Stores the report when something else was written, or when someone has asked for it. */
#pragma once

#include "controller/report/reporter.h"

/* Writes the figures of report.h if they are due. `plan` may be null. A failure is logged, and
 * fails nothing. */
void report_store(Reporter *reporter, Plan *plan, bool carried_out);
