/* A pass's figures as metrics. */
#pragma once

#include "controller/kafka/client/kafka.h"
#include "controller/report/reporter.h"

/* The counters and the conditions, which are there also after a pass that failed. `kafka` may be
 * null. */
void export_standing(const Reporter *reporter, const Kafka *kafka, Metrics *metrics);
void export_plan(const Plan *plan, bool with_groups, Metrics *metrics);
