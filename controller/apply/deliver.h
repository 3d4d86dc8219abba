/* Sends a plan's changes to Kafka, and reads them back. The controller and `release` share it. */
#pragma once

#include "controller/apply/alter_topics.h"
#include "k8s/client.h"

/* Writes each topic's changes, in batches or through its KafkaTopic, and waits a little for the
 * broker to show them. A key that the broker refuses does not keep the others out. */
void deliver_changes(Kafka *kafka, K8sClient *k8s, Deliveries *deliveries, Deadline deadline);
void deliveries_clear(Deliveries *deliveries);

/* Writes one of the brokers' defaults, and waits a little for every broker to show it. */
[[nodiscard]] bool deliver_default(Kafka *kafka, const DefaultPlan *item, Deadline deadline,
                                   Error *error);
