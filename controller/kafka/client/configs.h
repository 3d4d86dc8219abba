/* The settings of topics and brokers. Lists of keys end with null. */
#pragma once

#include "controller/kafka/client/kafka.h"
#include "controller/kafka/protocol/config_messages.h"

void kafka_configs_clear(KafkaConfigs *configs);

[[nodiscard]] bool kafka_topic_configs(Kafka *kafka, KafkaTopicConfigs *topics,
                                       const char *const *keys, Deadline deadline, Error *error);
void kafka_topic_configs_clear(KafkaTopicConfigs *topics);

/* Leaves every other key alone. A read may lag behind the write. */
[[nodiscard]] bool kafka_alter_topics(Kafka *kafka, KafkaTopicChanges *changes, Deadline deadline,
                                      Error *error);
/* Gives the errors that kafka_alter_topics would, and changes nothing. */
[[nodiscard]] bool kafka_validate_topics(Kafka *kafka, KafkaTopicChanges *changes,
                                         Deadline deadline, Error *error);
void kafka_topic_changes_clear(KafkaTopicChanges *changes);

/* Fills an empty list with an item for each live broker, by id. */
[[nodiscard]] bool kafka_broker_configs(Kafka *kafka, const char *const *keys,
                                        KafkaBrokerConfigs *brokers, Deadline deadline,
                                        Error *error);
void kafka_broker_configs_clear(KafkaBrokerConfigs *brokers);

/* The dynamic cluster-wide defaults that are set. */
[[nodiscard]] bool kafka_cluster_configs(Kafka *kafka, const char *const *keys,
                                         KafkaConfigs *configs, Deadline deadline, Error *error);
[[nodiscard]] bool kafka_alter_cluster(Kafka *kafka, const KafkaConfigEdits *edits,
                                       Deadline deadline, Error *error);
