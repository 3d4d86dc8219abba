/* sasl.jaas.config: `a.LoginModule required name="value" ... ;`. Private to this folder. */
#pragma once

#include "controller/kafka/settings/settings.h"

/* Sets the credentials in the value of sasl.jaas.config. */
[[nodiscard]] bool jaas_translate(const char *text, KafkaSettings *settings, Error *error);
