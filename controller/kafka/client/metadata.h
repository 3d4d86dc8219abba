/* The cluster's brokers and topics. Asking never creates a topic. */
#pragma once

#include "controller/kafka/client/kafka.h"
#include "controller/kafka/protocol/cluster_messages.h"

/* `topics` is null for all that we may describe, and an empty list for none. */
[[nodiscard]] bool kafka_metadata(Kafka *kafka, const Strings *topics, KafkaMetadata *metadata,
                                  Deadline deadline, Error *error);
