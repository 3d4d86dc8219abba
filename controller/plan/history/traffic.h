/* What two looks at a partition tell of its traffic and of its records' sizes. */
#pragma once

#include "controller/model/history.h"

typedef struct {
    int64_t pass_ms;   /* since the last look */
    int64_t sample_ms; /* since the rates were last measured */
    bool was_sample;   /* the last look measured them */
    bool is_sample;    /* this one does */
    double smooth_ms;  /* the time over which they are smoothed */
} Span;

typedef struct {
    int64_t written_bytes, freed_bytes;
} Traffic;

/* Completes `fresh`, a partition of `topic`. Both looks could read its offsets. */
Traffic traffic_measure(const History *history, const Topic *topic, const PartitionHistory *last,
                        PartitionHistory *fresh, Span span);
/* For a look that tells nothing new. */
void traffic_keep(const PartitionHistory *last, PartitionHistory *fresh);
