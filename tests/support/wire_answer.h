/* Parses bytes as a broker's answer to any request, for tests and fuzzers. Every question is about
 * partition 0 of topic "x", or about group "x". */
#pragma once

#include "controller/kafka/client/configs.h"
#include "controller/kafka/client/groups.h"
#include "controller/kafka/client/log_dirs.h"
#include "controller/kafka/client/metadata.h"
#include "controller/kafka/client/partitions.h"
#include "controller/kafka/client/positions.h"
#include "controller/kafka/protocol/messages.h"

typedef struct {
    bool well_formed;
    Error error;
    KafkaMetadata metadata;
    KafkaLogDirs dirs;
    KafkaConfigs configs;
    KafkaOffsetQuery query;
    TailScan scan; /* from offset 0 */
    KafkaSample sample;
    KafkaTrim trim;
    KafkaBroker coordinator;
    KafkaGroupList list;
    KafkaGroupState group;
    KafkaGroupPositions positions;
    KafkaCommits commits;
} WireAnswer;

WireAnswer wire_answer_parse(const Request *request, int version, const void *bytes, size_t length);
void wire_answer_clear(WireAnswer *answer);
