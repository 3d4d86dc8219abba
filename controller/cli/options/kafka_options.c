#include "controller/cli/options/shared_options.h"

#include "common/file.h"

/* Room for any password or client secret. */
constexpr size_t SECRET_LIMIT_BYTES = (size_t)64 << 10;

const OptionGroup kafka_options = {
    "Kafka",
    (const Option[]){
        {"bootstrap-servers", 0, OPTION_LIST, "H:P", .help = "Brokers to connect to"},
        {"client-config", 'F', OPTION_FILE,
         .help = "A file of librdkafka or Java client properties"},
        {"client-property", 'X', OPTION_PAIRS,
         .help = "A librdkafka property, which wins over -F and the other flags"},
        {"security-protocol", 0, OPTION_CHOICE, .help = "The listener's protocol",
         .choices = CHOICES("PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL")},
        {"tls-ca-file", 0, OPTION_FILE, .help = "The CA certificates to trust, as PEM"},
        {"tls-cert-file", 0, OPTION_FILE, .help = "The client's certificate, as PEM"},
        {"tls-key-file", 0, OPTION_FILE, .help = "The client's key, as PEM"},
        {"tls-key-password-file", 0, OPTION_FILE, .help = "A file with that key's password"},
        {"sasl-mechanism", 0, OPTION_CHOICE, .help = "How to log in",
         .choices = CHOICES("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER")},
        {"sasl-username", 0, OPTION_TEXT, "NAME", .help = "The user to log in as"},
        {"sasl-password-file", 0, OPTION_FILE, .help = "A file with that user's password"},
        {"oauth-secret-file", 0, OPTION_FILE, .help = "A file with the OAuth client secret"},
        {0},
    },
};

static const struct {
    const char *option, *property;
    bool is_secret_file;
} properties[] = {
    {"security-protocol", "security.protocol", false},
    {"tls-ca-file", "ssl.ca.location", false},
    {"tls-cert-file", "ssl.certificate.location", false},
    {"tls-key-file", "ssl.key.location", false},
    {"tls-key-password-file", "ssl.key.password", true},
    {"sasl-mechanism", "sasl.mechanism", false},
    {"sasl-username", "sasl.username", false},
    {"sasl-password-file", "sasl.password", true},
    {"oauth-secret-file", "sasl.oauthbearer.client.secret", true},
};

/* Without the byte order mark and the last line break that an editor or `echo` adds. */
static char *read_secret(const char *path, Error *error) {
    AUTO_FREE char *text = file_read_text(path, SECRET_LIMIT_BYTES, error);
    if (!text)
        return nullptr;
    const char *secret = text_skip_mark(text);
    size_t length = strlen(secret);
    while (length && strchr("\r\n", secret[length - 1]))
        length--;
    if (!length)
        error_store(error, ERROR_INVALID, "%s is empty", path);
    return length ? text_copy_n(secret, length) : nullptr;
}

static bool apply_flags(const Call *call, KafkaSettings *settings, Error *error) {
    AUTO_FREE char *servers = strings_join(call_list(call, "bootstrap-servers"), ",");
    if (*servers)
        kafka_settings_set(settings, "bootstrap.servers", servers);
    for (size_t i = 0; i < COUNT_OF(properties); i++) {
        const char *given = call_text(call, properties[i].option);
        if (!given)
            continue;
        AUTO_FREE char *value =
            properties[i].is_secret_file ? read_secret(given, error) : text_copy(given);
        if (!value)
            return error_prefix(error, "--%s", properties[i].option);
        kafka_settings_set(settings, properties[i].property, value);
    }
    return true;
}

bool call_kafka_flags(const Call *call, KafkaSettings *settings, Error *error) {
    const char *path = call_text(call, "client-config");
    if ((path && !kafka_settings_read_file(settings, path, error)) ||
        !apply_flags(call, settings, error))
        return false;
    vec_foreach (pair, call_list(call, "client-property"))
        if (!kafka_settings_set_pair(settings, *pair, error))
            return error_prefix(error, "-X");
    return true;
}

bool call_kafka_settings(const Call *call, KafkaSettings *settings, Error *error) {
    SCOPED(kafka_settings_clear) KafkaSettings laid = kafka_settings_copy(settings);
    if (!call_kafka_flags(call, &laid, error))
        return false;
    if (!kafka_settings_get(&laid, "bootstrap.servers"))
        return error_set(error, ERROR_INVALID, "no brokers are named: add --bootstrap-servers");
    if (!kafka_settings_check(&laid, error))
        return false;
    kafka_settings_clear(settings);
    *settings = laid;
    laid = (KafkaSettings){0};
    return true;
}
