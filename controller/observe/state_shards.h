/* The inside of a State. Private to state.c and state_store.c. */
#pragma once

#include "common/map.h"
#include "controller/observe/state.h"

/* What goes into one ConfigMap. */
typedef struct {
    /* By section and key, each entry as the text {"KEY":VALUE}. That is a tenth of its tree, and a
     * save has nothing left to print. */
    json_t *texts;
    char *resource_version; /* NULL until it exists */
    size_t bytes;
    bool changed;
    bool lost; /* its ConfigMap was deleted or emptied, and what it held is unknown */
} Shard;

struct State {
    char *ns, *policy, *stem;
    VEC(Shard) shards;
    size_t stored_count; /* the first so many have had a ConfigMap */
    bool save_failed;
    Map *views;    /* by section; they fill in as a const State is read */
    json_t *alike; /* objects within the values, by their text; emptied at each save */
};

/* Adds the next shard as it was stored. */
Shard *state_add_shard(State *state, const json_t *sections, const char *resource_version);
