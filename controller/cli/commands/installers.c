#include "controller/cli/commands/installers.h"

#include <inttypes.h>
#include <regex.h>

#include "common/number.h"
#include "controller/cli/screens/view.h"
#include "controller/observe/claims.h"
#include "k8s/objects.h"

#define STRIMZI_CLUSTER "strimzi.io/cluster"
#define APP_NAME "app.kubernetes.io/name"
#define COMPONENT "app.kubernetes.io/component"
#define HELM_LABELS APP_NAME, "app.kubernetes.io/instance", COMPONENT
#define CONFLUENT_TYPE "platform.confluent.io/type"
constexpr int BITNAMI_FIRST_BROKER_ID = 100;
#define OUR_USER "kafka-retention"

typedef struct {
    K8sClient *client;
    const char *ns;
    Deadline deadline;
    const json_t *claims;
} Scout;

struct Installer {
    const char *name;
    const char *pattern;      /* for a claim's name: the cluster's name, and then perhaps a pool */
    const char *name_label;   /* has the cluster's name, where the pattern does not */
    const char *const *marks; /* labels, each with a glob; a broker's claim has one. Or null */
    const char *const *selects;  /* the labels that go into the selector */
    const char *const *services; /* what may follow the cluster's name in its Service's */
    int64_t port;
    void (*refine)(const Scout *, Installation *);
    char *(*find_pool)(const json_t *labels); /* as "-POOL", where it ends the cluster's name */
};

static void note(Installation *installation, char *text) {
    vec_push(&installation->notes, text);
}

/* Null if it does not exist or may not be read. */
static json_t *look_up(const Scout *scout, K8sResource resource, const char *name) {
    return k8s_get(scout->client, K8S_REF(&resource, scout->ns, name), scout->deadline, nullptr);
}

static void set_address(const Scout *scout, Installation *installation, int64_t port) {
    json_object_set_new(
        installation->kafka, "bootstrapServers",
        json_pack("[o]", json_textf("%s.%s.svc:%" PRId64, installation->service, scout->ns, port)));
}

static void set_field(Installation *installation, const char *section, const char *key,
                      json_t *value) {
    json_object_set_new(json_ensure_object(installation->kafka, section), key, value);
    bool tls = json_at(installation->kafka, "tls");
    const char *sasl_protocol = tls ? "SASL_SSL" : "SASL_PLAINTEXT";
    json_object_set_new(installation->kafka, "securityProtocol",
                        json_string(json_at(installation->kafka, "sasl") ? sasl_protocol : "SSL"));
}

static json_t *secret_key(const char *start, const char *end, const char *key) {
    return json_pack("{s:o,s:s}", "name", json_textf("%s%s", start, end), "key", key);
}

/* The simplest one that we can use. With an authorizer, a client needs a name. */
static const json_t *choose_listener(const json_t *kafka) {
    const json_t *best = nullptr;
    int best_score = -1;
    json_foreach (listener, json_at(kafka, "listeners")) {
        const char *login = json_text_at(listener, "authentication", "type");
        bool known = !login || text_equal(login, "tls") || text_equal(login, "scram-sha-512");
        int score = 4 * known + 2 * (!login == !json_at(kafka, "authorization")) +
                    json_is_true(json_at(listener, "tls"));
        if (text_equal(WORDS(listener, "type"), "internal") && score > best_score) {
            best = listener;
            best_score = score;
        }
    }
    return best;
}

static void refine_strimzi(const Scout *scout, Installation *installation) {
    const char *name = installation->name;
    AUTO_JSON *cluster =
        look_up(scout, (K8sResource){"kafka.strimzi.io/v1", "Kafka", "kafkas"}, name)
            ?: look_up(scout, (K8sResource){"kafka.strimzi.io/v1beta2", "Kafka", "kafkas"}, name);
    const json_t *listener = choose_listener(json_at(cluster, "spec", "kafka"));
    if (!listener) {
        note(installation, text_format("No internal listener of the Kafka resource %s could be "
                                       "read, so check spec.kafka.",
                                       name));
        return;
    }
    set_address(scout, installation, json_integer_or(json_at(listener, "port"), 0));
    if (json_is_true(json_at(listener, "tls")))
        set_field(installation, "tls", "caSecretRef",
                  secret_key(name, "-cluster-ca-cert", "ca.crt"));
    const char *login = json_text_at(listener, "authentication", "type");
    if (text_equal(login, "tls")) {
        set_field(installation, "tls", "certSecretRef", secret_key(OUR_USER, "", "user.crt"));
        set_field(installation, "tls", "keySecretRef", secret_key(OUR_USER, "", "user.key"));
    } else if (text_equal(login, "scram-sha-512")) {
        set_field(installation, "sasl", "mechanism", json_string("SCRAM-SHA-512"));
        set_field(installation, "sasl", "username", json_string(OUR_USER));
        set_field(installation, "sasl", "passwordSecretRef", secret_key(OUR_USER, "", "password"));
    } else {
        if (login)
            note(installation,
                 text_format("The listener's login is %s: add spec.kafka.sasl.", login));
        return;
    }
    note(installation, text_copy("It logs in as the KafkaUser " OUR_USER ", which `doctor -f FILE "
                                 "--print-acls -o yaml` prints."));
}

