/* One policy's thread. It runs a pass at its start, when woken, and when the last outcome says so,
 * each time on the latest policy in the cache. Its samples get the labels namespace and policy. */
#pragma once

#include "controller/runtime/policy_list.h"
#include "controller/runtime/reconciler.h"
#include "k8s/watch.h"

typedef struct Worker Worker;

/* Borrows `watch`, whose cache holds the policy, `policy_list`, and `ended`, which it raises when
 * its thread is about to end. Of `options`, it needs `may_write` and supplies `list_policies`. */
Worker *worker_start(const json_t *policy, K8sWatch *watch, PolicyList *policy_list,
                     const ReconcilerOptions *options, Flag *ended);

/* None of these waits for the worker. */
/* Answers a request for the report, and moves no pass. */
void worker_look(Worker *worker);
/* Runs a pass now, or right after the current one. */
void worker_wake(Worker *worker);
/* Cancels the current pass, and runs a new one. */
void worker_restart(Worker *worker);
/* Cancels the current pass, refuses its further writes, and lets the thread end. */
void worker_cancel(Worker *worker);
bool worker_ended(Worker *worker);
/* Adds the samples of the last whole pass, and the worker's own. */
void worker_collect(Worker *worker, Metrics *metrics);

/* Cancels the worker and waits for its thread. */
void worker_free(Worker *worker);
