/* A snapshot's groups, with their committed positions. */
#pragma once

#include "controller/kafka/groups.h"
#include "controller/kafka/metadata.h"
#include "controller/plan/snapshot.h"
#include "controller/policy/policy.h"

/* The snapshot has its topics already. `last` may be NULL, and its readers are added to `list`.
 * What cannot be read is marked so, and the call fails only if Kafka cannot be reached. */
bool groups_add(Snapshot *snapshot, const Snapshot *last, const Policy *policy, Kafka *kafka,
                const KafkaMetadata *metadata, KafkaGroupList *list, Deadline deadline,
                Error *error);
