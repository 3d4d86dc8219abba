#include "controller/kafka/settings/check.h"

#include <arpa/inet.h>
#include <librdkafka/rdkafka.h>
#include <strings.h>

#include "common/number.h"
#include "controller/kafka/settings/properties.h"

/* A bundle of every public CA takes a quarter of this. */
constexpr size_t VALUE_LIMIT_BYTES = (size_t)1024 * 1024;
constexpr int CLIENT_ID_LIMIT_BYTES = 1024;
constexpr int BOOTSTRAP_LIMIT = 100;
constexpr int HOST_LIMIT_BYTES = 253;
#define LOWER_AND_DIGITS "abcdefghijklmnopqrstuvwxyz0123456789"
#define HOST_CHARACTERS LOWER_AND_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZ._-"

typedef enum : uint8_t {
    ALWAYS,
    WITH_TLS,
    WITH_SASL,
    WITH_PASSWORD,
    WITH_OAUTH,
    WITH_TOKEN_SOURCE,
    WITH_ENDPOINT
} Use;

typedef struct {
    const char *name;
    Use use;
    const char *choices; /* between ", "; null for any value */
} Known;

/* All that decides whom we trust and who we are. Connections obey each of these, and any other
 * property of that kind is refused. */
static const Known known[] = {
    {"bootstrap.servers", ALWAYS, nullptr},
    {"client.id", ALWAYS, nullptr},
    {"security.protocol", ALWAYS, "PLAINTEXT, SSL, SASL_PLAINTEXT, SASL_SSL"},
    {"ssl.ca.pem", WITH_TLS, nullptr},
    {"ssl.ca.location", WITH_TLS, nullptr},
    {"ssl.certificate.pem", WITH_TLS, nullptr},
    {"ssl.certificate.location", WITH_TLS, nullptr},
    {"ssl.key.pem", WITH_TLS, nullptr},
    {"ssl.key.location", WITH_TLS, nullptr},
    {"ssl.key.password", WITH_TLS, nullptr},
    {"ssl.keystore.location", WITH_TLS, nullptr},
    {"ssl.keystore.password", WITH_TLS, nullptr},
    {"ssl.crl.location", WITH_TLS, nullptr},
    {"ssl.cipher.suites", WITH_TLS, nullptr},
    {"ssl.curves.list", WITH_TLS, nullptr},
    {"ssl.endpoint.identification.algorithm", WITH_TLS, "https, none"},
    {"enable.ssl.certificate.verification", WITH_TLS, "true, false"},
    {"sasl.mechanism", WITH_SASL, "PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, OAUTHBEARER"},
    {"sasl.username", WITH_PASSWORD, nullptr},
    {"sasl.password", WITH_PASSWORD, nullptr},
    {"sasl.oauthbearer.extensions", WITH_OAUTH, nullptr},
    {"sasl.oauthbearer.token", WITH_OAUTH, nullptr},
    {"sasl.oauthbearer.token.location", WITH_TOKEN_SOURCE, nullptr},
    {"sasl.oauthbearer.token.endpoint.url", WITH_ENDPOINT, nullptr},
    {"sasl.oauthbearer.method", WITH_ENDPOINT, "oidc"},
    {"sasl.oauthbearer.grant.type", WITH_ENDPOINT, "client_credentials"},
    {"sasl.oauthbearer.client.id", WITH_ENDPOINT, nullptr},
    {"sasl.oauthbearer.client.secret", WITH_ENDPOINT, nullptr},
    {"sasl.oauthbearer.scope", WITH_ENDPOINT, nullptr},
    {"https.ca.pem", WITH_ENDPOINT, nullptr},
    {"https.ca.location", WITH_ENDPOINT, nullptr},
};

/* Nothing here loads code, runs a command, reads a file, or weakens or redirects a login. */
static const char allowlist[] =
    "broker.address.family, client.id, connections.max.idle.ms, reconnect.backoff.max.ms, "
    "reconnect.backoff.ms, sasl.oauthbearer.extensions, sasl.oauthbearer.scope, "
    "socket.connection.setup.timeout.ms, socket.receive.buffer.bytes, socket.send.buffer.bytes, "
    "socket.timeout.ms";

static bool is_among(const char *value, const char *choices,
                     int (*compare)(const char *, const char *, size_t)) {
    for (const char *at = choices; *at; at += strspn(at, ", ")) {
        size_t length = strcspn(at, ",");
        if (length == strlen(value) && compare(at, value, length) == 0)
            return true;
        at += length;
    }
    return false;
}

static const Known *find_known(const char *name) {
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (text_equal(known[i].name, name))
            return &known[i];
    return nullptr;
}

static bool check_with_librdkafka(const char *name, const char *value, Error *error) {
    /* librdkafka would load the libraries at once, and they are for another client's use. */
    if (text_equal(name, "plugin.library.paths"))
        return true;
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    char reason[512];
    rd_kafka_conf_res_t result = rd_kafka_conf_set(conf, name, value, reason, sizeof(reason));
    rd_kafka_conf_destroy(conf);
    if (result == RD_KAFKA_CONF_UNKNOWN)
        return error_set(error, ERROR_INVALID, "%s is not a librdkafka property", name);
    if (result != RD_KAFKA_CONF_OK)
        return error_set(error, ERROR_INVALID, "%s: %s", name, reason);
    /* It reads "30s" as 30, where we would not read it at all. */
    int64_t number = 0;
    if (text_ends_with(name, ".ms") && !number_parse(value, &number))
        return error_set(error, ERROR_INVALID, "%s must be a number of milliseconds", name);
    return true;
}

