#include "controller/observe/owners.h"

#include "controller/observe/originals.h"

bool owners_observe_once(const Observer *observer, Snapshot *snapshot, Error *error) {
    if (!observer->k8s)
        return true;
    AUTO(State) *state =
        state_load(observer->k8s, observer->ns, observer->policy->name, observer->deadline, error);
    if (state)
        originals_recall(state, snapshot);
    return state != NULL;
}
