/* Checks a policy by the CRD's own schema and applies its defaults, as the API server does. The
 * schema's CEL rules are policy_parse's part. */
#pragma once

#include "common/json.h"

/* Takes a whole KafkaRetentionPolicy, and changes it in place, also when it fails. Its `status` is
 * not looked at. An error is ERROR_INVALID, and reads "spec.topics[0].retention: ...". */
[[nodiscard]] bool schema_check(json_t *policy, Error *error);
/* The same, for any value and structural schema. */
[[nodiscard]] bool schema_check_with(const json_t *schema, json_t *value, Error *error);

/* The API server reads a pattern as RE2 and this as POSIX, so keep to what they share. Null matches
 * nothing. */
bool schema_pattern_matches(const char *text, const char *pattern);
