#include "controller/kafka/settings/java.h"

#include <strings.h>

#include "common/json.h"
#include "common/number.h"
#include "controller/kafka/settings/check.h"
#include "controller/kafka/settings/jaas.h"

#define PEM_BEGIN "-----BEGIN "
constexpr int PEM_LINE_BYTES = 64;
#define PEM_DASHES "-----"
#define BASE64_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="

/* As in Java, the last line with a name counts. */
static const char *value_of(const FileLines *lines, const char *name) {
    const char *value = nullptr;
    vec_foreach (line, lines)
        if (text_equal(line->name, name))
            value = line->value;
    return value;
}

static bool is_type(const FileLines *lines, const char *name, const char *type) {
    const char *value = value_of(lines, name);
    return value && strcasecmp(value, type) == 0;
}

/* Java's escapes are JSON's, except that any other character may follow a backslash. */
static char *unescape(const char *text) {
    Buffer plain = {0};
    while (*text) {
        size_t length = 0;
        while (text[length] == '\\' && text[length + 1] == 'u' &&
               strspn(text + length + 2, "0123456789abcdefABCDEF") >= 4)
            length += 6;
        if (length == 0 && text[0] == '\\' && text[1] && strchr("tnrf", text[1]))
            length = 2;
        if (length == 0) {
            text += text[0] == '\\' && text[1];
            buffer_append(&plain, text++, 1);
            continue;
        }
        AUTO_FREE char *quoted = text_format("[\"%.*s\"]", (int)length, text);
        AUTO_JSON *parsed = json_parse(quoted, strlen(quoted), nullptr);
        const char *decoded = json_string_value(json_array_get(parsed, 0));
        buffer_printf(&plain, "%s", decoded ?: "?");
        text += length;
    }
    return buffer_take(&plain);
}

/* librdkafka's files have no escapes, so a backslash in one of its passwords is a backslash. */
static bool has_escapes(const FileLines *lines, const char *name) {
    if (text_equal(name, "ssl.key.password") || text_equal(name, "ssl.keystore.password"))
        return !value_of(lines, "ssl.key.location") && !value_of(lines, "ssl.ca.location");
    return !text_equal(name, "sasl.password") && !text_equal(name, "sasl.username") &&
           !text_equal(name, "sasl.oauthbearer.client.secret");
}

/* Continuation lines lose their breaks. Java does not mind, but OpenSSL needs them back. */
static char *restore_pem(const char *text) {
    Buffer pem = {0};
    for (size_t at = 0, end = strlen(text); at < end;) {
        const char *rest = text + at;
        const char *close =
            text_starts_with(rest, PEM_DASHES) ? strstr(rest + 1, PEM_DASHES) : nullptr;
        int64_t length = close ? close - rest + (int64_t)strlen(PEM_DASHES)
                               : (int64_t)strspn(rest, BASE64_CHARACTERS);
        int64_t width = close ? length : PEM_LINE_BYTES;
        for (int64_t done = 0; done < length; done += width) {
            buffer_append(&pem, rest + done, (size_t)min64(width, length - done));
            buffer_append(&pem, "\n", 1);
        }
        at += (size_t)max64(length, 1);
    }
    return buffer_take(&pem);
}

static bool set(KafkaSettings *settings, const char *name, const char *value, Error *error) {
    AUTO_FREE char *pem = nullptr;
    /* A traditional encrypted key has headers, and works only with its own line breaks. */
    if (text_ends_with(name, ".pem") && strstr(value, PEM_BEGIN) && !strstr(value, "Proc-Type"))
        value = pem = restore_pem(value);
    if (!property_check(name, value, false, error))
        return false;
    kafka_settings_set(settings, name, value);
    return true;
}

