/* Turns the Java client's properties into librdkafka's. Private to this folder. */
#pragma once

#include "controller/kafka/settings/settings.h"

typedef struct {
    int number;
    char *name, *value;
} FileLine;
typedef VEC(FileLine) FileLines;

/* Sets what each line means, and passes librdkafka's own through. Errors name the line. */
[[nodiscard]] bool java_translate(FileLines *lines, KafkaSettings *settings, Error *error);
