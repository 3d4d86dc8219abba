/* The one routine behind every strategy: raise a common level until a volume is full, freeze the
 * topics on that volume, and go on with the rest. */
#pragma once

#include "controller/plan/sizing/usage.h"

/* Stands for "no upper bound" where a level has to be finite. */
constexpr double ANY_SIZE_BYTES = 0x1p60;

/* At a level, a topic has base + level × slope bytes: no more than `upper`, and never less than it
 * had before. A zeroed aim leaves the topic as it is. */
typedef struct {
    double base, slope, upper;
} Aim;

typedef struct {
    Aim (*aim)(const TopicPlan *topic, const void *context);
    const void *context;
    Counting counting;
    bool raises_backlog; /* backlog_bytes, and not limit_bytes */
    bool takes_half;     /* of what is free on each volume */
    bool exact;          /* to the byte, and not to a part in 4,000 */
    double *levels;      /* if not null, gets the level at which each volume filled, or infinity */
} Fill;

/* Raises the shares of the topics that are `counted`. */
void fill_volumes(Plan *plan, Fill fill);
