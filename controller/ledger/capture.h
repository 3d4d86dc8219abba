/* From what the broker has to what a ledger should hold. */
#pragma once

#include "controller/kafka/metadata.h"
#include "controller/ledger/store.h"

/* A group as the broker has it. One that does not exist has no members and no positions. */
typedef struct {
    int32_t members;
    KafkaGroupPositions held;
} GroupView;

/* Each replaces its part of the view. */
bool view_read_members(Kafka *kafka, const char *group, GroupView *view, Deadline deadline,
                       Error *error);
bool view_read_positions(Kafka *kafka, const char *group, GroupView *view, Deadline deadline,
                         Error *error);
void view_clear(GroupView *view);

/* The caller frees it. */
char *cluster_id_read(Kafka *kafka, Deadline deadline, Error *error);
/* Fails unless the answer comes from the ledger's cluster. A broker may be behind, so it is
 * asked a few times about a topic of `expected` (or NULL) that it does not describe. */
bool ledger_read_metadata(Kafka *kafka, const Ledger *ledger, const Strings *topics,
                          const KafkaPositions *expected, KafkaMetadata *metadata,
                          Deadline deadline, Error *error);
/* Whether the topic of that name is another than the one whose positions the ledger has. */
bool ledger_topic_was_replaced(const Ledger *ledger, const KafkaTopic *topic);

/* The successor of `saved`, with its revision: the broker's positions, and those saved ones that
 * are still worth putting back. With no `metadata`, topics are taken to be the same as before. */
Ledger *ledger_merge(const Ledger *saved, const GroupView *view, const KafkaMetadata *metadata);
/* Reads `view` again and merges it. The positions are then younger than `saved`, so saving the
 * result under that revision cannot replace newer ones. */
Ledger *ledger_capture(Kafka *kafka, const Ledger *saved, GroupView *view, Deadline deadline,
                       Error *error);
/* Loads a ledger, and saves it again if the broker has something else. */
bool ledger_update(Kafka *kafka, const LedgerStore *store, LedgerKey key, Deadline deadline,
                   Error *error);
