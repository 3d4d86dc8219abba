#include "controller/cli/screens/applied.h"

#include "common/suggest.h"
#include "controller/model/policy/policy.h"
#include "k8s/objects.h"

constexpr int64_t CALLS_LIMIT_MS = 30 * SECOND_MS;

static bool fail_to_find(const json_t *list, const char *ns, const char *name, Error *error) {
    SCOPED(strings_clear) Strings names = {0};
    json_foreach (policy, json_at(list, "items"))
        strings_add(&names, json_text_at(policy, "metadata", "name") ?: "");
    AUTO_FREE char *place = ns ? text_format("the namespace %s", ns) : text_copy("any namespace");
    if (!names.count)
        return error_set(error, ERROR_NOT_FOUND, "there is no policy in %s%s", place,
                         ns ? ": choose another with -n" : "");
    AUTO_FREE char *fix = suggest_fix(name, &names);
    return error_set(error, ERROR_NOT_FOUND, "there is no policy %s in %s: %s", name, place, fix);
}

static bool find(K8sClient *client, const char *ns, const char *name, Deadline deadline,
                 json_t *found, Error *error) {
    AUTO_ERROR(absence);
    /* A user may have the right to one policy, and none to the list. */
    if (ns && name) {
        json_t *policy = k8s_get(client, K8S_REF(&POLICIES, ns, name), deadline, &absence);
        if (policy) {
            json_array_append_new(found, policy);
            return true;
        }
        if (absence.kind != ERROR_NOT_FOUND)
            return error_copy(error, &absence);
    }
    AUTO_ERROR(cause);
    AUTO_JSON *list =
        k8s_list(client, K8S_REF(&POLICIES, ns, nullptr), (K8sFilter){0}, deadline, &cause);
    if (cause.kind == ERROR_NOT_FOUND)
        return error_set(error, ERROR_NOT_FOUND,
                         "this cluster does not know " POLICY_KIND ": install kafka-retention");
    if (!list)
        return error_copy(error, absence.kind ? &absence : &cause);
    json_foreach (policy, json_at(list, "items"))
        if (!name || text_equal(json_text_at(policy, "metadata", "name"), name))
            json_array_append(found, policy);
    return json_array_size(found) || fail_to_find(list, ns, name, error);
}

json_t *applied_policies(K8sClient *client, const char *ns, const char *name, Deadline deadline,
                         Error *error) {
    AUTO_JSON *found = json_array();
    deadline = deadline_within(deadline, CALLS_LIMIT_MS);
    return find(client, ns, name, deadline, found, error) ? TAKE(found) : nullptr;
}
