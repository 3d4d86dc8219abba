/* A topic's changes to its settings, and the way back to what they were. */
#pragma once

#include "controller/model/plan.h"

/* The caller frees it. */
char *topic_plan_changes_text(const TopicPlan *topic);
/* Plans to set a key, unless it has that value. */
void change_set(TopicPlan *topic, Key key, int64_t value);
/* The change that puts a key back as it was before our first write. If it is back already, or was
 * never written, there is none. */
Change change_to_original(const Plan *plan, TopicPlan *topic, Key key);
/* Holds the topic, naming the reader of the partition that stands in the way of a lower limit. */
void hold_for_unread(TopicPlan *topic, const PartitionPlan *partition, Key key, int64_t wanted);
