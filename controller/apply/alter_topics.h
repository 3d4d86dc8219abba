/* Gets as much of each topic's changes past the broker as it accepts. */
#pragma once

#include "controller/kafka/client/kafka.h"
#include "controller/model/plan.h"

typedef struct {
    const TopicPlan *topic;
    bool confirmed; /* the broker shows the changes that it took */
    Error error;    /* it refused some, or did not answer */
    /* The changes that were left out because of a refusal. If any was, the others were taken. */
    bool refused[WRITTEN_KEY_COUNT];
    /* If segment.bytes was refused as too small: the next size that the broker takes. */
    int32_t least_segment_bytes;
} Delivery;
typedef VEC(Delivery) Deliveries;

/* Whether nothing is known of what became of the changes. */
bool delivery_failed(const Delivery *delivery);
/* Takes the changes that were refused out of the delivery's plan, or out of a copy of it. */
void delivery_drop_refused(const Delivery *delivery, TopicPlan *topic);

/* Writes the changes of the topics that have no KafkaTopic. Those of the others are only validated,
 * since Strimzi sends all of a KafkaTopic's keys in one request. */
void alter_topics(Kafka *kafka, Deliveries *deliveries, Deadline deadline);
