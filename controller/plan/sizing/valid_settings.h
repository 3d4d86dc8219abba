/* Kafka validates a topic's settings together, and refuses the whole request for one of them. */
#pragma once

#include "controller/model/plan.h"

/* Completes the changes that the guard let through, so that the broker accepts them. */
void settings_make_valid(const Plan *plan, TopicPlan *topic);

/* The smallest segment.bytes that the broker accepts and that every append to the topic fits. */
int64_t settings_least_segment_bytes(const Facts *facts, const TopicPlan *topic);

/* The brokers' defaults are validated together too. Returns the default that a new value for
 * log.retention.ms or .bytes would be below, or null. */
const char *settings_default_in_the_way(const Facts *facts, Key key, int64_t value);
