/* Counts and logs the results of a pass, and sends the events for them. */
#pragma once

#include "controller/report/reporter.h"

/* The plan has taken the results. */
void announce_results(Reporter *reporter, const Results *results);
