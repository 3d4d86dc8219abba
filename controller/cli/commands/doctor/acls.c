#include "controller/cli/commands/doctor/acls.h"

#include "common/yaml.h"
#include "controller/cli/screens/view.h"
#include "controller/model/offset_syncs.h"

#define DEFAULT_USER "kafka-retention"
#define STRIMZI_CLUSTER_LABEL "strimzi.io/cluster"

Acls acls_needed(const Policy *policy) {
    const struct {
        bool needed;
        Acl acl;
    } all[] = {
        {true, {ON_CLUSTER, KAFKA_MAY_DESCRIBE, "Describe", "see sizes and every group", false}},
        {true,
         {ON_CLUSTER, KAFKA_MAY_DESCRIBE_CONFIGS, "DescribeConfigs", "read the brokers' settings",
          false}},
        {json_object_size(policy->broker_defaults) > 0,
         {ON_CLUSTER, KAFKA_MAY_ALTER_CONFIGS, "AlterConfigs", "set the brokers' defaults", true}},
        {true, {ON_ALL_TOPICS, KAFKA_MAY_DESCRIBE, "Describe", "read offsets", false}},
        {true,
         {ON_ALL_TOPICS, KAFKA_MAY_DESCRIBE_CONFIGS, "DescribeConfigs", "read limits", false}},
        {true, {ON_MANAGED_TOPICS, KAFKA_MAY_ALTER_CONFIGS, "AlterConfigs", "set limits", true}},
        {policy->storage.managed,
         {ON_MANAGED_TOPICS, KAFKA_MAY_DELETE, "Delete", "trim records that were read", true}},
        {policy->any_reader.keep_offsets,
         {ON_MANAGED_TOPICS, KAFKA_MAY_READ, "Read", "extend offsets", true}},
        {true, {ON_OFFSET_SYNCS, KAFKA_MAY_READ, "Read", "protect a mirror", false}},
        {true,
         {ON_GROUPS, KAFKA_MAY_DESCRIBE, "Describe", "find them all, and read their positions",
          false}},
        {policy->any_reader.keep_offsets,
         {ON_GROUPS, KAFKA_MAY_READ, "Read", "extend offsets", true}},
    };
    Acls acls = {0};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        if (all[i].needed)
            vec_push(&acls, all[i].acl);
    return acls;
}

/* `grants` maps "type patternType name" to the rule as a KafkaUser has it. */
static void grant(json_t *grants, const char *type, const char *name, bool prefix, const Acl *acl) {
    const char *pattern = prefix ? "prefix" : "literal";
    AUTO_FREE char *key = text_format("%s %s %s", type, pattern, name ?: "");
    if (!json_at(grants, key))
        json_object_set_new(grants, key,
                            json_pack("{s:{s:s,s:s*,s:s*},s:[]}", "resource", "type", type, "name",
                                      name, "patternType", name ? pattern : nullptr, "operations"));
    json_t *operations = json_at(grants, key, "operations");
    json_foreach (known, operations)
        if (text_equal(json_string_value(known), acl->name))
            return;
    json_array_append_new(operations, json_string(acl->name));
}

/* An ACL knows names and prefixes, so a glob gets what comes before its first wildcard. */
static void grant_on_managed(json_t *grants, const Policy *policy, const Acl *acl) {
    vec_foreach (rule, &policy->rules) {
        vec_foreach (glob, &rule->match) {
            if (!rule->dry_run && !strcspn(*glob, "*?")) {
                grant(grants, "topic", "*", false, acl);
                return;
            }
        }
    }
    vec_foreach (rule, &policy->rules) {
        vec_foreach (glob, &rule->match) {
            AUTO_FREE char *start = text_copy_n(*glob, strcspn(*glob, "*?"));
            if (!rule->dry_run)
                grant(grants, "topic", start, !text_equal(start, *glob), acl);
        }
    }
}

static json_t *list_grants(const Policy *policy) {
    AUTO_JSON *grants = json_object();
    Acls acls = acls_needed(policy);
    vec_foreach (acl, &acls) {
        if (acl->writes && policy->dry_run)
            continue;
        if (acl->scope == ON_MANAGED_TOPICS)
            grant_on_managed(grants, policy, acl);
        else if (acl->scope == ON_OFFSET_SYNCS)
            grant(grants, "topic", OFFSET_SYNCS_PREFIX, true, acl);
        else if (acl->scope == ON_CLUSTER)
            grant(grants, "cluster", nullptr, false, acl);
        else
            grant(grants, acl->scope == ON_GROUPS ? "group" : "topic", "*", false, acl);
    }
    vec_clear(&acls);
    json_t *list = json_array();
    json_foreach_member (key, rule, grants)
        json_array_append(list, rule);
    return list;
}

/* Strimzi names a user's Secret after the user. */
static const char *user_of(const Policy *policy) {
    return json_text_at(policy->kafka, "sasl", "username")
               ?: json_text_at(policy->kafka, "sasl", "oauth", "clientId")
               ?: json_text_at(policy->kafka, "sasl", "passwordSecretRef", "name")
               ?: json_text_at(policy->kafka, "tls", "certSecretRef", "name")
                  ?: DEFAULT_USER;
}

