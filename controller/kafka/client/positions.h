/* Groups' committed positions: reading them, and committing from outside the group. */
#pragma once

#include "controller/kafka/client/kafka.h"
#include "controller/kafka/protocol/position_messages.h"

[[nodiscard]] bool kafka_fetch_positions(Kafka *kafka, KafkaGroupsPositions *groups,
                                         KafkaReading reading, Deadline deadline, Error *error);
void kafka_groups_positions_clear(KafkaGroupsPositions *groups);

/* A large commit goes in several requests. Each is stored whole or not at all, whatever becomes of
 * the others, so go by each position's own error. Only a request that was refused as too large is
 * sent again, in smaller ones. After ERROR_FAILED, such as from a coordinator that has moved, read
 * the positions again before another try. A commit to an unknown group creates it.
 * Nothing stays queued on our side after the call, but a frozen broker that has already received a
 * commit applies it when it wakes. */
[[nodiscard]] bool kafka_commit(Kafka *kafka, KafkaCommits *commits, Deadline deadline,
                                Error *error);
/* Null if `commit->positions[index]` was stored. */
const Error *kafka_commit_error(const KafkaCommit *commit, size_t index);
void kafka_commits_clear(KafkaCommits *commits);
