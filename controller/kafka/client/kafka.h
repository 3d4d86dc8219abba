/* A client for one Kafka cluster. The calls are in the headers beside this one.
 *
 * One thread uses it. But a broker serves each connection's requests in turn, so the reads of
 * configs.h, coordinator_check.h and `kafka_list_groups` have connections of their own. A second
 * thread may make those during any other call, except one for the metadata of all topics.
 *
 * Most calls work in place on a list: the caller fills in each item's question, whose strings are
 * borrowed, and the call fills in its answer or its `error`. An item with an error has no answer.
 * One item's failure never fails the rest. A call returns false only if no broker could be reached
 * or it was cancelled, and then every item without an answer carries an error too. A list's
 * `_clear` function frees the answers and the list. A missing ACL is ERROR_DENIED, and is named. */
#pragma once

#include "common/deadline.h"
#include "controller/kafka/protocol/gate.h"
#include "controller/kafka/settings/settings.h"

typedef struct Kafka Kafka;

/* Checks and copies the settings. Connections are made when a call needs them, and are kept. */
[[nodiscard]] Kafka *kafka_new(const KafkaSettings *settings, Error *error);
void kafka_free(Kafka *kafka);
DEFINE_AUTO(Kafka, kafka_free)

/* What the client was made with. Make a new client once these differ from the current ones. */
const KafkaSettings *kafka_settings(const Kafka *kafka);

void kafka_set_write_hook(Kafka *kafka, KafkaWriteHook *hook, void *context);
KafkaRequestCounts kafka_request_counts(const Kafka *kafka);
