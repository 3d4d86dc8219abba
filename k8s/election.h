/* The timing rules of leader election. No I/O and no clock: times are on the caller's steady clock,
 * since the timestamps in a Lease come from other machines. */
#pragma once

#include "common/json.h"

typedef struct {
    int64_t duration_ms; /* a standby waits this long after the last change that it saw */
    int64_t renew_ms;    /* a leader stops this long after it sent its last good renewal */
    int64_t retry_ms;    /* between attempts */
} LeaseTiming;

/* As Kubernetes' own controllers have it. */
#define LEASE_TIMING_DEFAULT \
    ((LeaseTiming){.duration_ms = 15000, .renew_ms = 10000, .retry_ms = 2000})

/* Fails with ERROR_INVALID unless a leader would stop before a standby starts. */
[[nodiscard]] bool lease_timing_check(LeaseTiming timing, Error *error);

/* What one candidate knows. Set the first two fields, and zero the rest. */
typedef struct {
    const char *identity;
    LeaseTiming timing;
    json_t *seen; /* the last spec that the Lease had, or null */
    bool deleted; /* since then */
    int64_t seen_changed_ms;
} Election;

void election_clear(Election *election);
/* Notes the spec of the Lease, which is null if there is no Lease. */
void election_observe(Election *election, const json_t *spec, int64_t now_ms);
/* Whether the Lease, as last observed, is ours, free or lapsed. */
bool election_may_claim(const Election *election, int64_t now_ms);
/* The spec that takes or renews the Lease. The caller owns it. */
json_t *election_claim(const Election *election, int64_t wall_ms);
