/* The list of properties, and what is read from it. check.c says which lists are valid. */
#include "controller/kafka/settings.h"

#include <ctype.h>
#include <strings.h>

#include "common/clock.h"
#include "common/number.h"
#include "controller/kafka/properties.h"

/* Short enough that a pass outlives a frozen broker; a healthy one answers in milliseconds. */
#define CONNECT_TIMEOUT_MS (5 * SECOND_MS)
#define ANSWER_TIMEOUT_MS (10 * SECOND_MS)

const char *property_canonical(const char *name) {
    static const char *const aliases[][2] = {
        {"metadata.broker.list", "bootstrap.servers"},
        {"sasl.mechanisms", "sasl.mechanism"},
        {"sasl.oauthbearer.client.credentials.client.id", "sasl.oauthbearer.client.id"},
        {"sasl.oauthbearer.client.credentials.client.secret", "sasl.oauthbearer.client.secret"},
    };
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        if (text_equal(name, aliases[i][0]))
            return aliases[i][1];
    return name;
}

static KafkaProperty *find(const KafkaSettings *settings, const char *name) {
    name = property_canonical(name);
    vec_foreach (property, settings)
        if (text_equal(property->name, name))
            return property;
    return NULL;
}

void kafka_settings_set(KafkaSettings *settings, const char *name, const char *value) {
    KafkaProperty *property = find(settings, name);
    if (!property && !value)
        return;
    if (!property)
        property = vec_push(settings, (KafkaProperty){.name = text_copy(property_canonical(name))});
    text_replace(&property->value, text_copy(value));
    if (!value) {
        free(property->name);
        *property = settings->items[--settings->count];
    } else if (text_equal(property->name, "sasl.mechanism")) {
        for (char *at = property->value; *at; at++)
            *at = (char)toupper((unsigned char)*at);
    }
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

const char *kafka_settings_get(const KafkaSettings *settings, const char *name) {
    const KafkaProperty *property = find(settings, name);
    return property ? property->value : NULL;
}

KafkaSettings kafka_settings_copy(const KafkaSettings *settings) {
    KafkaSettings copy = {0};
    vec_foreach (property, settings)
        vec_push(&copy, (KafkaProperty){text_copy(property->name), text_copy(property->value)});
    return copy;
}

bool kafka_settings_equal(const KafkaSettings *a, const KafkaSettings *b) {
    vec_foreach (property, a)
        if (!text_equal(property->value, kafka_settings_get(b, property->name)))
            return false;
    return a->count == b->count;
}

void kafka_settings_clear(KafkaSettings *settings) {
    vec_foreach (property, settings) {
        free(property->name);
        free(property->value);
    }
    vec_clear(settings);
}

bool property_is(const KafkaSettings *settings, const char *name, const char *value) {
    const char *actual = kafka_settings_get(settings, name);
    return actual && strcasecmp(actual, value) == 0;
}

Strings property_list(const KafkaSettings *settings, const char *name) {
    Strings parts = {0};
    const char *at = kafka_settings_get(settings, name);
    while (at && *(at += strspn(at, ", \t\r\n"))) {
        size_t length = strcspn(at, ",");
        while (isspace((unsigned char)at[length - 1]) && length > 1)
            length--;
        vec_push(&parts, text_copy_n(at, length));
        at += length;
    }
    return parts;
}

bool properties_use_tls(const KafkaSettings *settings) {
    return property_is(settings, "security.protocol", "SSL") ||
           property_is(settings, "security.protocol", "SASL_SSL");
}

bool properties_use_sasl(const KafkaSettings *settings) {
    return property_is(settings, "security.protocol", "SASL_PLAINTEXT") ||
           property_is(settings, "security.protocol", "SASL_SSL");
}

const char *properties_client_id(const KafkaSettings *settings) {
    const char *id = kafka_settings_get(settings, "client.id");
    return id ? id : "kafka-retention";
}

Strings properties_bootstrap(const KafkaSettings *settings) {
    const char *protocol = kafka_settings_get(settings, "security.protocol");
    AUTO_FREE char *prefix = text_format("%s://", protocol ? protocol : "PLAINTEXT");
    Strings addresses = property_list(settings, "bootstrap.servers");
    /* Any other prefix stays, and is refused: SSL:// must not quietly mean plain text. */
    vec_foreach (address, &addresses)
        if (strncasecmp(*address, prefix, strlen(prefix)) == 0)
            text_replace(address, text_copy(*address + strlen(prefix)));
    return addresses;
}

static int64_t number_or(const KafkaSettings *settings, const char *name, int64_t fallback) {
    int64_t number = 0;
    return number_parse(kafka_settings_get(settings, name), &number) ? number : fallback;
}

int64_t properties_connect_timeout_ms(const KafkaSettings *settings) {
    return number_or(settings, "socket.connection.setup.timeout.ms", CONNECT_TIMEOUT_MS);
}

int64_t properties_answer_timeout_ms(const KafkaSettings *settings) {
    return number_or(settings, "socket.timeout.ms", ANSWER_TIMEOUT_MS);
}