bool property_check(const char *name, const char *value, bool from_policy, Error *error) {
    name = property_canonical(name);
    /* What does not look like a name may be a stray piece of a secret, so it is not shown. */
    if (!strchr(name, '.')
            ? !is_among(name, "acks, debug, log_level, partitioner, retries", strncmp)
            : name[strspn(name, LOWER_AND_DIGITS "._")] != '\0')
        return error_set(error, ERROR_INVALID, "that is not the name of a librdkafka property");
    if (from_policy && !is_among(name, allowlist, strncmp))
        return error_set(error, ERROR_INVALID, "%s may not be set here; these may: %s", name,
                         allowlist);
    size_t limit = text_equal(name, "client.id") ? CLIENT_ID_LIMIT_BYTES : VALUE_LIMIT_BYTES;
    if (strlen(value) > limit)
        return error_set(error, ERROR_INVALID, "%s is over the limit of %zu bytes", name, limit);

    const Known *property = find_known(name);
    if (!property) {
        if (strstr(name, "ssl.") || strstr(name, "sasl.") || text_starts_with(name, "https."))
            return error_set(error, ERROR_INVALID, "%s is not supported", name);
        return check_with_librdkafka(name, value, error);
    }
    if (!*value)
        return error_set(error, ERROR_INVALID, "%s is empty", name);
    if (property->choices && !is_among(value, property->choices, strncasecmp))
        return error_set(error, ERROR_INVALID, "%s \"%.40s\" is not supported; use one of: %s",
                         name, value, property->choices);
    if (text_ends_with(name, ".pem") && !strstr(value, "-----BEGIN "))
        return error_set(error, ERROR_INVALID, "%s is not PEM: it has no BEGIN line", name);
    if (text_ends_with(name, ".url") && !text_starts_with(value, "https://") &&
        !text_starts_with(value, "http://"))
        return error_set(error, ERROR_INVALID, "%s must start with https:// or http://", name);
    return true;
}

static bool is_host(const char *host) {
    size_t length = strlen(host);
    if (host[0] != '[')
        return length > 0 && length <= HOST_LIMIT_BYTES && !host[strspn(host, HOST_CHARACTERS)];
    if (host[length - 1] != ']')
        return false;
    AUTO_FREE char *inside = text_copy_n(host + 1, length - 2);
    struct in6_addr parsed;
    return inet_pton(AF_INET6, inside, &parsed) == 1;
}

bool address_check(const char *address, Error *error) {
    if (strchr(address, '@'))
        return error_set(error, ERROR_INVALID, "an address must be host:port, with no user in it");
    if (strstr(address, "://"))
        return error_set(error, ERROR_INVALID,
                         "\"%s\" has a prefix that is not security.protocol; give host:port",
                         address);
    const char *colon = strrchr(address, ':');
    AUTO_FREE char *host = text_copy_n(address, colon ? (size_t)(colon - address) : 0);
    int64_t port = 0;
    if (!colon || !is_host(host) || !number_parse(colon + 1, &port) || port < 1 ||
        port > UINT16_MAX)
        return error_set(error, ERROR_INVALID, "\"%s\" is not host:port or [IPv6]:port", address);
    return true;
}

static bool check_bootstrap(const KafkaSettings *settings, Error *error) {
    SCOPED(strings_clear) Strings addresses = properties_bootstrap(settings);
    if (addresses.count == 0)
        return error_set(error, ERROR_INVALID, "bootstrap.servers is missing");
    if (addresses.count > BOOTSTRAP_LIMIT)
        return error_set(error, ERROR_INVALID, "bootstrap.servers has more than %d addresses",
                         BOOTSTRAP_LIMIT);
    vec_foreach (address, &addresses)
        if (!address_check(*address, error))
            return error_prefix(error, "bootstrap.servers");
    return true;
}

/* What must change for a property of this use to count. Null if it does. */
static const char *unmet_condition(const KafkaSettings *settings, Use use) {
    bool oauth = property_is(settings, "sasl.mechanism", "OAUTHBEARER");
    if (use == ALWAYS)
        return nullptr;
    if (use == WITH_TLS)
        return properties_use_tls(settings) ? nullptr : "security.protocol is SSL or SASL_SSL";
    if (!properties_use_sasl(settings))
        return "security.protocol is SASL_SSL or SASL_PLAINTEXT";
    if (use == WITH_PASSWORD && oauth)
        return "sasl.mechanism is PLAIN or SCRAM";
    if (use >= WITH_OAUTH && !oauth)
        return "sasl.mechanism is OAUTHBEARER";
    if (use >= WITH_TOKEN_SOURCE && kafka_settings_get(settings, "sasl.oauthbearer.token"))
        return "sasl.oauthbearer.token is removed";
    if (use == WITH_ENDPOINT && kafka_settings_get(settings, "sasl.oauthbearer.token.location"))
        return "sasl.oauthbearer.token.location is removed";
    return nullptr;
}