static bool has_secret(const Scout *scout, const Installation *installation, const char *suffix) {
    AUTO_FREE char *name = text_format("%s%s", installation->name, suffix);
    AUTO_JSON *secret = look_up(scout, K8S_SECRETS, name);
    return secret != nullptr;
}

/* A variable of any of a StatefulSet's containers, or null. */
static const char *find_variable(const json_t *set, const char *name) {
    for (const char *const *kind = CHOICES("initContainers", "containers"); *kind; kind++) {
        json_foreach (container, json_at(set, "spec", "template", "spec", *kind)) {
            const json_t *variable = json_find(json_at(container, "env"), "name", name);
            if (variable)
                return json_text_at(variable, "value");
        }
    }
    return nullptr;
}

/* Charts before version 32 have the roles only in a ConfigMap. */
static bool is_controller_only(const Scout *scout, const char *set_name, const json_t *set) {
    const char *roles = find_variable(set, "KAFKA_CFG_PROCESS_ROLES");
    if (roles)
        return text_equal(roles, "controller");
    AUTO_FREE char *name = text_format("%s-configuration", set_name);
    AUTO_JSON *map = look_up(scout, (K8sResource){"v1", "ConfigMap", "configmaps"}, name);
    AUTO_FREE char *lines = text_format("\n%s\n", WORDS(map, "data", "server.properties"));
    return strstr(lines, "\nprocess.roles=controller\n");
}

/* A node's id is its pod's number plus the pool's minId. */
static void number_bitnami_pools(const Scout *scout, Installation *installation) {
    size_t index = 0;
    json_foreach_member (pool, claims, installation->pools) {
        AUTO_FREE char *name = text_format("%s-%s", installation->name, pool);
        AUTO_JSON *set =
            look_up(scout, (K8sResource){"apps/v1", "StatefulSet", "statefulsets"}, name);
        if (json_array_size(installation->sources) > 1 && is_controller_only(scout, name, set)) {
            json_array_remove(installation->sources, index);
            continue;
        }
        int64_t first_id = 0;
        if (!number_parse(find_variable(set, "KAFKA_MIN_ID"), &first_id) || first_id < 0) {
            first_id = text_equal(pool, "broker") ? BITNAMI_FIRST_BROKER_ID : 0;
            note(installation,
                 text_format("The StatefulSet %s does not tell the chart's %s.minId. If that is "
                             "not %" PRId64 ", set brokerIdOffset to it.",
                             name, pool, first_id));
        }
        json_t *source = json_array_get(installation->sources, index++);
        if (first_id)
            json_put_known(source, "brokerIdOffset", first_id);
    }
}

static void refine_bitnami(const Scout *scout, Installation *installation) {
    number_bitnami_pools(scout, installation);
    if (!has_secret(scout, installation, "-user-passwords"))
        return;
    set_field(installation, "sasl", "mechanism", json_string("SCRAM-SHA-256"));
    set_field(installation, "sasl", "username", json_string("user1"));
    set_field(installation, "sasl", "passwordSecretRef",
              secret_key(installation->name, "-user-passwords", "client-passwords"));
    note(installation, text_copy("It logs in as user1, the chart's default. If the chart has "
                                 "several users, put one's password in a Secret of its own."));
}

static void refine_confluent(const Scout *scout, Installation *installation) {
    AUTO_JSON *cluster =
        look_up(scout, (K8sResource){"platform.confluent.io/v1beta1", "Kafka", "kafkas"},
                installation->name);
    int64_t offset = json_integer_or(
        json_at(cluster, "metadata", "annotations", "platform.confluent.io/broker-id-offset"), 0);
    if (offset > 0)
        json_put_known(json_array_get(installation->sources, 0), "brokerIdOffset", offset);
    if (!cluster)
        note(installation, text_copy("If the brokers' ids do not start at 0, set brokerIdOffset."));
}

static void refine_koperator(const Scout *, Installation *installation) {
    json_object_set_new(json_array_get(installation->sources, 0), "brokerIdLabel",
                        json_string("brokerId"));
}

static void refine_redpanda(const Scout *scout, Installation *installation) {
    if (has_secret(scout, installation, "-default-cert"))
        set_field(installation, "tls", "caSecretRef",
                  secret_key(installation->name, "-default-cert", "ca.crt"));
}

