/* What a snapshot remembers about groups' positions, for keeping them. Times are on the wall clock,
 * and 0 is unknown, so zeroed structs say that nothing is known. */
#pragma once

#include <stdint.h>

/* What we did for one position in its group's present idle spell. */
typedef struct {
    int64_t life_ms;  /* the records' life that it was meant to cover; 0 if we did nothing */
    int64_t until_ms; /* when the position may go */
    int64_t due_ms;   /* the earliest that the broker's own clock could drop it */
    bool extended;    /* by a commit with a retention time */
    bool in_ledger;
} Kept;

typedef struct {
    bool has_epoch;
    int32_t looks;        /* in a row that found it as it is */
    int64_t steady_ms;    /* the first of those */
    int64_t committed_ms; /* it was committed after this */
    Kept kept;
} PositionWatch;

typedef struct {
    PositionWatch *positions; /* in the order of the group's; may be null */
    bool never_joined;        /* its commits come from outside, as with assign() */
    int64_t stopped_ms;       /* it last had members after this */
    char *error;              /* why the last attempt to keep its positions failed */
    int64_t retry_ms;         /* there is no other before this */
} GroupWatch;

/* What the cluster does with the retention time of a commit. */
typedef enum {
    SUPPORT_UNTESTED,
    SUPPORT_TESTING,
    SUPPORT_HOLDS,
    SUPPORT_IGNORED,
    SUPPORT_UNOFFERED,
} Support;
enum { SUPPORT_COUNT = SUPPORT_UNOFFERED + 1 };

typedef struct {
    Support support;
    int64_t tested_ms;
    char *test_error;
    char *restore_error;          /* in this pass */
    int64_t longest_retention_ms; /* of any broker; the snapshot's broker config has the shortest */
} OffsetFacts;

static inline bool support_needs_ledger(Support support) {
    return support == SUPPORT_IGNORED || support == SUPPORT_UNOFFERED;
}
