/* What is remembered about idle groups: from look to look in the snapshot, and what we did for
 * them in the controller's state. */
#pragma once

#include "controller/model/snapshot.h"
#include "controller/state/state.h"

#define EXTENSIONS_SECTION "extensions"

/* Gives a new snapshot's groups what the last one, which may be null, knew. */
void extensions_carry(const Snapshot *last, Snapshot *snapshot);

/* One position's record. */
typedef struct {
    const char *cluster_id, *group, *topic, *topic_id; /* an id is "" if the broker has none */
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
/* The state's own records, of any cluster. They are borrowed until it is next asked for them. */
const Extensions *extensions_stored(const State *state);
/* Makes these the state's only records, and may sort them. They may borrow the stored strings. */
void extensions_write(State *state, Extensions *extensions);

/* Where a record is in a snapshot. Each pointer is null if the snapshot lacks that. */
typedef struct {
    const Extension *item;
    bool is_ours;
    const Group *group;
    const Topic *topic;
    PositionWatch *watch;
    int64_t offset; /* of the position that has the watch */
} ExtensionLookup;
/* `at` starts zeroed, and spares the search for the next record. False for another cluster's. */
bool extension_locate(const Snapshot *snapshot, const Extension *item, ExtensionLookup *at);

/* Gives the snapshot the records that still hold, and what is known of the cluster. */
void extensions_recall(const State *state, Snapshot *snapshot);
void extensions_note_support(State *state, const Snapshot *snapshot);

/* In an observed snapshot, whose groups are by name. Null if absent. */
Group *observed_group(const Snapshot *snapshot, const char *name);
