/* MirrorMaker 2's offset syncs. A mirror commits nothing in its source cluster, but notes in a
 * topic there which records it has copied. */
#pragma once

#include <stdint.h>

#include "common/map.h"
#include "common/text.h"

#define OFFSET_SYNCS_PREFIX "mm2-offset-syncs"
#define MIRROR_PREFIX "mirror:"

/* The record at this offset had been copied by that time. */
typedef struct {
    int64_t offset, time_ms;
} Sync;

/* Of one of the source's partitions. */
typedef struct {
    Sync latest;
    Sync stored;  /* Connect has stored this one or a later one, and a restart goes on from there */
    Sync waiting; /* to take its place */
} SyncTrail;

/* What has been read of one topic of syncs. */
typedef struct {
    char *topic, *topic_id;
    VEC(int64_t) next; /* by partition */
    Map trails;        /* from "TOPIC/PARTITION" to a SyncTrail, which it owns */
    int64_t latest_ms;
    char *error; /* why this pass did not reach its end */
} OffsetSyncs;

/* The other cluster's alias in the name of one of MirrorMaker's own topics, or null if it is not
 * `prefix`, that alias and "internal". The caller frees it. */
char *mirror_topic_alias(const char *topic, const char *prefix);

/* Takes one record, and ignores any that is not a sync. A null `value` forgets the partition. */
void offset_syncs_add(OffsetSyncs *syncs, const uint8_t *key, size_t key_bytes,
                      const uint8_t *value, size_t value_bytes, int64_t time_ms);
/* Null if the mirror has copied nothing of the partition. */
const SyncTrail *offset_syncs_find(const OffsetSyncs *syncs, const char *topic, int32_t partition);
/* The first offset that the mirror could ask for after a crash, in a log with that end. */
int64_t offset_syncs_restart(const OffsetSyncs *syncs, const SyncTrail *trail, int64_t end,
                             int64_t now_ms);

OffsetSyncs offset_syncs_copy(const OffsetSyncs *syncs);
void offset_syncs_clear(OffsetSyncs *syncs);
