#include "k8s/election.h"

#include "common/clock.h"
#include "common/number.h"
#include "common/text.h"

constexpr int64_t DURATION_LIMIT_MS = HOUR_MS;

bool lease_timing_check(LeaseTiming timing, Error *error) {
    if (timing.retry_ms <= 0 || timing.retry_ms > timing.renew_ms / 2)
        return error_set(error, ERROR_INVALID,
                         "the lease's retry period must be above zero, and at most half of its "
                         "renew deadline");
    if (timing.renew_ms >= timing.duration_ms)
        return error_set(error, ERROR_INVALID,
                         "the lease's renew deadline must be shorter than its duration");
    return timing.duration_ms <= DURATION_LIMIT_MS ||
           error_set(error, ERROR_INVALID, "the lease's duration must be 1h at most");
}

void election_clear(Election *election) {
    json_decref(election->seen);
    election->seen = nullptr;
}

/* A deleted Lease is not a free one: its holder goes on until it fails to renew. */
void election_observe(Election *election, const json_t *spec, int64_t now_ms) {
    bool changed = spec ? !json_equal(spec, election->seen) : !election->deleted;
    if (changed)
        election->seen_changed_ms = now_ms;
    if (changed && spec) {
        json_decref(election->seen);
        election->seen = json_deep_copy(spec);
    }
    election->deleted = !spec;
}

bool election_may_claim(const Election *election, int64_t now_ms) {
    const char *holder = json_text_at(election->seen, "holderIdentity");
    if (!holder || !*holder || text_equal(holder, election->identity))
        return true;
    /* The holder's own duration counts, since it times its writes by that. */
    int64_t seconds = json_integer_or(json_at(election->seen, "leaseDurationSeconds"), 0);
    int64_t duration_ms =
        seconds > 0 ? min64(seconds, INT32_MAX) * SECOND_MS : election->timing.duration_ms;
    return now_ms - election->seen_changed_ms >= duration_ms;
}

json_t *election_claim(const Election *election, int64_t wall_ms) {
    json_t *spec = election->seen ? json_deep_copy(election->seen) : json_object();
    AUTO_FREE char *now = clock_format(wall_ms, 6);
    if (!text_equal(json_text_at(spec, "holderIdentity"), election->identity)) {
        int64_t transitions = json_integer_or(json_at(spec, "leaseTransitions"), -1);
        json_object_set_new(spec, "leaseTransitions",
                            json_integer(min64(transitions, INT32_MAX - 1) + 1));
        json_object_set_new(spec, "holderIdentity", json_text(election->identity));
        json_object_set_new(spec, "acquireTime", json_string(now));
    }
    json_object_set_new(spec, "renewTime", json_string(now));
    json_object_set_new(spec, "leaseDurationSeconds",
                        json_integer((election->timing.duration_ms + SECOND_MS - 1) / SECOND_MS));
    return spec;
}
