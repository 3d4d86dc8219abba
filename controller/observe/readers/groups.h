/* The cluster's groups, with their committed positions. */
#pragma once

#include "controller/kafka/client/coordinator_check.h"
#include "controller/kafka/client/groups.h"
#include "controller/model/facts.h"
#include "controller/model/policy/policy.h"

/* The facts have their topics already. `last` may be null, and its readers are added to `list`.
 * What cannot be read is marked so, and the call fails only if Kafka cannot be reached. */
[[nodiscard]] bool groups_add(Facts *facts, const Facts *last, const Policy *policy, Kafka *kafka,
                              KafkaGroupList *list, Deadline deadline, Error *error);
/* Null if the list is known to have every group. The caller frees it. */
char *groups_why_incomplete(const KafkaMetadata *metadata, const KafkaGroupList *list,
                            const KafkaCoordinatorCheck *check);
