/* What is remembered about idle groups: from look to look in the snapshot, and what we did for
 * them in the controller's state. */
#pragma once

#include "controller/observe/state.h"
#include "controller/plan/snapshot.h"

#define EXTENSIONS_SECTION "extensions"

/* Gives a new snapshot's groups what the last one, which may be NULL, knew. */
void extensions_carry(const Snapshot *last, Snapshot *snapshot);

/* One position's record. */
typedef struct {
    const char *group, *topic, *topic_id; /* the id is "" if the broker has none */
    int32_t partition;
    int64_t offset;
    Kept kept;
} Extension;

/* It owns the strings of what was read into it. */
typedef struct {
    VEC(Extension) all; /* those of one group are adjacent */
    Strings texts;
} Extensions;
void extensions_clear(Extensions *extensions);

/* Appends the records in a state's section that are about that cluster. */
void extensions_read(const json_t *section, const char *cluster_id, Extensions *extensions);
/* Makes these the state's only records. */
void extensions_write(State *state, const char *cluster_id, const Extensions *extensions);
/* The snapshot's watch on the same partition, or NULL if the group has no position there. `offset`
 * gets that position's. */
PositionWatch *extension_find(const Snapshot *snapshot, const Extension *extension,
                              int64_t *offset);

/* Gives the snapshot the records that still hold, and what is known of the cluster. */
void extensions_recall(const State *state, Snapshot *snapshot);
void extensions_note_support(State *state, const Snapshot *snapshot);

/* In an observed snapshot, whose groups are by name. NULL if absent. */
Group *observed_group(const Snapshot *snapshot, const char *name);