/* These say nothing about reaching a broker, or only restate what other lines show. */
static bool is_irrelevant(const char *name, const char *value) {
    static const char *const prefixes[] = {
        "key.serializer",
        "value.serializer",
        "key.deserializer",
        "value.deserializer",
        "schema.registry.",
        "basic.auth.",
        "max.poll.records",
        "max.request.size",
        "buffer.memory",
        "default.api.timeout.ms",
        "ssl.truststore.type",
        "ssl.keystore.type",
        "ssl.truststore.password",
        "sasl.login.connect.timeout.ms",
        "sasl.login.read.timeout.ms",
    };
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts_with(name, prefixes[i]))
            return true;
    /* We speak TLS 1.2 and 1.3. */
    if (text_equal(name, "ssl.protocol"))
        return text_starts_with(value, "TLS");
    if (text_equal(name, "ssl.enabled.protocols"))
        return strstr(value, "TLSv1.2");
    return text_equal(name, "sasl.login.callback.handler.class") &&
           (text_ends_with(value, ".OAuthBearerLoginCallbackHandler") ||
            text_ends_with(value, ".JaasClientOauthLoginCallbackHandler"));
}

static bool set_keystore(const FileLines *lines, const char *path, KafkaSettings *settings,
                         Error *error) {
    if (is_type(lines, "ssl.keystore.type", "PEM"))
        return set(settings, "ssl.certificate.location", path, error) &&
               set(settings, "ssl.key.location", path, error);
    if (is_type(lines, "ssl.keystore.type", "JKS") || text_ends_with(path, ".jks"))
        return error_set(error, ERROR_INVALID,
                         "ssl.keystore.location: a JKS store is not supported; convert it with "
                         "keytool -importkeystore -deststoretype PKCS12");
    return set(settings, "ssl.keystore.location", path, error);
}

static bool translate(const FileLines *lines, const char *name, const char *value,
                      KafkaSettings *settings, Error *error) {
    static const char *const renamed[][2] = {
        {"ssl.truststore.certificates", "ssl.ca.pem"},
        {"ssl.keystore.certificate.chain", "ssl.certificate.pem"},
        {"ssl.keystore.key", "ssl.key.pem"},
    };
    for (size_t i = 0; i < COUNT_OF(renamed); i++)
        if (text_equal(name, renamed[i][0]))
            return set(settings, renamed[i][1], value, error);
    if (is_irrelevant(name, value))
        return true;
    if (text_equal(name, "sasl.jaas.config"))
        return jaas_translate(value, settings, error) || error_prefix(error, "%s", name);
    if (text_equal(name, "ssl.keystore.location"))
        return set_keystore(lines, value, settings, error);
    if (text_equal(name, "ssl.truststore.location")) {
        if (is_type(lines, "ssl.truststore.type", "PEM"))
            return set(settings, "ssl.ca.location", value, error);
        return error_set(error, ERROR_INVALID,
                         "%s: only ssl.truststore.type=PEM is supported; export the CA with "
                         "keytool -list -rfc",
                         name);
    }
    /* A PKCS#12 store has one password for itself and its key. */
    if (text_equal(name, "ssl.key.password") &&
        text_equal(value, value_of(lines, "ssl.keystore.password")))
        return true;
    if (text_equal(name, "ssl.endpoint.identification.algorithm") && !*value)
        return set(settings, name, "none", error);
    if (text_equal(name, "sasl.oauthbearer.token.endpoint.url") && text_starts_with(value, "file:"))
        return set(settings, "sasl.oauthbearer.token.location",
                   value + strlen(text_starts_with(value, "file://") ? "file://" : "file:"), error);
    return set(settings, name, value, error);
}

bool java_translate(FileLines *lines, KafkaSettings *settings, Error *error) {
    vec_foreach (line, lines)
        if (has_escapes(lines, line->name))
            text_replace(&line->value, unescape(line->value));
    vec_foreach (line, lines)
        if (!translate(lines, line->name, line->value, settings, error))
            return error_prefix(error, "line %d", line->number);
    return true;
}
