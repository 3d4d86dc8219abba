/* A policy's `spec.kafka` as client settings. */
#pragma once

#include "controller/kafka/settings/settings.h"
#include "controller/model/policy/policy.h"
#include "k8s/client.h"

/* Adds to `settings`, reading Secrets from the namespace `ns` and no other. `client` may be null if
 * the policy names none. A missing Secret or a refused property is ERROR_INVALID, with its field.
 */
[[nodiscard]] bool connection_settings(const Policy *policy, K8sClient *client, const char *ns,
                                       Deadline deadline, KafkaSettings *settings, Error *error);
bool connection_needs_secrets(const Policy *policy);
