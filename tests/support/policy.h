/* Policies for tests. */
#pragma once

#include "controller/model/policy/policy.h"

/* From the top-level fields of a spec in YAML, without `kafka`. Aborts if they are not valid. */
Policy *policy_from_spec(const char *spec);
