#include "controller/kafka/settings/properties.h"

#include <ctype.h>
#include <strings.h>

#include "common/clock.h"
#include "common/number.h"

/* Short enough that a pass outlives a frozen broker; a healthy one answers in milliseconds. */
constexpr int64_t CONNECT_TIMEOUT_MS = 5 * SECOND_MS;
constexpr int64_t ANSWER_TIMEOUT_MS = 10 * SECOND_MS;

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
    return id ?: "kafka-retention";
}

Strings properties_bootstrap(const KafkaSettings *settings) {
    const char *protocol = kafka_settings_get(settings, "security.protocol");
    AUTO_FREE char *prefix = text_format("%s://", protocol ?: "PLAINTEXT");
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
