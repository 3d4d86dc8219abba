/* The newest positions of a group that one sidecar knows of: its ledger, and over that whatever the
 * broker has shown since. Restores and saves both start here, so a save that is late or fails
 * cannot bring an older position back. It does no I/O. Times are on the wall clock, since other
 * pods' saves are compared with them. */
#pragma once

#include "controller/state/ledger/capture.h"

typedef struct {
    Ledger *ledger;
    int64_t *seen_ms; /* for each position, when the broker last showed it; 0 if only saved */
} Latest;

Latest latest_new(LedgerKey key);
void latest_clear(Latest *latest);

/* These three return whether a position has moved backwards. */

/* Takes `next`, which was merged from `latest->ledger` and a view that was read at `read_ms`. */
bool latest_replace(Latest *latest, Ledger *next, const GroupView *view, int64_t read_ms);
/* Adds a view's positions, except those on topics that it lacks. */
bool latest_note(Latest *latest, const GroupView *view, int64_t read_ms);
/* Adds what others have changed in the store between two loads. `before` is null at the first. */
bool latest_rebase(Latest *latest, const Ledger *before, const Ledger *after);

/* Such a topic needs ledger_capture: without its id, a successor could be taken for it. */
bool latest_lacks_topic(const Latest *latest, const GroupView *view);
