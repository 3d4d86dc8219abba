#include "controller/cli/commands/target.h"

#include "common/file.h"
#include "common/number.h"
#include "common/suggest.h"
#include "common/yaml.h"
#include "controller/cli/screens/applied.h"
#include "controller/cli/screens/terminal.h"
#include "controller/model/policy/file.h"
#include "controller/model/snapshot/read.h"
#include "controller/observe/connection.h"
#include "controller/observe/observe.h"
#include "controller/observe/owners/owners.h"
#include "controller/plan/planner.h"

constexpr int64_t LOOK_LIMIT_MS = 2 * MINUTE_MS;
constexpr int64_t SECRETS_LIMIT_MS = 30 * SECOND_MS;
/* A kubeconfig that leads nowhere must not hold up a policy that needs none. */
constexpr int64_t OPTIONAL_LIMIT_MS = 5 * SECOND_MS;

void target_clear(Target *target) {
    pass_clear(&target->pass);
    kafka_free(target->kafka);
    k8s_client_free(target->k8s);
    k8s_config_free(target->config);
    policy_free(target->policy);
    *target = (Target){0};
}

static Policy **choose(const Policies *policies, const char *name, const char *ns, Error *error) {
    SCOPED(strings_clear) Strings names = {0};
    Policy **chosen = nullptr;
    size_t matches = 0;
    vec_foreach (policy, policies) {
        if (ns && !text_equal((*policy)->namespace ?: ns, ns))
            continue;
        strings_add(&names, (*policy)->name);
        if (!name || text_equal((*policy)->name, name)) {
            chosen = policy;
            matches++;
        }
    }
    if (matches == 1)
        return chosen;
    AUTO_FREE char *list = suggest_list(&names);
    if (!names.count)
        error_store(error, ERROR_INVALID, "the file has no policy for the namespace %s", ns);
    else if (!matches)
        error_store(error, ERROR_INVALID, "the file has no policy named %s: use %s", name, list);
    else if (name)
        error_store(error, ERROR_INVALID, "the file has %s in several namespaces: add -n", name);
    else
        error_store(error, ERROR_INVALID, "there are several policies: add --policy %s", list);
    return nullptr;
}

/* The CRD cannot hold this list, so the API server lets such a policy in and it stalls. */
static bool check_client_properties(const Policy *policy, Error *error) {
    SCOPED(kafka_settings_clear) KafkaSettings settings = {0};
    json_foreach_member (name, value, json_at(policy->kafka, "config"))
        if (!kafka_settings_set_allowed(&settings, name, json_string_value(value), error))
            return error_prefix(error, "spec.kafka.config");
    return true;
}

bool target_open_kubernetes(Target *target, const Call *call, Error *error) {
    target->config = call_k8s_config(call, error);
    if (!target->config)
        return false;
    target->k8s = k8s_client_new(target->config);
    target->ns = call_namespace(call, target->config);
    return true;
}

static bool load_applied(Target *target, const Call *call, Policies *policies, Error *error) {
    if (!target_open_kubernetes(target, call, error))
        return error_prefix(error, "with no -f, the policy comes from Kubernetes");
    AUTO_JSON *objects = applied_policies(target->k8s, target->ns, call_text(call, "policy"),
                                          deadline_never(nullptr), error);
    json_foreach (object, objects) {
        Policy *policy = policy_parse(object, error);
        if (!policy)
            return false;
        vec_push(policies, policy);
    }
    return objects != nullptr;
}

bool target_load(Target *target, const Call *call, Error *error) {
    SCOPED(policies_clear) Policies policies = {0};
    const char *path = call_text(call, "filename");
    if (path ? !policy_file_load(path, check_client_properties, &policies, error)
             : !load_applied(target, call, &policies, error))
        return false;
    Policy **chosen =
        choose(&policies, call_text(call, "policy"), call_text(call, "namespace"), error);
    if (chosen)
        target->policy = TAKE(*chosen);
    return chosen != nullptr;
}

/* The policy's connection, less what `flags` replace or leave no use for. */
static json_t *kafka_not_replaced(const Policy *policy, const KafkaSettings *flags) {
    static const struct {
        const char *property, *section, *field;
    } replaced[] = {
        {"ssl.ca.", "tls", "caSecretRef"},
        {"ssl.certificate.", "tls", "certSecretRef"},
        {"ssl.key.pem", "tls", "keySecretRef"},
        {"ssl.key.location", "tls", "keySecretRef"},
        {"sasl.username", "sasl", "usernameSecretRef"},
        {"sasl.password", "sasl", "passwordSecretRef"},
    };
    json_t *kafka = json_deep_copy(policy->kafka);
    vec_foreach (flag, flags)
        for (size_t i = 0; i < COUNT_OF(replaced); i++)
            if (text_starts_with(flag->name, replaced[i].property))
                json_object_del(json_at(kafka, replaced[i].section), replaced[i].field);
    if (kafka_settings_get(flags, "sasl.oauthbearer.client.secret"))
        json_object_del(json_at(kafka, "sasl", "oauth"), "clientSecretRef");
    const char *protocol = kafka_settings_get(flags, "security.protocol");
    if (protocol && !strcasestr(protocol, "SSL"))
        json_object_del(kafka, "tls");
    if (protocol && !strcasestr(protocol, "SASL"))
        json_object_del(kafka, "sasl");
    return kafka;
}

