/* What each broker has on its disks, including topics that we may not describe. */
#pragma once

#include "controller/kafka/client/kafka.h"
#include "controller/kafka/protocol/cluster_messages.h"

/* Fills an empty list with an item for each live broker, by id. */
[[nodiscard]] bool kafka_log_dirs(Kafka *kafka, KafkaLogDirs *brokers, Deadline deadline,
                                  Error *error);
void kafka_log_dirs_clear(KafkaLogDirs *brokers);
