/* One policy's connections, and what its passes leave for the next. */
#pragma once

#include "controller/apply/writes.h"
#include "controller/observe/owners/owners.h"
#include "k8s/events.h"

typedef struct {
    int64_t topics_written, write_failures, drifts_corrected, trims, records_lost;
    int64_t offsets_extended, offsets_restored, offset_failures;
} Counters;

typedef struct {
    K8sClient *k8s;
    K8sRecorder *recorder;
    Kafka *kafka;   /* null until a pass needs it */
    State *state;   /* likewise */
    Snapshot *last; /* null before the first */
    Writes writes;
    OtherOriginals other_originals;
    int64_t first_look_ms; /* at this cluster, on the steady clock */
    json_t *annotations;   /* the policy's, when the pass began */
    bool measuring;        /* the last pass only observed, and the next is about to come */
    Counters counters;
    int64_t generation; /* of the last spec that was planned */
    char *requested_at; /* the last request that was served */
    json_t *reported;   /* the policy after our last status write, while the watch lags */
    int64_t reported_ms;
    char *report_request; /* the last that was served */
    int64_t report_activity;
    const Strings *namespaces; /* that the controller watches; none means all */
    bool lag_metrics;
} Session;

Session session_open(K8sConfig *config);
void session_clear(Session *session);
/* While a policy is suspended, people and `release` may change anything. */
void session_forget_cluster(Session *session);