static bool logs_in_by_certificate(const Policy *policy) {
    return !json_at(policy->kafka, "sasl") && json_at(policy->kafka, "tls", "certSecretRef");
}

static char *strimzi_cluster_of(const Policy *policy) {
    vec_foreach (claims, &policy->storage.claims)
        if (json_text_at(claims->selector, "matchLabels", STRIMZI_CLUSTER_LABEL))
            return text_copy(json_text_at(claims->selector, "matchLabels", STRIMZI_CLUSTER_LABEL));
    const char *server =
        json_string_value(json_array_get(json_at(policy->kafka, "bootstrapServers"), 0));
    const char *end = strstr(server, "-kafka-bootstrap");
    return end ? text_copy_n(server, (size_t)(end - server)) : text_copy("my-cluster");
}

json_t *acls_as_kafka_user(const Policy *policy, const char *user) {
    AUTO_FREE char *cluster = strimzi_cluster_of(policy);
    bool common_name = user && text_starts_with(user, "CN=");
    user = user ? user + (common_name ? strlen("CN=") : 0) : user_of(policy);
    const char *login = nullptr;
    if (common_name || logs_in_by_certificate(policy))
        login = "tls";
    else if (text_equal(json_text_at(policy->kafka, "sasl", "mechanism"), "SCRAM-SHA-512"))
        login = "scram-sha-512";
    return json_pack("{s:s,s:s,s:{s:o,s:s*,s:{s:s}},s:{s:o*,s:{s:s,s:o}}}", "apiVersion",
                     "kafka.strimzi.io/v1", "kind", "KafkaUser", "metadata", "name",
                     json_text(user), "namespace", policy->namespace, "labels",
                     STRIMZI_CLUSTER_LABEL, cluster, "spec", "authentication",
                     login ? json_pack("{s:s}", "type", login) : nullptr, "authorization", "type",
                     "simple", "acls", list_grants(policy));
}

/* Quoted where it must be. The caller frees it. */
static char *shell_word(const char *text) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:=,@";
    if (*text && !text[strspn(text, plain)])
        return text_copy(text);
    Buffer word = {0};
    buffer_printf(&word, "'");
    for (; *text; text++)
        if (*text == '\'')
            buffer_printf(&word, "'\\''");
        else
            buffer_append(&word, text, 1);
    buffer_printf(&word, "'");
    return buffer_take(&word);
}

static void add_command(Buffer *script, const char *server, const char *principal,
                        const json_t *rule) {
    buffer_printf(script, "kafka-acls.sh --bootstrap-server %s \\\n", server);
    buffer_printf(script,
                  "  --command-config admin.properties \\\n  --add --allow-principal %s \\\n",
                  principal);
    const char *name = json_text_at(rule, "resource", "name");
    AUTO_FREE char *word = shell_word(name ?: "");
    buffer_printf(script, "  --%s%s%s%s", WORDS(rule, "resource", "type"), name ? " " : "",
                  name ? word : "",
                  text_equal(WORDS(rule, "resource", "patternType"), "prefix")
                      ? " --resource-pattern-type prefixed"
                      : "");
    json_foreach (operation, json_at(rule, "operations"))
        buffer_printf(script, "%s--operation %s", operation_index % 3 ? " " : " \\\n  ",
                      json_string_value(operation));
    buffer_printf(script, "\n");
}

char *acls_as_script(const Policy *policy, const char *user) {
    AUTO_JSON *kafka_user = acls_as_kafka_user(policy, user);
    AUTO_FREE char *name = text_format(
        "User:%s%s", !user && logs_in_by_certificate(policy) ? "CN=" : "", user ?: user_of(policy));
    AUTO_FREE char *printable = text_printable(name);
    AUTO_FREE char *principal = shell_word(printable);
    AUTO_FREE char *server = shell_word(
        json_string_value(json_array_get(json_at(policy->kafka, "bootstrapServers"), 0)));
    Buffer script = {0};
    buffer_printf(&script, "# admin.properties holds an administrator's client settings.\n");
    if (!user && !json_at(policy->kafka, "sasl", "username"))
        buffer_printf(&script,
                      "# The policy does not name its user, so %s is a guess.\n"
                      "# If it is wrong, print these again with --principal.\n",
                      principal);
    if (policy->dry_run)
        buffer_printf(&script, "# Under dryRun these only read. Print them again without it.\n");
    json_foreach (rule, json_at(kafka_user, "spec", "authorization", "acls"))
        add_command(&script, server, principal, rule);
    buffer_printf(&script, "\n# With Strimzi, apply this instead; -o yaml prints it alone.\n#\n");
    AUTO_FREE char *yaml = yaml_print(kafka_user);
    for (const char *line = yaml; *line; line += strcspn(line, "\n") + 1)
        buffer_printf(&script, "# %.*s\n", (int)strcspn(line, "\n"), line);
    return buffer_take(&script);
}
