#include "controller/observe/owners/owners.h"

#include "controller/observe/defaults.h"
#include "controller/observe/owners/pauses.h"
#include "controller/observe/owners/strimzi.h"
#include "controller/state/extensions.h"
#include "controller/state/originals.h"
#include "k8s/objects.h"

/* `object` is the policy as the cluster has it. */
static bool observe(const Observer *observer, const Surroundings *surroundings,
                    const json_t *object, Snapshot *snapshot, Error *error) {
    Contest contest = {object, observer->ns, observer->policy, surroundings->policies};
    OtherOriginals *other_originals = surroundings->other_originals;
    if (observer->policy->broker_defaults ||
        originals_have_defaults(surroundings->state, snapshot->cluster_id))
        defaults_observe(observer, snapshot);
    if (!other_originals_refresh(other_originals, observer, &contest, surroundings->state,
                                 surroundings->namespaces, snapshot, error))
        return false;
    originals_recall(surroundings->state, snapshot);
    extensions_recall(surroundings->state, snapshot);
    other_policies_mark(&contest, other_originals->by_policy, snapshot);
    other_originals_settle(other_originals, observer->policy, surroundings->state, snapshot);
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
    SCOPED(other_originals_clear) OtherOriginals other_originals = {0};
    AUTO_JSON *object = as_if_applied(observer, as_given ? nullptr : policies);
    return observe(observer, &(Surroundings){policies, namespaces, state, &other_originals}, object,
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
