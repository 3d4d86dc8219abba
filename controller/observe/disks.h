/* The brokers' volumes, and the replicas on them. */
#pragma once

#include "controller/kafka/client/log_dirs.h"
#include "controller/kafka/client/metadata.h"
#include "controller/observe/claims.h"

typedef struct {
    const Storage *storage;
    const Claims *claims;
    const KafkaMetadata *metadata;
    const KafkaLogDirs *log_dirs;
    const Facts *last; /* stands in for brokers that do not answer; may be null */
} DiskSources;

/* The facts have the metadata's topics and partitions already, in the same order. */
void disks_add(Facts *facts, const DiskSources *sources);
