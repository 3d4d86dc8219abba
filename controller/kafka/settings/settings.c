/* The list of properties. check.c says which lists are valid. */
#include "controller/kafka/settings/settings.h"

#include <ctype.h>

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
    return nullptr;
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

const char *kafka_settings_get(const KafkaSettings *settings, const char *name) {
    const KafkaProperty *property = find(settings, name);
    return property ? property->value : nullptr;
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
