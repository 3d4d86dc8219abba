/* What the steps of one pass share. */
#pragma once

#include "controller/apply/session.h"
#include "controller/model/plan.h"
#include "controller/observe/owners/owners.h"
#include "controller/observe/owners/pauses.h"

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
    Session *session;
    const json_t *object;
    const Policy *policy; /* null if it is invalid */
    Deadline deadline;
    Snapshot *snapshot;   /* the session's `last`, once observed */
    Plan *plan;           /* null until planned */
    TopicResult *results; /* in the plan's order */
    json_t *defaults;     /* for status: what became of each of the brokers' defaults */
    bool wrote;           /* to Kafka */
    bool settling;        /* something is worth another look soon */
    bool carried_out;     /* the plan has been applied */
    bool save_failed;     /* the last attempt to write the state did */
} Pass;

/* The time for a status that tells of a failure, which may have used up the pass's own. */
constexpr int64_t STATUS_LIMIT_MS = 15 * SECOND_MS;

/* Reads the state, or what has changed of it, and writes again what others have deleted. */
[[nodiscard]] bool pass_load_state(Pass *pass, Error *error);
/* Puts on record what a state with gaps may have held. It needs the snapshot, with its owners. */
void pass_note_lost_originals(Pass *pass);
/* Saves the state if it has changed. */
[[nodiscard]] bool pass_save_state(Pass *pass, Error *error);
void pass_event(const Pass *pass, bool warning, const char *reason, const char *format, ...)
    PRINTF_LIKE(4, 5);
TopicState pass_topic_state(const Pass *pass, const TopicPlan *topic);
const char *topic_state_name(TopicState state);

static inline TopicResult *pass_result(const Pass *pass, const TopicPlan *topic) {
    return &pass->results[topic - pass->plan->topics.items];
}

/* The status as the API server has it, which the watch may not show yet. Borrowed; may be null. */
const json_t *status_current(const Pass *pass);
