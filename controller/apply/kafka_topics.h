/* Our keys in a topic's KafkaTopic. Each function takes a topic that has a `kafka_topic`. */
#pragma once

#include "controller/model/plan.h"
#include "k8s/client.h"

/* Whether the KafkaTopic must be written. With no change planned, that is when it still holds one
 * that Strimzi has not carried out, and which the guard no longer vouches for. */
bool kafka_topic_is_stale(const TopicPlan *topic);
/* By server-side apply, never over a value, and only if the KafkaTopic is as the snapshot saw it.
 */
[[nodiscard]] bool kafka_topic_write(K8sClient *client, const TopicPlan *topic, Deadline deadline,
                                     Error *error);
