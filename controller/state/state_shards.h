/* The inside of a State, and which shard each entry is in. Private to state.c and state_store.c. */
#pragma once

#include "common/json.h"
#include "common/map.h"
#include "common/text.h"

/* What goes into one ConfigMap. */
typedef struct {
    /* By section and key, each entry as the text {"KEY":VALUE}. That is a tenth of its tree, and a
     * save has nothing left to print. */
    json_t *texts;
    char *resource_version; /* null until it exists */
    size_t bytes;
    bool changed;
    bool lost; /* its ConfigMap was deleted or emptied, and what it held is unknown */
} Shard;

typedef struct State {
    char *ns, *policy, *stem;
    VEC(Shard) shards;
    size_t stored_count; /* the first so many have had a ConfigMap */
    bool save_failed;
    Map *views;    /* by section; they fill in as a const State is read */
    json_t *alike; /* objects within the values, by their text; emptied at each save */
} State;

/* Adds the next shard as it was stored. */
Shard *state_add_shard(State *state, const json_t *sections, const char *resource_version);
/* The shard that has the entry, or null. */
Shard *shard_with(const State *state, const char *section, const char *key);
/* The shard that an entry stays in, or the first one after it that has room. */
Shard *shard_for(State *state, const Shard *home, size_t bytes);
/* An entry as a shard keeps it. The caller owns it. */
json_t *shard_entry_text(const char *key, const json_t *value);
/* Null removes the entry. */
void shard_put(Shard *shard, const char *section, const char *key, json_t *text);
