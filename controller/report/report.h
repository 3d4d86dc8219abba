/* The figures behind a plan, for `status` and `explain`. They move at every pass, so they are kept
 * out of the policy's status, in a ConfigMap beside it. The controller writes that when it has
 * written something else, and when REPORT_REQUEST_ANNOTATION changes. */
#pragma once

#include "controller/model/figures.h"
#include "controller/model/plan.h"

#define REPORT_DATA_KEY "report.json"
/* Any text. What follows its first space names a topic that the report must include. */
#define REPORT_REQUEST_ANNOTATION "kafkaretention.io/report-request"
/* On the ConfigMap: the last request that was served. */
#define REPORT_SERVED_ANNOTATION "kafkaretention.io/report-served"
/* A third of what a ConfigMap holds, since etcd keeps each version until it compacts. */
constexpr size_t REPORT_LIMIT_BYTES = (size_t)320 << 10;

/* The fullest volumes, the groups nearest to a loss, and the topics that are held or large, as many
 * as fit. `topic`, which may be null, is always among them. With `carried_out`, the changes of
 * topics that are `applied` count as made. */
Figures report_figures(const Plan *plan, const char *topic, bool carried_out);

/* The name of a policy's report. The caller frees it. */
char *report_name(const char *policy);