/* The component of a node pool's claim is NAME-POOL-statefulset. */
static char *find_redpanda_pool(const json_t *labels) {
    const char *name = WORDS(labels, APP_NAME);
    const char *component = WORDS(labels, COMPONENT);
    const char *pool = text_starts_with(component, name) ? component + strlen(name) : "";
    return text_ends_with(pool, "-statefulset")
               ? text_copy_n(pool, strlen(pool) - strlen("-statefulset"))
               : text_copy("");
}

/* The first that fits a claim has it. */
static const Installer INSTALLERS[] = {
    {"Strimzi", "^data-.+-[0-9]+$", STRIMZI_CLUSTER, CHOICES("strimzi.io/name", "*-kafka"),
     CHOICES(STRIMZI_CLUSTER, "strimzi.io/name"), CHOICES("-kafka-bootstrap"), 9092,
     .refine = refine_strimzi},
    {"Bitnami", "^data-(.+)-(controller|broker)-[0-9]+$", nullptr,
     CHOICES(APP_NAME, "*kafka*", "app.kubernetes.io/part-of", "kafka"), CHOICES(HELM_LABELS),
     CHOICES(""), 9092, .refine = refine_bitnami},
    {"Confluent", "^data0-(.+)-[0-9]+$", nullptr, CHOICES("type", "kafka", CONFLUENT_TYPE, "kafka"),
     CHOICES("app", "clusterId", "type", CONFLUENT_TYPE), CHOICES(""), 9071,
     .refine = refine_confluent},
    {"Confluent's Helm chart", "^datadir-[0-9]+-(.+)-[0-9]+$", nullptr, CHOICES("app", "*kafka*"),
     CHOICES("app", "release"), CHOICES(""), .port = 9092},
    {"Koperator", "^(.+)-[0-9]+-storage-[0-9]+-.+$", nullptr, CHOICES("brokerId", "*"),
     CHOICES("app", "kafka_cr"), CHOICES("-all-broker", "-headless"), 29092,
     .refine = refine_koperator},
    {"Redpanda", "^datadir-(.+)-[0-9]+$", nullptr,
     CHOICES(APP_NAME, "*redpanda*", COMPONENT, "*-statefulset"), CHOICES(HELM_LABELS), CHOICES(""),
     9093, .refine = refine_redpanda, .find_pool = find_redpanda_pool},
    {"a StatefulSet", "^[^-]+-(.*kafka.*)-[0-9]+$", nullptr, nullptr, CHOICES("app", HELM_LABELS),
     CHOICES(""), .port = 9092},
};

/* Other things that live beside Kafka, and have its name in theirs. */
static bool is_bystander(const char *name, const json_t *labels) {
    static const char *const words[] = {"zookeeper", "connect",       "kraftcontroller",
                                        "registry",  "controlcenter", "ksql"};
    const char *type = json_text_at(labels, CONFLUENT_TYPE) ?: WORDS(labels, "type");
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strstr(name, words[i]) || strstr(type, words[i]))
            return true;
    return false;
}

static bool is_a_brokers(const Installer *installer, const char *name, const json_t *labels) {
    if (!installer->marks)
        return !is_bystander(name, labels);
    for (const char *const *mark = installer->marks; *mark; mark += 2)
        if (json_at(labels, mark[0]) && glob_matches(mark[1], WORDS(labels, mark[0])))
            return true;
    return false;
}

static Installation *installation_named(Installations *found, const Installer *installer,
                                        const char *name) {
    vec_foreach (known, found)
        if (text_equal(known->name, name))
            return known->installer == installer ? known : nullptr;
    return vec_push(found, {installer, installer->name, text_copy(name), json_object(),
                            json_array(), .kafka = json_object()});
}

/* Takes the installer's claims out of `left`. */
static void gather(const Installer *installer, json_t *left, Installations *found) {
    regex_t pattern;
    if (regcomp(&pattern, installer->pattern, REG_EXTENDED))
        abort();
    json_foreach (claim, left) {
        const char *name = WORDS(claim, "metadata", "name");
        const json_t *labels = json_at(claim, "metadata", "labels");
        regmatch_t parts[3];
        if (regexec(&pattern, name, COUNT_OF(parts), parts, 0) ||
            !is_a_brokers(installer, name, labels))
            continue;
        AUTO_FREE char *cluster =
            installer->name_label
                ? text_copy(json_text_at(labels, installer->name_label))
                : text_copy_n(name + parts[1].rm_so, (size_t)(parts[1].rm_eo - parts[1].rm_so));
        AUTO_FREE char *pool = installer->find_pool
                                   ? installer->find_pool(labels)
                                   : text_copy_n(name + max64(parts[2].rm_so, 0),
                                                 (size_t)(parts[2].rm_eo - parts[2].rm_so));
        if (installer->find_pool && text_ends_with(cluster, pool))
            cluster[strlen(cluster) - strlen(pool)] = '\0';
        Installation *installation =
            cluster ? installation_named(found, installer, cluster) : nullptr;
        if (!installation)
            continue;
        json_object_set(json_ensure_object(installation->pools, pool), name, claim);
        json_array_set_new(left, claim_index, json_null());
    }
    regfree(&pattern);
}