static bool is_reachable(K8sClient *client, Error *error) {
    SCOPED(buffer_clear) Buffer answer = {0};
    return k8s_request(client, &(K8sRequest){.path = "/api"},
                       deadline_after(OPTIONAL_LIMIT_MS, nullptr), &answer, error);
}

static bool find_kubernetes(Target *target, const Call *call, bool needed, Error *error) {
    if (target->k8s)
        return true;
    AUTO_ERROR(cause);
    bool chosen = call_given(call, "kubeconfig") || call_given(call, "context");
    if (target_open_kubernetes(target, call, &cause)) {
        target->ns = target->policy->namespace ?: target->ns;
        if (needed || chosen || is_reachable(target->k8s, &cause))
            return true;
        k8s_client_free(TAKE(target->k8s));
    }
    if (chosen)
        return error_copy(error, &cause);
    if (needed)
        return error_set(error, cause.kind, "the policy names claims or Secrets: %s",
                         cause.message);
    if (cause.kind != ERROR_NOT_FOUND)
        print_warning("going on without Kubernetes, so pauses, other owners and earlier settings "
                      "are not known: %s",
                      cause.message);
    return true;
}

bool target_connect(Target *target, const Call *call, Error *error) {
    SCOPED(kafka_settings_clear) KafkaSettings flags = {0};
    SCOPED(kafka_settings_clear) KafkaSettings settings = {0};
    if (!call_kafka_flags(call, &flags, error))
        return false;
    AUTO_JSON *kafka = kafka_not_replaced(target->policy, &flags);
    Policy rest = *target->policy;
    rest.kafka = kafka;
    bool needs_kubernetes = rest.storage.claims.count || connection_needs_secrets(&rest);
    if (!find_kubernetes(target, call, needs_kubernetes, error) ||
        !connection_settings(&rest, target->k8s, target->ns,
                             deadline_after(SECRETS_LIMIT_MS, nullptr), &settings, error))
        return false;
    vec_foreach (flag, &flags)
        kafka_settings_set(&settings, flag->name, flag->value);
    target->kafka = kafka_new(&settings, error);
    return target->kafka != nullptr;
}

/* `context` is where to keep the state, which the facts borrow from. */
static Facts *observe(Pass *pass, const History *last, Error *error) {
    const Observer *observer = &pass->observer;
    State **state = pass->context;
    AUTO(Facts) *facts = observe_cluster(observer, last, &pass->failure, error);
    if (!facts || !last)
        return TAKE(facts);
    progress_show("Asking the brokers about timestamps");
    if (observer->k8s && !(*state = state_load(observer->k8s, observer->ns, observer->policy->name,
                                               observer->deadline, error)))
        return nullptr;
    return owners_observe_once(observer, *state, true, facts, error) ? TAKE(facts) : nullptr;
}

static bool look_twice(Target *target, int64_t sample_ms, Error *error) {
    static const Servers servers = {observe, pass_ask_brokers, nullptr};
    AUTO(State) *state = nullptr;
    Pass *pass = &target->pass;
    *pass = (Pass){&servers, &state,
                   .observer = {target->policy, target->kafka, target->k8s, target->ns,
                                deadline_after(LOOK_LIMIT_MS, nullptr), .thorough = true}};
    progress_show("Reading the cluster");
    bool done = pass_run(pass, error);
    if (done) {
        progress_show("Measuring traffic for %s", DURATION_TEXT(sample_ms));
        deadline_wait(deadline_after(sample_ms, nullptr), nullptr);
        pass->observer.deadline = deadline_after(LOOK_LIMIT_MS, nullptr);
        progress_show("Reading the cluster again");
        done = pass_run(pass, error);
    }
    pass->context = nullptr;
    progress_clear();
    return done;
}

static bool read_snapshot(const char *path, Snapshot *snapshot, Error *error) {
    SCOPED(buffer_clear) Buffer content = {};
    AUTO_ERROR(cause);
    if (!file_read(path, SNAPSHOT_LIMIT_BYTES, &content, &cause))
        return error_set(error, ERROR_INVALID, "%s", cause.message);
    /* YAML's limits are too low for a large cluster. */
    AUTO_JSON *json = (json_starts_object(content.data) ? json_parse : yaml_parse)(
        content.data, content.length, error);
    buffer_clear(&content);
    return (json && snapshot_from_json(json, snapshot, error)) ||
           error_prefix(error, "%s", text_equal(path, "-") ? "standard input" : path);
}

bool target_snapshot(Target *target, const Call *call, Error *error) {
    const char *path = call_declares(call, "snapshot") ? call_text(call, "snapshot") : nullptr;
    if (text_equal(path, "-") && text_equal(call_text(call, "filename"), "-"))
        return error_set(error, ERROR_INVALID, "-f and --snapshot cannot both be standard input");
    if (!target_load(target, call, error))
        return false;
    if (path)
        return read_snapshot(path, &target->pass.snapshot, error);
    return target_connect(target, call, error) &&
           look_twice(target, max64(call_duration_ms(call, "sample"), SECOND_MS), error);
}

const Plan *target_plan(Target *target) {
    Pass *pass = &target->pass;
    pass->plan = pass->plan ?: plan_make(target->policy, pass->snapshot.history);
    return pass->plan;
}
