/* From a cluster to a snapshot. This reads Kafka and Kubernetes, and writes to neither. */
#pragma once

#include "controller/observe/observer.h"

/* Takes a snapshot, and carries into it what `last`, which may be null, remembers. A topic,
 * partition, group or broker that cannot be read is marked so, and fails nothing. A mistake in the
 * policy is ERROR_INVALID. */
[[nodiscard]] Snapshot *observe_cluster(const Observer *observer, Snapshot *last, Error *error);
/* The same, for a plan that people read and for a snapshot that other policies are tried on. */
[[nodiscard]] Snapshot *observe_cluster_thoroughly(const Observer *observer, Snapshot *last,
                                                   Error *error);
/* Plans, after adding to the snapshot what the planner needs to know of the logs. Call it last,
 * when the snapshot is otherwise whole. */
[[nodiscard]] Plan *observe_and_plan(const Observer *observer, Snapshot *snapshot, Error *error);