static bool require(const KafkaSettings *settings, const char *name, const char *by, Error *error) {
    return kafka_settings_get(settings, name) ||
           error_set(error, ERROR_INVALID, "%s is missing, which %s needs", name, by);
}

static bool check_sasl(const KafkaSettings *settings, Error *error) {
    const char *mechanism = kafka_settings_get(settings, "sasl.mechanism");
    if (!properties_use_sasl(settings))
        return true;
    if (!text_equal(mechanism, "OAUTHBEARER"))
        return require(settings, "sasl.username", mechanism, error) &&
               require(settings, "sasl.password", mechanism, error);
    SCOPED(strings_clear)
    Strings extensions = property_list(settings, "sasl.oauthbearer.extensions");
    vec_foreach (extension, &extensions) {
        size_t key_length = strspn(*extension, HOST_CHARACTERS);
        if (key_length == 0 || (*extension)[key_length] != '=' || strchr(*extension, '\1') ||
            text_starts_with(*extension, "auth="))
            return error_set(error, ERROR_INVALID,
                             "sasl.oauthbearer.extensions must be key=value,... with no key auth");
    }
    const char *by = "OAUTHBEARER without a token file";
    return kafka_settings_get(settings, "sasl.oauthbearer.token") ||
           kafka_settings_get(settings, "sasl.oauthbearer.token.location") ||
           (require(settings, "sasl.oauthbearer.token.endpoint.url", by, error) &&
            require(settings, "sasl.oauthbearer.client.id", by, error) &&
            require(settings, "sasl.oauthbearer.client.secret", by, error));
}

/* Says whether STEM.pem or STEM.location is set, and fails if both are. */
static bool find_pem(const KafkaSettings *settings, const char *stem, bool *found, Error *error) {
    AUTO_FREE char *pem = text_format("%s.pem", stem);
    AUTO_FREE char *location = text_format("%s.location", stem);
    *found = kafka_settings_get(settings, pem) || kafka_settings_get(settings, location);
    if (kafka_settings_get(settings, pem) && kafka_settings_get(settings, location))
        return error_set(error, ERROR_INVALID, "set %s or %s, not both", pem, location);
    return true;
}

static bool check_certificates(const KafkaSettings *settings, Error *error) {
    bool ca = false, certificate = false, key = false;
    if (!find_pem(settings, "ssl.ca", &ca, error) || !find_pem(settings, "https.ca", &ca, error) ||
        !find_pem(settings, "ssl.certificate", &certificate, error) ||
        !find_pem(settings, "ssl.key", &key, error))
        return false;
    if (certificate != key)
        return error_set(
            error, ERROR_INVALID, "a client %s needs its %s: set ssl.%s.pem or .location",
            key ? "key" : "certificate", key ? "certificate" : "key", key ? "certificate" : "key");
    bool keystore = kafka_settings_get(settings, "ssl.keystore.location");
    if (keystore && key)
        return error_set(error, ERROR_INVALID, "set ssl.keystore.location or a PEM key, not both");
    if (!key && kafka_settings_get(settings, "ssl.key.password"))
        return error_set(error, ERROR_INVALID, "ssl.key.password is set, but no PEM key is");
    if (keystore)
        return require(settings, "ssl.keystore.password", "ssl.keystore.location", error);
    return !kafka_settings_get(settings, "ssl.keystore.password") ||
           require(settings, "ssl.keystore.location", "ssl.keystore.password", error);
}

bool kafka_settings_check(const KafkaSettings *settings, Error *error) {
    vec_foreach (property, settings)
        if (!property_check(property->name, property->value, false, error))
            return false;
    if (properties_use_sasl(settings) && !require(settings, "sasl.mechanism", "SASL", error))
        return false;
    vec_foreach (property, settings) {
        const Known *meaning = find_known(property->name);
        const char *condition = meaning ? unmet_condition(settings, meaning->use) : nullptr;
        if (condition)
            return error_set(error, ERROR_INVALID, "%s would be ignored unless %s", property->name,
                             condition);
    }
    return check_bootstrap(settings, error) && check_sasl(settings, error) &&
           check_certificates(settings, error);
}

bool kafka_settings_set_allowed(KafkaSettings *settings, const char *name, const char *value,
                                Error *error) {
    if (!property_check(name, value, true, error))
        return false;
    kafka_settings_set(settings, name, value);
    return true;
}

bool kafka_settings_set_pair(KafkaSettings *settings, const char *pair, Error *error) {
    const char *equals = strchr(pair, '=');
    if (!equals || equals == pair)
        return error_set(error, ERROR_INVALID, "a property must be given as name=value");
    AUTO_FREE char *name = text_copy_n(pair, (size_t)(equals - pair));
    if (!property_check(name, equals + 1, false, error))
        return false;
    kafka_settings_set(settings, name, equals + 1);
    return true;
}
