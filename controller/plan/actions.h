/* From the guarded decisions to one list of actions, and from their results back to the plan. */
#pragma once

#include "controller/model/plan.h"

void actions_list(Plan *plan);
/* Afterwards the plan has only the changes that the brokers took, or may have taken, and `applied`
 * says what is in force. It borrows the results' errors. */
void actions_take_results(Plan *plan, const Results *results);

/* Our keys as the topic's KafkaTopic is to have them, with these changes. The caller owns it. */
json_t *kafka_topic_wanted_config(const TopicPlan *plan);
/* Whether it has others. With no change planned, that is when it still holds one that Strimzi has
 * not carried out, and which the guard no longer vouches for. */
bool kafka_topic_is_stale(const TopicPlan *topic);
/* Takes the keys that were refused out of the result's topic, or out of a copy of it. */
void result_drop_refused(const Result *result, TopicPlan *topic);
