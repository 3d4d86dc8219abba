/* A snapshot's volumes, and the replicas on them. */
#pragma once

#include "controller/kafka/client/log_dirs.h"
#include "controller/kafka/client/metadata.h"
#include "controller/observe/claims.h"

typedef struct {
    const Storage *storage;
    const Claims *claims;
    const KafkaMetadata *metadata;
    const KafkaLogDirs *log_dirs;
    const Snapshot *last; /* stands in for brokers that do not answer; may be null */
} DiskSources;

/* The snapshot has the metadata's topics and partitions already, in the same order. */
void disks_add(Snapshot *snapshot, const DiskSources *sources);
