#include "controller/runtime/policy_list.h"

#include "common/thread.h"

struct PolicyList {
    pthread_mutex_t lock;
    json_t *policies; /* by uid */
};

PolicyList *policy_list_new(void) {
    PolicyList *policy_list = NEW(PolicyList);
    pthread_mutex_init(&policy_list->lock, nullptr);
    policy_list->policies = json_object();
    return policy_list;
}

void policy_list_free(PolicyList *policy_list) {
    if (!policy_list)
        return;
    json_decref(policy_list->policies);
    pthread_mutex_destroy(&policy_list->lock);
    free(policy_list);
}

/* Every pass copies each other policy, and the lists in its status are most of it. */
static json_t *copy_for_rivals(const json_t *policy) {
    json_t *copy = json_deep_copy(policy);
    json_t *status = json_at(copy, "status");
    if (status)
        json_object_set_new(copy, "status",
                            json_pack("{s:O*,s:o*}", "clusterId", json_at(status, "clusterId"),
                                      "conditions",
                                      json_at(status, "conditions") ? json_array() : nullptr));
    return copy;
}

void policy_list_set(PolicyList *policy_list, const char *uid, const json_t *policy) {
    json_t *copy = copy_for_rivals(policy);
    LOCKED(&policy_list->lock);
    if (copy)
        json_object_set_new(policy_list->policies, uid, copy);
    else
        json_object_del(policy_list->policies, uid);
}

json_t *policy_list_borrow(PolicyList *policy_list) {
    json_t *borrowed = json_array();
    LOCKED(&policy_list->lock);
    json_foreach_member (uid, policy, policy_list->policies)
        json_array_append(borrowed, policy);
    return borrowed;
}

void policy_list_give_back(PolicyList *policy_list, json_t *borrowed) {
    LOCKED(&policy_list->lock);
    json_decref(borrowed);
}
