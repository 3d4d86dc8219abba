#include "controller/observe/owners/owners.h"

#include "controller/observe/defaults.h"
#include "controller/observe/owners/pauses.h"
#include "controller/observe/owners/strimzi.h"
#include "controller/plan/offsets/offsets.h"
#include "controller/state/extensions.h"
#include "controller/state/ledger/view.h"
#include "controller/state/originals.h"
#include "k8s/objects.h"

static void read_probe(const Observer *observer, Facts *facts) {
    SCOPED(view_clear) GroupView view = {};
    if (offsets_await_probe(observer->policy, facts) &&
        view_read_positions(observer->kafka, PROBE_GROUP, KAFKA_READ_QUICK, &view,
                            observer->deadline, nullptr))
        facts->probe = view.held.positions.count ? PROBE_PRESENT : PROBE_GONE;
}

bool owners_observe(const Observer *observer, const Surroundings *surroundings, Facts *facts,
                    Error *error) {
    const json_t *object = surroundings->object;
    Contest contest = {object, observer->ns, observer->policy, surroundings->policies};
    OtherOriginals *other_originals = surroundings->other_originals;
    if (observer->policy->broker_defaults ||
        originals_have_defaults(surroundings->state, facts->cluster_id))
        defaults_observe(observer, facts);
    if (!other_originals_refresh(other_originals, observer, &contest, surroundings->state,
                                 surroundings->namespaces, facts, error))
        return false;
    originals_recall(surroundings->state, facts);
    extensions_recall(surroundings->state, facts);
    read_probe(observer, facts);
    other_policies_mark(&contest, other_originals->by_policy, facts);
    other_originals_settle(other_originals, observer->policy, surroundings->state, facts);
    pauses_mark(object, facts);
    strimzi_mark(observer, surroundings->namespaces, facts);
    return true;
}

static bool observe_in(const Observer *observer, const Strings *namespaces, const State *state,
                       bool as_if_applied, Facts *facts, Error *error) {
    AUTO_JSON *policies = k8s_list_in(observer->k8s, &POLICIES, namespaces, (K8sFilter){0},
                                      observer->deadline, error);
    /* A plan is of use before the CRD is installed, too. */
    if (!policies && error->kind != ERROR_NOT_FOUND)
        return false;
    AUTO_JSON *object = json_copy(observer->policy->object);
    json_foreach (other, as_if_applied ? policies : nullptr)
        if (text_equal(json_text_at(other, "metadata", "namespace"), observer->ns) &&
            text_equal(json_text_at(other, "metadata", "name"), observer->policy->name))
            json_object_set(object, "metadata", json_at(other, "metadata"));
    SCOPED(other_originals_clear) OtherOriginals others = {};
    return owners_observe(observer, &(Surroundings){policies, namespaces, state, &others, object},
                          facts, error);
}

bool owners_observe_once(const Observer *observer, const State *state, bool as_if_applied,
                         Facts *facts, Error *error) {
    if (!state) {
        if (observer->policy->broker_defaults)
            defaults_observe(observer, facts);
        pauses_mark(observer->policy->object, facts);
        return true;
    }
    AUTO_ERROR(cause);
    SCOPED(strings_clear) Strings namespaces = {};
    if (observe_in(observer, &namespaces, state, as_if_applied, facts, &cause))
        return true;
    strings_add(&namespaces, observer->ns);
    return (cause.kind == ERROR_DENIED &&
            observe_in(observer, &namespaces, state, as_if_applied, facts, &cause)) ||
           error_copy(error, &cause);
}
