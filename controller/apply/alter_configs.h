/* Gets as much of each topic's changes past the broker as it accepts. */
#pragma once

#include "controller/kafka/client/kafka.h"
#include "controller/model/plan.h"

/* Writes the changes of the topics that have no KafkaTopic. Those of the others are only validated,
 * since Strimzi sends all of a KafkaTopic's keys in one request. */
void alter_configs(Kafka *kafka, Results *results, Deadline deadline);
