/* Finds the policies on the API server that a command is about. */
#pragma once

#include "k8s/client.h"

/* The policy of that name in `ns`, or with no name each one there. Null is every namespace. To find
 * none is an error. The caller owns the array. */
[[nodiscard]] json_t *applied_policies(K8sClient *client, const char *ns, const char *name,
                                       Deadline deadline, Error *error);
