#include "controller/kafka/settings/jaas.h"

#include "controller/kafka/settings/check.h"

#define SPACE " \t\r\n"

static char *take_word(const char **at) {
    *at += strspn(*at, SPACE);
    size_t length = strcspn(*at, SPACE "=;");
    *at += length;
    return text_copy_n(*at - length, length);
}

/* Null if a quote is not closed. */
static char *take_value(const char **at) {
    *at += strspn(*at, SPACE);
    char quote = **at;
    if (quote != '"' && quote != '\'')
        return take_word(at);
    SCOPED(buffer_clear) Buffer value = {0};
    for (++*at; **at != quote; ++*at) {
        *at += **at == '\\';
        if (!**at)
            return nullptr;
        buffer_append(&value, *at, 1);
    }
    ++*at;
    return buffer_take(&value);
}

static bool set_option(KafkaSettings *settings, const char *name, const char *value, Error *error) {
    static const char *const options[][2] = {
        {"username", "sasl.username"},
        {"password", "sasl.password"},
        {"clientId", "sasl.oauthbearer.client.id"},
        {"clientSecret", "sasl.oauthbearer.client.secret"},
        {"scope", "sasl.oauthbearer.scope"},
        /* Strimzi's OAuth client. */
        {"oauth.client.id", "sasl.oauthbearer.client.id"},
        {"oauth.client.secret", "sasl.oauthbearer.client.secret"},
        {"oauth.scope", "sasl.oauthbearer.scope"},
        {"oauth.token.endpoint.uri", "sasl.oauthbearer.token.endpoint.url"},
        {"oauth.access.token.location", "sasl.oauthbearer.token.location"},
    };
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (text_equal(name, options[i][0])) {
            kafka_settings_set(settings, options[i][1], value);
            return property_check(options[i][1], value, false, error);
        }
    if (!text_starts_with(name, "extension_"))
        return error_set(error, ERROR_INVALID, "the option %.40s is not supported", name);
    const char *earlier = kafka_settings_get(settings, "sasl.oauthbearer.extensions");
    AUTO_FREE char *extensions = text_format("%s%s%s=%s", earlier ?: "", earlier ? "," : "",
                                             name + strlen("extension_"), value);
    kafka_settings_set(settings, "sasl.oauthbearer.extensions", extensions);
    return true;
}

bool jaas_translate(const char *text, KafkaSettings *settings, Error *error) {
    AUTO_FREE char *module = take_word(&text);
    if (!text_ends_with(module, ".PlainLoginModule") &&
        !text_ends_with(module, ".ScramLoginModule") &&
        !text_ends_with(module, ".OAuthBearerLoginModule"))
        return error_set(error, ERROR_INVALID,
                         "only PlainLoginModule, ScramLoginModule and OAuthBearerLoginModule are "
                         "supported");
    free(take_word(&text)); /* "required" */
    /* The whole text is parsed first: after a stray quote, a "name" may be part of a password. */
    SCOPED(strings_clear) Strings options = {0};
    for (text += strspn(text, SPACE); *text && *text != ';'; text += strspn(text, SPACE)) {
        vec_push(&options, take_word(&text));
        text += strspn(text, SPACE);
        char *value = nullptr;
        if (*text == '=') {
            text++;
            value = take_value(&text);
        }
        vec_push(&options, value);
        if (!value || !strchr(SPACE ";", *text))
            return error_set(error, ERROR_INVALID, "expected name=\"value\" options and a final ;");
    }
    if (text[strspn(text, SPACE ";")])
        return error_set(error, ERROR_INVALID, "only one login module is supported");
    for (size_t i = 0; i < options.count; i += 2)
        if (!set_option(settings, options.items[i], options.items[i + 1], error))
            return false;
    return true;
}
