#include "k8s/lease.h"

#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/number.h"
#include "common/thread.h"
#include "k8s/objects.h"

/* Handing back is a courtesy, and must not hold up a stop. */
constexpr int64_t RELEASE_LIMIT_MS = 2 * SECOND_MS;

struct K8sLease {
    K8sLeaseOptions options;
    char *identity;
    _Atomic int64_t held_until_ms; /* 0 while not leading; only the thread sets it */
    Flag *stop;
    pthread_t thread;
    /* The thread's own: */
    K8sClient *client;
    Election election;
    json_t *written; /* the Lease as our last attempt left it, which saves the next one a read */
    char *logged_holder;
};

static K8sRef lease_ref(const K8sLease *lease) {
    return K8S_REF(&K8S_LEASES, lease->options.ns, lease->options.name);
}

static void step_down(K8sLease *lease, const char *why) {
    if (!lease->held_until_ms)
        return;
    lease->held_until_ms = 0;
    lease->options.changed(lease->options.context, false);
    log_warn("stopped leading", LOG_TEXT("why", why));
}

/* A gap always ends the term, even if nobody else took the lease meanwhile. */
static void step_down_if_late(K8sLease *lease) {
    if (!k8s_lease_held(lease))
        step_down(lease, "the lease was not renewed in time");
}

static void lead(K8sLease *lease, int64_t sent_ms) {
    step_down_if_late(lease);
    int64_t until_ms = sent_ms + lease->options.timing.renew_ms;
    if (until_ms <= clock_steady_ms())
        return;
    bool renewal = lease->held_until_ms != 0;
    lease->held_until_ms = until_ms;
    if (renewal)
        return;
    text_replace(&lease->logged_holder, nullptr);
    log_info("started leading", LOG_TEXT("identity", lease->identity));
    lease->options.changed(lease->options.context, true);
}

static void stand_by(K8sLease *lease) {
    step_down(lease, "another replica holds the lease");
    const char *holder = json_text_at(lease->election.seen, "holderIdentity");
    if (!text_equal(holder, lease->logged_holder))
        log_info("standing by", LOG_TEXT("leader", holder));
    text_replace(&lease->logged_holder, text_copy(holder));
}

/* `object` is the Lease as last seen, or null. Its resourceVersion lets only one claim succeed. */
static bool claim(K8sLease *lease, json_t *object, Deadline deadline, Error *error) {
    int64_t sent_ms = clock_steady_ms();
    AUTO_JSON *fresh =
        json_pack("{s:s,s:s,s:{s:o}}", "apiVersion", K8S_LEASES.api_version, "kind",
                  K8S_LEASES.kind, "metadata", "name", json_text(lease->options.name));
    json_object_set_new(object ? object : fresh, "spec",
                        election_claim(&lease->election, clock_wall_ms()));
    lease->written = object ? k8s_update(lease->client, lease_ref(lease), object, deadline, error)
                            : k8s_create(lease->client, lease_ref(lease), fresh, deadline, error);
    if (!lease->written)
        return false;
    election_observe(&lease->election, json_at(lease->written, "spec"), clock_steady_ms());
    lead(lease, sent_ms);
    return true;
}

static bool take_or_renew(K8sLease *lease, Deadline deadline, Error *error) {
    AUTO_JSON *written = TAKE(lease->written);
    if (written && claim(lease, written, deadline, error))
        return true;
    if (written && !deadline_check(deadline, nullptr))
        return false;
    AUTO_JSON *object = k8s_get(lease->client, lease_ref(lease), deadline, error);
    if (!object && error->kind != ERROR_NOT_FOUND)
        return false;
    election_observe(&lease->election, object ? json_ensure_object(object, "spec") : nullptr,
                     clock_steady_ms());
    if (election_may_claim(&lease->election, clock_steady_ms()))
        return claim(lease, object, deadline, error);
    stand_by(lease);
    return true;
}

static Deadline within_term(const K8sLease *lease, int64_t timeout_ms) {
    Deadline deadline = deadline_after(timeout_ms, lease->stop);
    if (lease->held_until_ms)
        deadline.at_ms = min64(deadline.at_ms, lease->held_until_ms);
    return deadline;
}

static void *run(void *argument) {
    K8sLease *lease = argument;
    LeaseTiming timing = lease->options.timing;
    log_set_context("lease", lease->options.name);
    while (!flag_raised(lease->stop)) {
        step_down_if_late(lease);
        AUTO_ERROR(error);
        /* Half, so that one dead connection leaves time to try another. */
        if (!take_or_renew(lease, within_term(lease, timing.renew_ms / 2), &error) &&
            error.kind != ERROR_CANCELLED)
            log_at(error.kind == ERROR_CONFLICT ? LOG_LEVEL_DEBUG : LOG_LEVEL_WARN,
                   "cannot take or renew the lease", LOG_CAUSE(&error));
        deadline_wait(within_term(lease, timing.retry_ms - jitter_ms(timing.retry_ms / 5)),
                      nullptr);
    }
    return nullptr;
}

/* Reads the Lease again, since the stop may have cut off a renewal that the server still applied.
 */
static bool release(K8sLease *lease, Error *error) {
    Deadline deadline = deadline_after(RELEASE_LIMIT_MS, nullptr);
    AUTO_JSON *object = k8s_get(lease->client, lease_ref(lease), deadline, error);
    if (!text_equal(json_text_at(object, "spec", "holderIdentity"), lease->identity))
        return object != nullptr;
    json_object_set_new(json_at(object, "spec"), "holderIdentity", json_string(""));
    AUTO_JSON *released = k8s_update(lease->client, lease_ref(lease), object, deadline, error);
    return released != nullptr;
}

K8sLease *k8s_lease_start(K8sConfig *config, const K8sLeaseOptions *options) {
    K8sLease *lease = NEW(K8sLease);
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof(host) - 1);
    lease->options = *options;
    /* The random part tells a restarted container from its former self. */
    lease->identity = text_format("%s_%016" PRIx64, host, jitter_ms(INT64_MAX));
    lease->election = (Election){.identity = lease->identity, .timing = options->timing};
    lease->client = k8s_client_new(config);
    lease->stop = flag_new();
    lease->thread = thread_start("lease", run, lease);
    return lease;
}

void k8s_lease_stop(K8sLease *lease) {
    if (!lease)
        return;
    flag_raise(lease->stop);
    pthread_join(lease->thread, nullptr);
    AUTO_ERROR(error);
    bool leading = lease->held_until_ms != 0;
    lease->held_until_ms = 0;
    if (leading && !release(lease, &error))
        log_warn("cannot hand back the lease", LOG_CAUSE(&error));
    flag_free(lease->stop);
    k8s_client_free(lease->client);
    election_clear(&lease->election);
    json_decref(lease->written);
    free(lease->logged_holder);
    free(lease->identity);
    free(lease);
}

bool k8s_lease_held(K8sLease *lease) {
    int64_t until_ms = lease->held_until_ms;
    return clock_steady_ms() < until_ms;
}
