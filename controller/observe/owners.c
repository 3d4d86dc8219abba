#include "controller/observe/owners.h"

#include "controller/observe/defaults.h"
#include "controller/observe/extensions.h"
#include "controller/observe/originals.h"
#include "controller/observe/pauses.h"
#include "controller/observe/rivals.h"
#include "controller/observe/strimzi.h"
#include "k8s/objects.h"

/* With no rival, others' originals change only by `release`, and listing ConfigMaps is costly. */
#define HOLDINGS_FRESH_MS (10 * MINUTE_MS)

void owners_memory_clear(OwnersMemory *memory) {
    json_decref(memory->holdings);
    *memory = (OwnersMemory){0};
}

/* A policy saves an original before it writes, and we read Kafka before this. So for any value of a
 * rival's in the snapshot, its original is here. */
static bool read_holdings(const Observer *observer, const Surroundings *surroundings,
                          const Contest *contest, const Snapshot *snapshot, Error *error) {
    OwnersMemory *memory = surroundings->memory;
    bool has_rivals = rivals_exist(contest, snapshot->cluster_id);
    if (memory->holdings && !has_rivals && !memory->had_rivals &&
        clock_steady_ms() - memory->read_ms < HOLDINGS_FRESH_MS)
        return true;
    json_t *holdings =
        originals_of_others(surroundings->state, observer->k8s, surroundings->namespaces,
                            snapshot->cluster_id, observer->deadline, error);
    if (!holdings)
        return error_prefix(error, "looking for other policies' state");
    json_decref(memory->holdings);
    *memory = (OwnersMemory){holdings, clock_steady_ms(), has_rivals};
    return true;
}

/* `object` is the policy as the cluster has it. A failure leaves the snapshot as it was. */
static bool observe(const Observer *observer, const Surroundings *surroundings,
                    const json_t *object, Snapshot *snapshot, Error *error) {
    Contest contest = {object, observer->ns, observer->policy, surroundings->policies};
    if (!read_holdings(observer, surroundings, &contest, snapshot, error))
        return false;
    if (observer->policy->broker_defaults ||
        originals_have_defaults(surroundings->state, snapshot->cluster_id))
        defaults_observe(observer, snapshot);
    originals_recall(surroundings->state, snapshot);
    extensions_recall(surroundings->state, snapshot);
    rivals_mark(&contest, surroundings->memory->holdings, snapshot);
    pauses_mark(object, snapshot);
    strimzi_mark(observer, surroundings->namespaces, snapshot);
    return true;
}

bool owners_observe(const Observer *observer, const Surroundings *surroundings, Snapshot *snapshot,
                    Error *error) {
    return observe(observer, surroundings, observer->policy->object, snapshot, error);
}

/* The observer's spec, under the metadata of its namesake if it has one. */
static json_t *as_if_applied(const Observer *observer, const json_t *policies) {
    json_t *object = json_copy(observer->policy->object);
    json_foreach (other, policies)
        if (text_equal(json_text_at(other, "metadata", "namespace"), observer->ns) &&
            text_equal(json_text_at(other, "metadata", "name"), observer->policy->name))
            json_object_set(object, "metadata", json_at(other, "metadata"));
    return object;
}

static bool observe_in(const Observer *observer, const Strings *namespaces, const State *state,
                       bool as_given, Snapshot *snapshot, Error *error) {
    AUTO_JSON *policies = k8s_list_in(observer->k8s, &POLICIES, namespaces, (K8sFilter){0},
                                      observer->deadline, error);
    /* A plan is of use before the CRD is installed, too. */
    if (!policies && error->kind != ERROR_NOT_FOUND)
        return false;
    SCOPED(owners_memory_clear) OwnersMemory memory = {0};
    AUTO_JSON *object = as_if_applied(observer, as_given ? NULL : policies);
    return observe(observer, &(Surroundings){policies, namespaces, state, &memory}, object,
                   snapshot, error);
}

static bool observe_widely(const Observer *observer, const State *state, bool as_given,
                           Snapshot *snapshot, Error *error) {
    AUTO_ERROR(cause);
    SCOPED(strings_clear) Strings namespaces = {0};
    if (observe_in(observer, &namespaces, state, as_given, snapshot, &cause))
        return true;
    strings_add(&namespaces, observer->ns);
    return (cause.kind == ERROR_DENIED &&
            observe_in(observer, &namespaces, state, as_given, snapshot, &cause)) ||
           error_copy(error, &cause);
}

bool owners_observe_once(const Observer *observer, Snapshot *snapshot, Error *error) {
    if (!observer->k8s) {
        if (observer->policy->broker_defaults)
            defaults_observe(observer, snapshot);
        pauses_mark(observer->policy->object, snapshot);
        return true;
    }
    AUTO(State) *state =
        state_load(observer->k8s, observer->ns, observer->policy->name, observer->deadline, error);
    return state && observe_widely(observer, state, false, snapshot, error);
}

bool owners_observe_as_given(const Observer *observer, const State *state, Snapshot *snapshot,
                             Error *error) {
    return observe_widely(observer, state, true, snapshot, error);
}
