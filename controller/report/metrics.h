/* A pass's figures as metrics. */
#pragma once

#include "common/metrics.h"
#include "controller/apply/pass.h"

void export_offsets(const Pass *pass, Metrics *metrics);
void export_counters(const Session *session, Metrics *metrics);
/* From the status, so that they are there also after a pass that failed. */
void export_conditions(const Pass *pass, Metrics *metrics);
void export_plan(const Pass *pass, Metrics *metrics);
