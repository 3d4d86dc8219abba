/* Where one policy's passes tell what they found and did: its status, events, the log, the stored
 * report and metrics. */
#pragma once

#include "common/metrics.h"
#include "controller/model/plan.h"
#include "controller/model/status.h"
#include "controller/state/state.h"
#include "k8s/events.h"

/* The time for a status that tells of a failure, which may have used up the pass's own. */
constexpr int64_t STATUS_LIMIT_MS = 15 * SECOND_MS;

typedef struct {
    int64_t topics_written, write_failures, drifts_corrected, trims, records_lost;
    int64_t offsets_extended, offsets_restored, offset_failures;
} Counters;

typedef struct {
    K8sClient *k8s; /* borrowed, as is the next */
    State *state;   /* null until it is loaded */
    K8sRecorder *recorder;
    json_t *object; /* the policy, as this pass read it */
    json_t *latest; /* the newest version of it that we know, which the watch may not show yet */
    Status status;  /* of that version */
    Deadline deadline;
    Counters counters;
    bool wrote; /* to Kafka, in this pass */
    int64_t status_ms;
    char *report_request; /* the last that was served */
    int64_t report_activity;
} Reporter;

void reporter_clear(Reporter *reporter);
/* Keeps this version of the policy, unless a newer one is known. */
void reporter_see(Reporter *reporter, const json_t *policy);
void reporter_event(const Reporter *reporter, bool warning, const char *reason, const char *format,
                    ...) PRINTF_LIKE(4, 5);
/* What became of a topic, once its plan has taken the results. */
TopicState topic_plan_state(const TopicPlan *topic);
