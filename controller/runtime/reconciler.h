/* One policy's passes: observe, plan, apply, report. A reconciler belongs to one worker thread, and
 * keeps its connections and what it remembers from one pass to the next. */
#pragma once

#include "common/metrics.h"
#include "k8s/client.h"

typedef enum : uint8_t {
    OUTCOME_DONE,     /* nothing to do until the policy changes */
    OUTCOME_LATER,    /* run again after `after_ms` */
    OUTCOME_RETRY,    /* failed: run again with backoff, after `after_ms` at the latest */
    OUTCOME_TERMINAL, /* failed, and will until the policy changes */
} OutcomeKind;

typedef struct {
    OutcomeKind kind;
    int64_t after_ms;
} Outcome;

typedef struct {
    K8sConfig *config;
    /* Asked before each write to Kafka or Kubernetes: the lease check. */
    K8sWriteCheck *may_write;
    /* A new array of every policy that the controller watches. The items are shared: read only. */
    json_t *(*list_policies)(void *context);
    void *context;
    const Strings *namespaces; /* that the controller watches; none means all */
    bool lag_metrics;
} ReconcilerOptions;

typedef struct Reconciler Reconciler;

Reconciler *reconciler_new(const ReconcilerOptions *options);
void reconciler_free(Reconciler *reconciler);
DEFINE_AUTO(Reconciler, reconciler_free)

/* `object` is the latest policy. The pass adds its samples to `metrics`, and sets `error` for the
 * two outcomes that are failures. */
Outcome reconciler_pass(Reconciler *reconciler, const json_t *object, const Flag *cancel,
                        Metrics *metrics, Error *error);
/* Between passes: answers a request for the report, with fresh figures if it can. It writes nothing
 * else, and the next pass goes on from the last as if there had been no look. */
void reconciler_look(Reconciler *reconciler, const json_t *object, const Flag *cancel);

/* When the watch between passes next looks, on the steady clock; or INT64_MAX. */
int64_t reconciler_watch_due_ms(const Reconciler *reconciler);
/* Takes that look, and returns whether the next pass must not wait. */
bool reconciler_watch(Reconciler *reconciler, Deadline deadline);
