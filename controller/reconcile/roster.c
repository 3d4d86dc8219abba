#include "controller/reconcile/roster.h"

#include "common/thread.h"

struct Roster {
    pthread_mutex_t lock;
    json_t *policies; /* by uid */
};

Roster *roster_new(void) {
    Roster *roster = NEW(Roster);
    pthread_mutex_init(&roster->lock, NULL);
    roster->policies = json_object();
    return roster;
}

void roster_free(Roster *roster) {
    if (!roster)
        return;
    json_decref(roster->policies);
    pthread_mutex_destroy(&roster->lock);
    free(roster);
}

/* Every pass copies each rival, and the lists in its status are most of it. */
static json_t *copy_for_rivals(const json_t *policy) {
    json_t *copy = json_deep_copy(policy);
    json_t *status = json_at(copy, "status");
    if (status)
        json_object_set_new(copy, "status",
                            json_pack("{s:O*,s:o*}", "clusterId", json_at(status, "clusterId"),
                                      "conditions",
                                      json_at(status, "conditions") ? json_array() : NULL));
    return copy;
}

void roster_set(Roster *roster, const char *uid, const json_t *policy) {
    json_t *copy = copy_for_rivals(policy);
    LOCKED(&roster->lock);
    if (copy)
        json_object_set_new(roster->policies, uid, copy);
    else
        json_object_del(roster->policies, uid);
}

json_t *roster_borrow(Roster *roster) {
    json_t *borrowed = json_array();
    LOCKED(&roster->lock);
    json_foreach_member (uid, policy, roster->policies)
        json_array_append(borrowed, policy);
    return borrowed;
}

void roster_give_back(Roster *roster, json_t *borrowed) {
    LOCKED(&roster->lock);
    json_decref(borrowed);
}
