/* What the brokers say that we may do. Asking changes nothing. */
#pragma once

#include "controller/kafka/client/metadata.h"

/* The metadata of all topics, with our rights on each, which cost the broker more to work out. */
[[nodiscard]] bool kafka_topic_rights(Kafka *kafka, KafkaMetadata *metadata, Deadline deadline,
                                      Error *error);

/* Ask only about groups that exist: in a new cluster, the question creates __consumer_offsets. */
[[nodiscard]] bool kafka_group_rights(Kafka *kafka, KafkaGroupsRights *groups, Deadline deadline,
                                      Error *error);
void kafka_groups_rights_clear(KafkaGroupsRights *groups);
