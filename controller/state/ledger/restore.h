/* Putting a ledger's positions back: first examine them, then commit those that may go back. */
#pragma once

#include "controller/state/ledger/capture.h"

typedef enum : uint8_t {
    RESTORE_RESTORED,
    RESTORE_LIFTED,          /* it lies below the log's start, and goes to the start */
    RESTORE_PAST_END,        /* of the log */
    RESTORE_TOPIC_RECREATED, /* it belongs to an earlier topic of that name */
    RESTORE_TOPIC_MISSING,
    RESTORE_FAILED,    /* it could not be checked or committed */
    RESTORE_OVERTAKEN, /* someone else committed or joined first */
} RestoreResult;
enum { RESTORE_COUNT = RESTORE_OVERTAKEN + 1 };

/* One word, for metrics and logs. */
const char *restore_result_name(RestoreResult result);

static inline bool restore_result_commits(RestoreResult result) {
    return result == RESTORE_RESTORED || result == RESTORE_LIFTED;
}

typedef struct {
    KafkaPosition position; /* as it was found */
    RestoreResult result;
    int64_t bound;       /* the log's start if lifted, and its end if past the end */
    int64_t held_offset; /* what the broker has for the partition, or -1 */
} Finding;

/* It borrows the strings of the ledger and the view that it was made from. */
typedef struct {
    VEC(Finding) findings; /* by topic and partition */
    Error failure;         /* the cause of the first RESTORE_FAILED */
} Restoration;

typedef enum : uint8_t {
    RESTORE_MISSING,   /* only what the broker lacks */
    RESTORE_AND_LIFT,  /* also lift what the broker has, where it lies below the log's start */
    RESTORE_OVERWRITE, /* also what the broker has at another offset */
} RestoreScope;

/* Writes nothing. With nothing to examine, it asks nothing either. */
[[nodiscard]] bool restore_examine(Kafka *kafka, const Ledger *ledger, const GroupView *view,
                                   RestoreScope scope, Restoration *restoration, Deadline deadline,
                                   Error *error);
/* Reads the positions once more, and commits where they are as they were. Afterwards each result is
 * what happened. Fails if any is RESTORE_FAILED; the others may be in, and a second try
 * finds the rest. */
[[nodiscard]] bool restore_commit(Kafka *kafka, const char *group, Restoration *restoration,
                                  Deadline deadline, Error *error);
void restoration_clear(Restoration *restoration);

size_t restoration_count(const Restoration *restoration, RestoreResult result);
/* The finding for the same partition as `like`, or null. */
const Finding *restoration_find(const Restoration *restoration, const KafkaPosition *like);
/* How many findings commit. */
size_t restoration_commits(const Restoration *restoration);
/* The offset that a finding commits. */
int64_t finding_offset(const Finding *finding);
/* A copy of the ledger without what can never go back, or null if there is none of that. */
Ledger *restoration_prune(const Restoration *restoration, const Ledger *ledger);

/* Logs what became of the positions, a line per result, and hands each sentence to `tell`. */
typedef void RestorationListener(void *context, bool warning, const char *reason, const char *text);
void restoration_report(const Restoration *restoration, const char *group,
                        RestorationListener *tell, void *context);
