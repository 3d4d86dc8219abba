/* A new replica can arrive faster than Kafka's next sweep makes room for it. It copies from its
 * leader's first record, so trimming what was read is the one way to make it smaller in time. */
#pragma once

#include "controller/model/plan.h"

/* Bounds the partitions whose new replicas would fill a volume before its next sweep. */
void reassignments_make_room(Plan *plan);
