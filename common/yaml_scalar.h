/* What an unquoted YAML scalar means. Shared by the reader and the printer, and by nothing else. */
#pragma once

#include "common/json.h"

/* A new null, boolean, number or string. Null for infinity and NaN, which JSON cannot hold. */
json_t *yaml_scalar_resolve(const char *text);
