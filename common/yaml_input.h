/* What kubectl reads but libyaml does not, rewritten so that it does. For the YAML reader alone. */
#pragma once

#include "common/text.h"

/* Every line keeps its number. The caller clears the buffer, whose data is not null. */
Buffer yaml_input_prepare(const char *text, size_t length);
