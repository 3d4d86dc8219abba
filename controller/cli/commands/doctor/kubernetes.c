#include "controller/cli/commands/doctor/doctor.h"
#include "controller/cli/screens/view.h"
#include "controller/model/status.h"
#include "controller/state/ledger/store.h"
#include "k8s/objects.h"

typedef struct {
    Doctor *doctor;
    const char *account; /* NAMESPACE:NAME, or null for the user */
    bool is_controller;  /* a service account, whose missing rights are failures */
    Error failure;       /* of a review itself, which ends them */
} Reviewer;

static void check_policy(Doctor *doctor) {
    const Target *target = &doctor->target;
    AUTO_ERROR(error);
    AUTO_JSON *list = k8s_list(target->k8s, K8S_REF(&POLICIES, target->ns, nullptr), (K8sFilter){0},
                               doctor_deadline(doctor), &error);
    if (error.kind == ERROR_NOT_FOUND) {
        doctor_note(doctor, "CRD", VERDICT_FAILED, "install the chart or the manifests",
                    "the cluster does not know " POLICY_KIND);
        return;
    }
    if (!list) {
        doctor_note(doctor, "CRD", error.kind == ERROR_DENIED ? VERDICT_SKIPPED : VERDICT_FAILED,
                    "check --kubeconfig and --context", "%s", error.message);
        return;
    }
    doctor_note(doctor, "CRD", VERDICT_OK, nullptr, "installed at %s",
                k8s_config_server(target->config));
    const json_t *applied = nullptr;
    json_foreach (policy, json_at(list, "items"))
        if (text_equal(WORDS(policy, "metadata", "name"), target->policy->name))
            applied = policy;
    SCOPED(status_clear) Status status = status_of(applied);
    const Condition *ready = conditions_find(&status.conditions, CONDITION_READY);
    if (!applied)
        doctor_note(doctor, "Controller", VERDICT_SKIPPED, nullptr,
                    "the policy is not applied yet");
    else if (!ready ||
             status.generation != json_integer_or(json_at(applied, "metadata", "generation"), 0))
        doctor_note(doctor, "Controller", VERDICT_WARNING,
                    "see that a controller runs and watches this namespace",
                    "none has reported on the policy as it is now");
    else
        doctor_note(doctor, "Controller",
                    ready->status == STATUS_TRUE ? VERDICT_OK : VERDICT_WARNING, nullptr,
                    "it last reported %s (%s)", reason_name(ready->reason) ?: "", ready->message);
}

/* The API server answers a review, and stores nothing. Takes `attributes`. */
static bool is_allowed(Reviewer *reviewer, json_t *attributes) {
    AUTO_JSON *spec = json_pack("{s:o}", "resourceAttributes", attributes);
    const char *account = reviewer->account;
    if (account)
        json_object_update_new(spec,
                               json_pack("{s:o,s:[s,s,o]}", "user",
                                         json_textf("system:serviceaccount:%s", account), "groups",
                                         "system:authenticated", "system:serviceaccounts",
                                         json_textf("system:serviceaccounts:%.*s",
                                                    (int)strcspn(account, ":"), account)));
    AUTO_JSON *review = json_pack("{s:O}", "spec", spec);
    K8sRequest request = {.method = "POST",
                          .path = account
                                      ? "/apis/authorization.k8s.io/v1/subjectaccessreviews"
                                      : "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews",
                          .body = review};
    AUTO_JSON *answer = k8s_request_json(reviewer->doctor->target.k8s, &request,
                                         doctor_deadline(reviewer->doctor), &reviewer->failure);
    return json_is_true(json_at(answer, "status", "allowed"));
}

/* `resource` may end in "/subresource". `name` may be null. */
static void check_rule(Reviewer *reviewer, const char *ns, const char *group, const char *resource,
                       const char *name, const char *const *verbs) {
    SCOPED(strings_clear) Strings all = {0};
    SCOPED(strings_clear) Strings denied = {0};
    size_t length = strcspn(resource, "/");
    for (; *verbs && !reviewer->failure.kind; verbs++) {
        strings_add(&all, *verbs);
        if (!is_allowed(reviewer,
                        json_pack("{s:s,s:s,s:s,s:s%,s:s*,s:s*}", "namespace", ns, "verb", *verbs,
                                  "group", group, "resource", resource, length, "subresource",
                                  resource[length] ? resource + length + 1 : nullptr, "name",
                                  name)))
            strings_add(&denied, *verbs);
    }
    if (reviewer->failure.kind)
        return;
    AUTO_FREE char *listed = strings_join(denied.count ? &denied : &all, ", ");
    AUTO_FREE char *fix =
        text_format("bind a Role in %s with {apiGroups: [\"%s\"], resources: [%s], verbs: [%s]}",
                    ns, group, resource, listed);
    /* What the user may do says nothing about a controller that runs as someone else. */
    Verdict verdict = reviewer->is_controller ? VERDICT_FAILED : VERDICT_WARNING;
    doctor_note(reviewer->doctor, "RBAC", denied.count ? verdict : VERDICT_OK, fix,
                "%s may %s%s %s%s%s", reviewer->account ? "the account" : "you",
                denied.count ? "not " : "", listed, resource, name ? " " : "", name ?: "");
}

