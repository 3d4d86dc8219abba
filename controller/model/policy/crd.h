/* The policy's CustomResourceDefinition, embedded from crds/. */
#pragma once

#include "common/json.h"

/* The schema of a whole policy: the CRD's, and what the API server itself asks of `apiVersion`,
 * `kind` and `metadata`. It lasts as long as the program, and any thread may read it. */
const json_t *crd_policy_schema(void);
