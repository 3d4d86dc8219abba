/* Groups of every type: which exist, and which have members. */
#pragma once

#include "controller/kafka/client/kafka.h"
#include "controller/kafka/protocol/group_messages.h"

[[nodiscard]] bool kafka_list_groups(Kafka *kafka, KafkaGroupList *list, Deadline deadline,
                                     Error *error);

/* Costs a request or more per group, so prefer the state in the list where there are many. */
[[nodiscard]] bool kafka_describe_groups(Kafka *kafka, KafkaGroupStates *groups, Deadline deadline,
                                         Error *error);
void kafka_group_states_clear(KafkaGroupStates *groups);
