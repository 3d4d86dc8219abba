/* A properties file of librdkafka or of the Java client, with its JAAS line. */
#include "controller/kafka/settings/properties.h"

#include "tests/fuzz/fuzz.h"

bool fuzz_one(const char *input, size_t length) {
    SCOPED(kafka_settings_clear) KafkaSettings settings = {0};
    AUTO_ERROR(error);
    if (!kafka_settings_read_text(&settings, input, length, &error) ||
        !kafka_settings_check(&settings, &error))
        return fuzz_refused(&error);
    SCOPED(strings_clear) Strings addresses = properties_bootstrap(&settings);
    require(addresses.count > 0);
    require(properties_connect_timeout_ms(&settings) > 0);
    require(properties_answer_timeout_ms(&settings) > 0);
    return true;
}
