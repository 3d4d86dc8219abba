/* The objects that a watch knows of. One thread changes it, and any may read. Private to k8s/. */
#pragma once

#include "common/json.h"

typedef struct Cache Cache;

/* Called for each change, with no lock held. `before` or `after` is null if there is none. */
typedef void CacheChanged(void *context, const json_t *before, const json_t *after);

Cache *cache_new(CacheChanged *changed, void *context);
void cache_free(Cache *cache);

/* These keep a reference to what they are given. */
void cache_put(Cache *cache, json_t *object);
void cache_remove(Cache *cache, const json_t *object);
/* Swaps in a whole list at once. What the list lacks was deleted. */
void cache_replace(Cache *cache, const json_t *items);

/* A copy that the caller owns, or null. */
json_t *cache_get(Cache *cache, const char *ns, const char *name);
