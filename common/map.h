/* A hash map from strings to pointers. A zeroed one is empty. It copies its keys, and does not own
 * its values. */
#pragma once

#include <stddef.h>

typedef struct {
    char *key; /* null in an unused slot */
    void *value;
} MapSlot;

typedef struct {
    MapSlot *slots;
    size_t count, capacity;
} Map;

/* Null if absent. */
void *map_get(const Map *map, const char *key);
/* Returns the value that it replaced, or null. */
void *map_put(Map *map, const char *key, void *value);
/* Returns the value that it removed, or null. */
void *map_remove(Map *map, const char *key);
void map_clear(Map *map);

/* Visits each used slot, in no order. The map must not change meanwhile. */
#define map_foreach(slot, map) \
    for (MapSlot *slot = map_next((map), nullptr); slot; slot = map_next((map), slot))
MapSlot *map_next(const Map *map, const MapSlot *after);
