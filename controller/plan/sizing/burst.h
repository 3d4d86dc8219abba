/* Room for a burst. A quiet topic's share is small, and a burst could pass it before a pass sees
 * that. So its limit is set far above its share, and trims hold it to the share. */
#pragma once

#include "controller/model/plan.h"

/* Gives each quiet topic that has a reader its room for a burst. */
void bursts_find_room(Plan *plan);
/* The limit that has that room above the topic's unread records, or 0 if it gets none. */
double burst_limit_bytes(const TopicPlan *topic);
