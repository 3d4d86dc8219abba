/* What carries out each kind of action, in a file for each. A function gets the results of its own
 * kind, all RESULT_SKIPPED, and fills them in. */
#pragma once

#include "controller/observe/observer.h"
#include "controller/state/ledger/restore.h"
#include "controller/state/state.h"

/* All of it is borrowed. Only the commands leave the last four out. */
typedef struct {
    Observer servers;
    const Plan *plan;
    const State *state;
    const Strings *namespaces;     /* where other policies are looked for; none means all */
    int64_t *kafka_topics_paid_ms; /* the time up to which their rate limit is used up */
    RestorationListener *tell;
    void *context;
} Applier;

typedef void Apply(const Applier *applier, Results *results);
Apply apply_trims, apply_broker_defaults, apply_settings, apply_kafka_topics, apply_restores,
    apply_extensions, apply_probe, apply_ledger_saves, apply_ledger_removals;

/* RESULT_FAILED with a copy of the error if there is one, and otherwise RESULT_DONE. */
static inline void result_conclude(Result *result, const Error *error) {
    result->state = error && error->kind ? RESULT_FAILED : RESULT_DONE;
    if (result->state == RESULT_FAILED)
        error_store(&result->error, error->kind, "%s", error->message);
}

/* Whether a KafkaTopic may be written now. If so, the write counts against their rate limit. */
bool kafka_topics_admit(int64_t *paid_ms, int64_t steady_ms);
