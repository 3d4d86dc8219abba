/* What the steps of one pass share. Private to this folder. */
#pragma once

#include "controller/observe/owners.h"
#include "controller/observe/pauses.h"
#include "controller/plan/plan.h"
#include "controller/reconcile/reconciler.h"
#include "controller/reconcile/writes.h"
#include "k8s/events.h"

typedef struct {
    int64_t topics_written, write_failures, drifts_corrected, trims, records_lost;
    int64_t offsets_extended, offsets_restored, offset_failures;
} Counters;

struct Reconciler {
    ReconcilerOptions options;
    K8sClient *k8s;
    K8sRecorder *recorder;
    Kafka *kafka;   /* NULL until a pass needs it */
    State *state;   /* likewise */
    Snapshot *last; /* NULL before the first */
    Writes writes;
    Holdings holdings;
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
};

typedef enum {
    TOPIC_FAILED,
    TOPIC_HELD,
    TOPIC_PENDING,
    TOPIC_APPLIED,
    TOPIC_LEFT_ALONE,
} TopicState;
enum { TOPIC_STATE_COUNT = TOPIC_LEFT_ALONE + 1 };

/* What became of one topic's changes. */
typedef struct {
    bool written;     /* the broker took them */
    bool unconfirmed; /* but does not show them yet */
    bool queued;      /* they wait for Strimzi, or for their turn to go into the KafkaTopic */
    bool refused;     /* some were refused, and are no longer in the plan */
    bool incomplete;  /* a write or a trim that sizing counts on has failed */
    bool drifted;     /* they undo someone else's */
    Error error;
} TopicResult;

typedef struct {
    Reconciler *reconciler;
    const json_t *object;
    const Policy *policy; /* NULL if it is invalid */
    Deadline deadline;
    Snapshot *snapshot;   /* the reconciler's `last`, once observed */
    Plan *plan;           /* NULL until planned */
    TopicResult *results; /* in the plan's order */
    json_t *defaults;     /* for status: what became of each of the brokers' defaults */
    bool wrote;           /* to Kafka */
    bool settling;        /* something is worth another look soon */
    bool carried_out;     /* the plan has been applied */
    bool save_failed;     /* the last attempt to write the state did */
} Pass;

/* Reads the state, or what has changed of it, and writes again what others have deleted. */
bool pass_load_state(Pass *pass, Error *error);
/* Puts on record what a state with gaps may have held. It needs the snapshot, with its owners. */
void pass_note_lost_originals(Pass *pass);
/* Saves the state if it has changed. */
bool pass_save_state(Pass *pass, Error *error);
void pass_event(const Pass *pass, bool warning, const char *reason, const char *format, ...)
    PRINTF_LIKE(4, 5);
TopicState pass_topic_state(const Pass *pass, const TopicPlan *topic);
const char *topic_state_name(TopicState state);

static inline TopicResult *pass_result(const Pass *pass, const TopicPlan *topic) {
    return &pass->results[topic - pass->plan->topics.items];
}

/* Writes the plan to Kafka, reads it back, and assesses the plan again by what is in force. */
bool apply_plan(Pass *pass, Error *error);
/* Keeps idle groups' positions, and assesses the plan again. Fails if the state cannot be saved. */
bool offsets_keep(Pass *pass, Error *error);
void export_offsets(const Pass *pass, Metrics *metrics);
/* Adds new losses to the state, with an event and a log line. */
void losses_record(Pass *pass);
/* For status: the latest ones. The caller owns the array. */
json_t *losses_latest(const State *state);
/* Writes the figures of report.h if they are due. A failure is logged, and fails nothing. */
void report_store(Pass *pass);
void export_counters(const Reconciler *reconciler, Metrics *metrics);
/* From the status, so that they are there also after a pass that failed. */
void export_conditions(const Pass *pass, Metrics *metrics);
void export_plan(const Pass *pass, Metrics *metrics);

/* How a pass that made no plan ended. */
typedef enum { STANDING_RECONCILING, STANDING_STALLED, STANDING_SUSPENDED } Standing;
/* Each writes the status if it has changed. */
bool status_report_plan(Pass *pass, Error *error);
bool status_report_standing(Pass *pass, Standing standing, ReasonCode reason, const char *message,
                            Error *error);
