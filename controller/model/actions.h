/* Every write to Kafka, to a KafkaTopic or to a ledger, and what became of it. plan/ lists the
 * actions, and apply/ carries out those that do not wait, and nothing else. */
#pragma once

#include "controller/model/history.h"

/* In the order in which they are carried out. */
typedef enum : uint8_t {
    ACTION_TRIM,           /* first, while the commits that it rests on are freshest */
    ACTION_BROKER_DEFAULT, /* before the topics, as one that loses its override inherits at once */
    ACTION_SETTINGS,
    ACTION_KAFKA_TOPIC,
    ACTION_RESTORE_OFFSET,
    ACTION_EXTEND_OFFSET,
    ACTION_PROBE,
    ACTION_SAVE_LEDGER,
    ACTION_REMOVE_LEDGER,
    ACTION_KINDS,
} ActionKind;

/* It borrows from its plan. Of each kind, those of one group, and then of one topic, are adjacent.
 */
typedef struct {
    ActionKind kind;
    ReasonCode waits; /* why it is not carried out in this pass */
    bool corrects_drift;
    int32_t partition;
    struct TopicPlan *topic; /* or null */
    const char *group;       /* or null */
    int64_t offset;          /* a trim's new first one, or the position's */
    union {
        struct DefaultPlan *broker_default;
        size_t absent; /* a restore's index in the history's list */
        struct {
            size_t position; /* its index among the group's */
            int64_t life_ms, retention_ms;
        } extension;
    };
} Action;
typedef VEC(Action) Actions;

typedef enum : uint8_t {
    RESULT_SKIPPED, /* there was no time, or someone else came first; the next pass decides again */
    RESULT_FAILED,  /* a write that got no answer may still land */
    RESULT_QUEUED,  /* it waits for its turn, or for Strimzi */
    RESULT_TAKEN,   /* the broker does not show it yet */
    RESULT_DONE,
    RESULT_MOOT, /* it can never be carried out */
} ResultState;

typedef struct {
    const Action *action;
    ResultState state;
    /* A topic's keys that the broker refused. If there are any, the others were taken. */
    bool refused[WRITTEN_KEY_COUNT];
    bool repeats;    /* the group's last failure */
    int64_t value;   /* the least segment.bytes taken, the offset restored, or the retention */
    int64_t time_ms; /* on the wall clock, when it was over */
    Error error;
} Result;
typedef VEC(Result) Results;
void results_clear(Results *results);

bool result_has_refusals(const Result *result);
/* Whether a group's positions were not kept, for a reason that a second try would meet again. */
bool result_is_offset_failure(const Result *result);
/* The results from `first` on that are about the same group. They are borrowed. */
Results results_of_group(const Results *results, Result *first);
/* Declares `part`, and makes it those of each group in turn. */
#define results_group_foreach(part, results) \
    for (Results part = results_of_group(results, (results)->items); part.count; \
         part = results_of_group(results, part.items + part.count))
/* Borrowed. */
Results results_of_kind(const Results *results, ActionKind kind);
