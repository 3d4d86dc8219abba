/* What the brokers have now: a group, its topics and the cluster's id. */
#pragma once

#include "controller/kafka/client/metadata.h"
#include "controller/state/ledger/ledger.h"

/* A group as the broker has it. One that does not exist has no members and no positions. */
typedef struct {
    int32_t members;
    KafkaGroupPositions held;
} GroupView;

/* Each replaces its part of the view. */
[[nodiscard]] bool view_read_members(Kafka *kafka, const char *group, GroupView *view,
                                     Deadline deadline, Error *error);
[[nodiscard]] bool view_read_positions(Kafka *kafka, const char *group, KafkaReading reading,
                                       GroupView *view, Deadline deadline, Error *error);
void view_clear(GroupView *view);

/* The caller frees it. */
[[nodiscard]] char *cluster_id_read(Kafka *kafka, Deadline deadline, Error *error);
/* Fails unless the answer comes from the ledger's cluster. A broker may be behind, so it is
 * asked a few times about a topic of `expected` (or null) that it does not describe. */
[[nodiscard]] bool ledger_read_metadata(Kafka *kafka, const Ledger *ledger, const Strings *topics,
                                        const KafkaPositions *expected, KafkaMetadata *metadata,
                                        Deadline deadline, Error *error);
/* Borrowed. Null for a topic that is missing or has an error, and for no metadata. */
const KafkaTopic *described_topic(const KafkaMetadata *metadata, const char *name);
