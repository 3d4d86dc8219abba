/* Which broker a task goes to. Leaders and coordinators are remembered until one proves wrong.
 * Private to this folder. */
#pragma once

#include "controller/kafka/client/client.h"

/* To the leader of partition `number` of topic `name`, and to the coordinator of group `name`. */
extern const Route route_leader, route_coordinator;

/* Remembers the brokers and leaders. With `complete`, it forgets every other topic. */
void routes_learn(Kafka *kafka, const KafkaMetadata *metadata, bool complete);
/* Asks for the metadata of `topics`, or of all for null, and learns from it. */
[[nodiscard]] bool routes_fetch(Kafka *kafka, const Strings *topics, KafkaMetadata *metadata,
                                Deadline deadline, Error *error);
/* Asks for `live` again, unless it was learned a moment ago, as it is early in a pass. */
[[nodiscard]] bool routes_refresh_live(Kafka *kafka, Deadline deadline, Error *error);
void routes_clear(Kafka *kafka);
