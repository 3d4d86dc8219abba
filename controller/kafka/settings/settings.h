/* How to reach a cluster, as librdkafka properties. A zeroed KafkaSettings is empty, and it owns
 * its strings. Errors are ERROR_INVALID, name the property, and never show a secret.
 *
 *     bootstrap.servers, security.protocol, client.id
 *     ssl.ca.pem, ssl.certificate.pem, ssl.key.pem     or .location, reread at each connection
 *     ssl.key.password
 *     sasl.mechanism, sasl.username, sasl.password
 *     sasl.oauthbearer.token.endpoint.url, .client.id, .client.secret, .scope, .extensions
 *     https.ca.pem                                     or .location, for that endpoint
 *     sasl.oauthbearer.token.location                  a token file instead; our own property
 *     sasl.oauthbearer.token                           or the token itself; likewise */
#pragma once

#include "common/error.h"
#include "common/text.h"

typedef struct {
    char *name, *value;
} KafkaProperty;

typedef VEC(KafkaProperty) KafkaSettings;

/* The name that a property with several is kept under. */
const char *property_canonical(const char *name);

/* Replaces any earlier value, also one set under an alias. Null removes the property. */
void kafka_settings_set(KafkaSettings *settings, const char *name, const char *value);
/* For `spec.kafka.config`: refuses a property that is not on the allowlist, or a bad value. */
[[nodiscard]] bool kafka_settings_set_allowed(KafkaSettings *settings, const char *name,
                                              const char *value, Error *error);
/* For -X: takes "name=value", with any librdkafka property. */
[[nodiscard]] bool kafka_settings_set_pair(KafkaSettings *settings, const char *pair, Error *error);
/* For -F: adds a librdkafka or Java properties file, or names the line that it cannot use. */
[[nodiscard]] bool kafka_settings_read_file(KafkaSettings *settings, const char *path,
                                            Error *error);
/* The same, for a file's content. */
[[nodiscard]] bool kafka_settings_read_text(KafkaSettings *settings, const char *text,
                                            size_t length, Error *error);

/* Borrowed, or null. */
const char *kafka_settings_get(const KafkaSettings *settings, const char *name);
/* Refuses settings that are incomplete, unsupported, or would be ignored. Connects to nothing. */
[[nodiscard]] bool kafka_settings_check(const KafkaSettings *settings, Error *error);

KafkaSettings kafka_settings_copy(const KafkaSettings *settings);
bool kafka_settings_equal(const KafkaSettings *a, const KafkaSettings *b);
void kafka_settings_clear(KafkaSettings *settings);