static bool has_labels(const json_t *claim, const json_t *labels) {
    json_foreach_member (key, value, labels)
        if (!json_equal(json_at(claim, "metadata", "labels", key), value))
            return false;
    return true;
}

static void select_pool(const Scout *scout, Installation *installation, json_t *pool) {
    json_t *labels = json_object();
    const json_t *first = json_object_iter_value(json_object_iter(pool));
    for (const char *const *key = installation->installer->selects; *key; key++) {
        json_t *value = json_at(first, "metadata", "labels", *key);
        json_foreach_member (name, claim, pool)
            if (!json_equal(json_at(claim, "metadata", "labels", *key), value))
                value = nullptr;
        json_object_set(labels, *key, value);
    }
    json_array_append_new(installation->sources,
                          json_pack("{s:{s:o}}", "selector", "matchLabels", labels));
    json_foreach (claim, scout->claims) {
        const char *name = WORDS(claim, "metadata", "name");
        AUTO_FREE char *data = claims_data_beside(name);
        if (has_labels(claim, labels) && !json_at(pool, name) && !(data && json_at(pool, data))) {
            note(installation, text_format("A selector also matches the claim %s, which does not "
                                           "look like a broker's data: narrow it.",
                                           name));
            return;
        }
    }
}

static int64_t client_port(const json_t *service, int64_t usual) {
    static const char *const names[] = {"tcp-clients",  "tcp-client", "internal",
                                        "tcp-internal", "kafka",      "tcp-clientstls"};
    const json_t *ports = json_at(service, "spec", "ports");
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (json_find(ports, "name", names[i]))
            return json_integer_or(json_at(json_find(ports, "name", names[i]), "port"), 0);
    return json_array_size(ports) == 1
               ? json_integer_or(json_at(json_array_get(ports, 0), "port"), 0)
               : usual;
}

static void describe(const Scout *scout, Installation *installation) {
    const Installer *installer = installation->installer;
    json_foreach_member (name, pool, installation->pools)
        select_pool(scout, installation, pool);
    AUTO_JSON *service = nullptr;
    for (const char *const *suffix = installer->services; *suffix && !service; suffix++) {
        AUTO_FREE char *name = text_format("%s%s", installation->name, *suffix);
        service = look_up(scout, (K8sResource){"v1", "Service", "services"}, name);
        if (service || !installation->service)
            text_replace(&installation->service, TAKE(name));
    }
    set_address(scout, installation, client_port(service, installer->port));
    if (!service)
        note(installation, text_format("The Service %s was not found, so check bootstrapServers.",
                                       installation->service));
    if (installer->refine)
        installer->refine(scout, installation);
}

static bool has_claim(const Scout *scout, const char *name) {
    json_foreach (claim, scout->claims)
        if (text_equal(WORDS(claim, "metadata", "name"), name))
            return true;
    return false;
}

bool installations_find(K8sClient *client, const char *ns, Deadline deadline,
                        Installations *installations, Error *error) {
    AUTO_JSON *list =
        k8s_list(client, K8S_REF(&K8S_CLAIMS, ns, nullptr), (K8sFilter){0}, deadline, error);
    if (!list)
        return false;
    const Scout scout = {client, ns, deadline, json_at(list, "items")};
    AUTO_JSON *left = json_array();
    json_foreach (claim, scout.claims) {
        AUTO_FREE char *data = claims_data_beside(WORDS(claim, "metadata", "name"));
        if (!data || !has_claim(&scout, data))
            json_array_append(left, claim);
    }
    for (size_t i = 0; i < COUNT_OF(INSTALLERS); i++)
        gather(&INSTALLERS[i], left, installations);
    vec_foreach (installation, installations)
        describe(&scout, installation);
    return installations->count ||
           error_set(error, ERROR_NOT_FOUND,
                     "no claim in the namespace %s looks like a Kafka broker's: choose another "
                     "with -n, or write a policy with spec.storage.capacity",
                     ns);
}

void installations_clear(Installations *installations) {
    vec_foreach (installation, installations) {
        free(installation->name);
        free(installation->service);
        json_decref(installation->pools);
        json_decref(installation->sources);
        json_decref(installation->kafka);
        strings_clear(&installation->notes);
    }
    vec_clear(installations);
}
