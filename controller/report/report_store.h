/* Stores the report when something else was written, or when someone has asked for it. */
#pragma once

#include "controller/apply/pass.h"

/* Writes the figures of report.h if they are due. A failure is logged, and fails nothing. */
void report_store(Pass *pass);
