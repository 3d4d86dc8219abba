/* Shows that a list of groups is whole. A broker lists only the partitions of __consumer_offsets
 * that it has loaded, and reports no error for one that nobody has. Asked for a group by name, it
 * does. So the list is whole if the same broker answers for each partition before and after it. */
#pragma once

#include "controller/kafka/client/metadata.h"

#define KAFKA_OFFSETS_TOPIC "__consumer_offsets"

typedef struct {
    VEC(int32_t) coordinators; /* none if the cluster has never had a group */
    Error error;               /* why the list may not be whole */
} KafkaCoordinatorCheck;

/* Call it before `kafka_list_groups`, with the metadata of all topics. It waits until new
 * coordinators have caught up, so that quick reads of positions then miss no confirmed commit. */
void kafka_coordinator_check_start(Kafka *kafka, const KafkaMetadata *metadata,
                                   KafkaCoordinatorCheck *check, Deadline deadline);
/* Call it after. */
void kafka_coordinator_check_finish(Kafka *kafka, KafkaCoordinatorCheck *check, Deadline deadline);
void kafka_coordinator_check_clear(KafkaCoordinatorCheck *check);

/* The name of a group that does not exist. Kafka puts the first N of these on N different
 * partitions, if there are that many. The caller frees it. */
char *kafka_coordinator_check_group(size_t index);
