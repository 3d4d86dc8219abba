/* Topics that Strimzi's Topic Operator manages. It erases each override that the KafkaTopic does
 * not list, so such a topic is written through its KafkaTopic or not at all. */
#pragma once

#include "controller/observe/observe.h"

/* On a KafkaTopic: the keys that we put into it, as a JSON object. */
#define STRIMZI_APPLIED_ANNOTATION "kafkaretention.io/applied"

/* Blocks each such topic, or gives it its `kafka_topic` and `pinned` keys. If the KafkaTopics
 * cannot be listed, it blocks every topic. `namespaces` is where to look unless the policy says;
 * none means all. */
void strimzi_mark(const Observer *observer, const Strings *namespaces, Facts *facts);
