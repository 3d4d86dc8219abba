/* When one of a group's many pods may turn to their shared ledger. The pod that saved last goes on
 * saving. The others look less and less often, down to once in as many intervals as the group has
 * members: together about once an interval, so the load stays level and a lost writer is soon
 * replaced. Times are on the steady clock, unless named otherwise. A zeroed Pace is new. */
#pragma once

#include <stdint.h>

/* How many pods are assumed where the broker cannot say, as with assign(). */
constexpr int PACE_ASSUMED_PODS = 16;

typedef struct {
    bool is_writer;
    int64_t looked_ms; /* at the ledger, or wrote it */
    int64_t saved_ms;  /* when the revision that we know was saved, at the latest */
    int64_t patience;  /* in intervals */
    double spread;     /* from 0.5 to 1.5, so that pods do not look in step */
} Pace;

/* `age_ms` is by the wall clocks, which may disagree. */
void pace_note_look(Pace *pace, bool new_revision, int64_t age_ms, double spread, int64_t now_ms);
void pace_note_save(Pace *pace, int64_t now_ms);

/* Whether to turn to the ledger, given that it is known to be out of date. */
bool pace_may_look(const Pace *pace, int32_t members, int64_t interval_ms, int64_t now_ms);
bool pace_may_save(const Pace *pace, int64_t interval_ms, int64_t now_ms);
