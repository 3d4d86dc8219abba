#include "controller/observe/connection.h"

#include "k8s/objects.h"

typedef struct {
    const char *path[4]; /* under spec.kafka */
    const char *property;
} Field;

static const Field TEXTS[] = {
    {{"securityProtocol"}, "security.protocol"},
    {{"sasl", "mechanism"}, "sasl.mechanism"},
    {{"sasl", "username"}, "sasl.username"},
    {{"sasl", "oauth", "tokenEndpointUrl"}, "sasl.oauthbearer.token.endpoint.url"},
    {{"sasl", "oauth", "clientId"}, "sasl.oauthbearer.client.id"},
    {{"sasl", "oauth", "scope"}, "sasl.oauthbearer.scope"},
};

static const Field SECRETS[] = {
    {{"tls", "caSecretRef"}, "ssl.ca.pem"},
    {{"tls", "certSecretRef"}, "ssl.certificate.pem"},
    {{"tls", "keySecretRef"}, "ssl.key.pem"},
    {{"sasl", "usernameSecretRef"}, "sasl.username"},
    {{"sasl", "passwordSecretRef"}, "sasl.password"},
    {{"sasl", "oauth", "clientSecretRef"}, "sasl.oauthbearer.client.secret"},
    {{"sasl", "tokenSecretRef"}, "sasl.oauthbearer.token"},
};

bool connection_needs_secrets(const Policy *policy) {
    for (size_t i = 0; i < COUNT_OF(SECRETS); i++)
        if (json_at_path(policy->kafka, SECRETS[i].path))
            return true;
    return false;
}

static bool blame_field(const Field *field, Error *error) {
    SCOPED(buffer_clear) Buffer path = {0};
    for (const char *const *key = field->path; *key; key++)
        buffer_printf(&path, ".%s", *key);
    if (error && error->kind == ERROR_NOT_FOUND)
        error->kind = ERROR_INVALID;
    return error_prefix(error, "spec.kafka%s", path.data);
}

static bool add_secret(const json_t *reference, const Field *field, K8sClient *client,
                       const char *ns, Deadline deadline, KafkaSettings *settings, Error *error) {
    SCOPED(buffer_clear) Buffer value = {0};
    if (!k8s_read_secret(client, ns, json_text_at(reference, "name"),
                         json_text_at(reference, "key"), deadline, &value, error))
        return blame_field(field, error);
    /* `echo password | base64` leaves a line break that was never part of the password. */
    while (value.length && strchr("\r\n", value.data[value.length - 1]))
        value.data[--value.length] = '\0';
    kafka_settings_set(settings, field->property, value.data);
    return true;
}

bool connection_settings(const Policy *policy, K8sClient *client, const char *ns, Deadline deadline,
                         KafkaSettings *settings, Error *error) {
    SCOPED(strings_clear) Strings servers = {0};
    json_foreach (server, json_at(policy->kafka, "bootstrapServers"))
        strings_add(&servers, json_string_value(server));
    AUTO_FREE char *joined = strings_join(&servers, ",");
    kafka_settings_set(settings, "bootstrap.servers", joined);
    for (size_t i = 0; i < COUNT_OF(TEXTS); i++)
        kafka_settings_set(settings, TEXTS[i].property,
                           json_string_value(json_at_path(policy->kafka, TEXTS[i].path)));
    for (size_t i = 0; i < COUNT_OF(SECRETS); i++) {
        const json_t *reference = json_at_path(policy->kafka, SECRETS[i].path);
        if (reference && !add_secret(reference, &SECRETS[i], client, ns, deadline, settings, error))
            return false;
    }
    json_foreach_member (name, value, json_at(policy->kafka, "config"))
        if (!kafka_settings_set_allowed(settings, name, json_string_value(value), error))
            return error_prefix(error, "spec.kafka.config");
    return true;
}