static void check_secrets(Reviewer *reviewer) {
    const Target *target = &reviewer->doctor->target;
    const json_t *kafka = target->policy->kafka;
    const json_t *sections[] = {json_at(kafka, "tls"), json_at(kafka, "sasl"),
                                json_at(kafka, "sasl", "oauth")};
    AUTO_JSON *names = json_object();
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        json_foreach_member (key, reference, sections[i])
            if (text_ends_with(key, "SecretRef"))
                json_object_set_new(names, WORDS(reference, "name"), json_true());
    json_foreach_member (name, unused, names)
        check_rule(reviewer, target->ns, "", "secrets", name, CHOICES("get"));
}

static void check_strimzi(Reviewer *reviewer) {
    const Target *target = &reviewer->doctor->target;
    const Policy *policy = target->policy;
    AUTO_JSON *group =
        k8s_request_json(target->k8s, &(K8sRequest){.path = "/apis/kafka.strimzi.io"},
                         doctor_deadline(reviewer->doctor), nullptr);
    if (!group || !policy->strimzi.detect)
        return;
    const char *const *verbs = policy->strimzi.write ? CHOICES("list", "patch") : CHOICES("list");
    if (!policy->strimzi.namespaces.count)
        check_rule(reviewer, target->ns, "kafka.strimzi.io", "kafkatopics", nullptr, verbs);
    vec_foreach (ns, &policy->strimzi.namespaces)
        check_rule(reviewer, *ns, "kafka.strimzi.io", "kafkatopics", nullptr, verbs);
}

/* The chart grants the other verbs for one name, which is not known here. A controller that runs
 * alone needs no Lease, so this only warns. */
static void check_election(Reviewer *reviewer) {
    if (!reviewer->account)
        return;
    AUTO_FREE char *ns = text_copy_n(reviewer->account, strcspn(reviewer->account, ":"));
    reviewer->is_controller = false;
    check_rule(reviewer, ns, "coordination.k8s.io", K8S_LEASES.plural, nullptr, CHOICES("create"));
    reviewer->is_controller = true;
}

static bool runs_as_service_account(const Doctor *doctor) {
    AUTO_JSON *question = json_object();
    K8sRequest request = {"POST", "/apis/authentication.k8s.io/v1/selfsubjectreviews",
                          .body = question};
    AUTO_JSON *answer =
        k8s_request_json(doctor->target.k8s, &request, doctor_deadline(doctor), nullptr);
    return text_starts_with(WORDS(answer, "status", "userInfo", "username"),
                            "system:serviceaccount:");
}

static void check_rbac(Doctor *doctor) {
    const char *ns = doctor->target.ns;
    Reviewer reviewer = {doctor, .account = call_text(doctor->call, "service-account")};
    reviewer.is_controller = reviewer.account || runs_as_service_account(doctor);
    check_rule(&reviewer, ns, POLICY_GROUP, POLICIES.plural, nullptr,
               CHOICES("get", "list", "watch"));
    check_rule(&reviewer, ns, POLICY_GROUP, "kafkaretentionpolicies/status", nullptr,
               CHOICES("patch"));
    check_rule(&reviewer, ns, "", "configmaps", nullptr,
               CHOICES("get", "list", "create", "update"));
    check_rule(&reviewer, ns, "events.k8s.io", "events", nullptr, CHOICES("create", "patch"));
    if (doctor->target.policy->storage.claims.count)
        check_rule(&reviewer, ns, "", K8S_CLAIMS.plural, nullptr, CHOICES("list"));
    if (doctor->target.policy->any_reader.keep_offsets)
        check_rule(&reviewer, ns, POLICY_GROUP, LEDGERS.plural, nullptr,
                   CHOICES("get", "list", "create", "patch", "delete"));
    check_secrets(&reviewer);
    check_strimzi(&reviewer);
    check_election(&reviewer);
    if (reviewer.failure.kind)
        doctor_note(doctor, "RBAC", VERDICT_FAILED,
                    "run doctor as someone who may create subjectaccessreviews", "%s",
                    reviewer.failure.message);
    else if (!reviewer.is_controller)
        doctor_note(doctor, "RBAC", VERDICT_SKIPPED, nullptr,
                    "for the controller's own rights, add --service-account");
    error_clear(&reviewer.failure);
}

void doctor_check_kubernetes(Doctor *doctor) {
    if (!doctor->target.k8s) {
        doctor_note(doctor, "Kubernetes", VERDICT_SKIPPED, nullptr,
                    "there is no way to it from here");
        return;
    }
    size_t failures = doctor->failures;
    check_policy(doctor);
    if (doctor->failures == failures)
        check_rbac(doctor);
}
