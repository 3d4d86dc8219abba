/* From what the broker has to what a ledger should hold. */
#pragma once

#include "controller/state/ledger/store.h"
#include "controller/state/ledger/view.h"

/* Whether the topic of that name is another than the one whose positions the ledger has. */
bool ledger_topic_was_replaced(const Ledger *ledger, const KafkaTopic *topic);

/* The successor of `saved`, with its revision: the broker's positions, and those saved ones that
 * are still worth putting back. A topic that `metadata` (or null) does not describe is
 * taken to be the same as before, and is left out if it is new. */
Ledger *ledger_merge(const Ledger *saved, const GroupView *view, const KafkaMetadata *metadata);
/* Reads `view` again and merges it. The positions are then younger than `saved`, so saving the
 * result under that revision cannot replace newer ones. */
[[nodiscard]] Ledger *ledger_capture(Kafka *kafka, const Ledger *saved, GroupView *view,
                                     Deadline deadline, Error *error);
/* Loads a ledger, and saves it again if the broker has something else. */
[[nodiscard]] bool ledger_update(Kafka *kafka, const LedgerStore *store, LedgerKey key,
                                 Deadline deadline, Error *error);
