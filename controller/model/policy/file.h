/* Policies from a file as people save it: YAML or JSON, with several documents and other kinds
 * among them, or a List. Each is checked and given its defaults as the API server would. */
#pragma once

#include "controller/model/policy/policy.h"

/* Owns its policies. A zeroed one is empty. */
typedef VEC(Policy *) Policies;
void policies_clear(Policies *policies);

/* A check that needs a higher layer; may be null. Its error starts with the field's path. */
typedef bool PolicyCheck(const Policy *policy, Error *error);

/* Fills an empty list with at least one policy, in the file's order. "-" is standard input. A
 * policy's namespace is null where the file gives none. Every error is ERROR_INVALID, and one in a
 * policy reads "policy.yaml:12: spec.topics[0].retention: <the fix>". */
[[nodiscard]] bool policy_file_load(const char *path, PolicyCheck *check, Policies *policies,
                                    Error *error);
/* The same, for a file's content. `name` stands for the file in errors. */
[[nodiscard]] bool policy_file_parse(const char *name, const char *text, size_t length,
                                     PolicyCheck *check, Policies *policies, Error *error);
