/* What we wrote to each topic, to tell our own writes from other people's. No I/O and no clock. */
#pragma once

#include "common/map.h"
#include "controller/plan/plan.h"

/* A zeroed one is empty. */
typedef struct {
    Map topics;
} Writes;
void writes_clear(Writes *writes);

/* Compares a fresh snapshot with what is expected, and marks its topics: failed, reverted, edited.
 * Where a broker still shows the value from before our write, it puts ours in, and returns true. */
bool writes_review(Writes *writes, Snapshot *snapshot);
/* After a request from the user: forgets reverts and refusals, so that all is tried again. */
void writes_forgive(Writes *writes);

/* Whether the plan undoes a change that someone else made. */
bool writes_is_correction(const Writes *writes, const TopicPlan *plan);
/* Whether the last write was taken and has yet to be read back. */
bool writes_is_unconfirmed(const Writes *writes, const Topic *topic);

typedef enum { WRITE_FAILED, WRITE_TAKEN, WRITE_CONFIRMED } WriteResult;
void writes_note(Writes *writes, const TopicPlan *plan, WriteResult result, int64_t now_ms);
void writes_note_trim_denied(Writes *writes, const Topic *topic, int64_t now_ms);
