/* What the properties in a KafkaSettings mean. Private to this folder. */
#pragma once

#include <stdint.h>

#include "controller/kafka/settings/settings.h"

/* Whether it is set to this value, in any case. */
bool property_is(const KafkaSettings *settings, const char *name, const char *value);
/* The parts between its commas, without the space around them. The caller clears the list. */
Strings property_list(const KafkaSettings *settings, const char *name);

bool properties_use_tls(const KafkaSettings *settings);
bool properties_use_sasl(const KafkaSettings *settings);
const char *properties_client_id(const KafkaSettings *settings);
/* Each is host:port, without the "PROTOCOL://" that Kafka's clients allow before it. */
Strings properties_bootstrap(const KafkaSettings *settings);
/* For connecting and logging in. */
int64_t properties_connect_timeout_ms(const KafkaSettings *settings);
/* For a broker that owes us an answer and sends nothing. */
int64_t properties_answer_timeout_ms(const KafkaSettings *settings);
