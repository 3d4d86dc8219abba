/* From a cluster to facts. This reads Kafka and Kubernetes, and writes to neither. */
#pragma once

#include "controller/observe/observer.h"

/* The facts of Kafka and of the claims; owners/ adds the rest. `last`, which may be null, stands in
 * for what does not answer. A topic, partition, group or broker that cannot be read is marked so,
 * and fails nothing. A mistake in the policy is ERROR_INVALID. */
[[nodiscard]] Facts *observe_cluster(const Observer *observer, const History *last,
                                     ReasonCode *failure, Error *error);
/* The reason for an error of Kafka's. */
ReasonCode observe_failure(const Error *error);
