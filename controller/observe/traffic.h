/* What two looks at a partition tell of its traffic and of its records' sizes. No I/O and no clock.
 */
#pragma once

#include "controller/model/snapshot.h"

typedef struct {
    int64_t pass_ms;   /* since the last snapshot */
    int64_t sample_ms; /* since the rates were last measured */
    bool was_sample;   /* the last snapshot measured them */
    bool is_sample;    /* this one does */
    double smooth_ms;  /* the time over which they are smoothed */
} Span;

typedef struct {
    int64_t written_bytes, freed_bytes;
} Traffic;

/* Completes `fresh`, a partition of `topic` in `snapshot`. Both looks could read its offsets. */
Traffic traffic_measure(const Snapshot *snapshot, const Topic *topic, const Partition *last,
                        Partition *fresh, Span span);
/* For a look that tells nothing new. */
void traffic_keep(const Partition *last, Partition *fresh);
