/* The watch between passes. A plan leaves room for the traffic that it measured. The watch reads
 * the partitions' sizes, with one request to each broker, and tells when more than that arrives. */
#pragma once

#include "controller/kafka/client/log_dirs.h"
#include "controller/model/plan.h"

/* How much a partition or a volume may grow before the next pass is needed. */
typedef struct {
    double bytes, bytes_per_ms; /* at once, and on top of that as time goes by */
    double most_bytes;          /* however long it takes */
    int64_t size_bytes, grown_bytes;
} Allowance;

/* A zeroed one watches nothing. */
typedef struct {
    const Facts *facts; /* borrowed, until the next pass */
    size_t *first;      /* each topic's first partition in the list */
    VEC(Allowance) partitions, volumes;
} Watch;

void watch_arm(Watch *watch, const Plan *plan);
void watch_clear(Watch *watch);
/* Whether these sizes call for a pass. Logs why. */
bool watch_is_tripped(Watch *watch, const KafkaLogDirs *sizes, int64_t now_ms);
