/* Questions for partitions' leaders, and trimming. A partition may be named several times. */
#pragma once

#include "controller/kafka/client/kafka.h"
#include "controller/kafka/protocol/partition_messages.h"

[[nodiscard]] bool kafka_list_offsets(Kafka *kafka, KafkaOffsetQueries *queries, Deadline deadline,
                                      Error *error);
void kafka_offset_queries_clear(KafkaOffsetQueries *queries);

/* Needs Read on the topics. Joins no group, and decodes no record. */
[[nodiscard]] bool kafka_check_tails(Kafka *kafka, KafkaTails *tails, Deadline deadline,
                                     Error *error);
void kafka_tails_clear(KafkaTails *tails);

/* Needs Read on the topics. Reads only the headers of batches. */
[[nodiscard]] bool kafka_sample_batches(Kafka *kafka, KafkaSamples *samples, Deadline deadline,
                                        Error *error);
void kafka_samples_clear(KafkaSamples *samples);

[[nodiscard]] bool kafka_delete_records(Kafka *kafka, KafkaTrims *trims, Deadline deadline,
                                        Error *error);
void kafka_trims_clear(KafkaTrims *trims);
