#include "common/map.h"

#include "common/hash.h"
#include "common/text.h"

static size_t home_of(const Map *map, const char *key) {
    uint64_t hash = hash_text(HASH_START, key);
    return (hash ^ (hash >> 32)) & (map->capacity - 1);
}

/* The key's slot, or the unused one where it belongs. */
static MapSlot *find(const Map *map, const char *key) {
    size_t at = home_of(map, key);
    while (map->slots[at].key && strcmp(map->slots[at].key, key) != 0)
        at = (at + 1) & (map->capacity - 1);
    return &map->slots[at];
}

static void grow(Map *map) {
    Map old = *map;
    map->capacity = old.capacity ? old.capacity * 2 : 8;
    map->slots = NEW_ARRAY(MapSlot, map->capacity);
    map_foreach (slot, &old)
        *find(map, slot->key) = *slot;
    free(old.slots);
}

void *map_get(const Map *map, const char *key) {
    return map->count ? find(map, key)->value : nullptr;
}

void *map_put(Map *map, const char *key, void *value) {
    if (map->count * 2 >= map->capacity)
        grow(map);
    MapSlot *slot = find(map, key);
    if (!slot->key) {
        slot->key = text_copy(key);
        map->count++;
    }
    void *replaced = slot->value;
    slot->value = value;
    return replaced;
}

void *map_remove(Map *map, const char *key) {
    MapSlot *slot = map->count ? find(map, key) : nullptr;
    if (!slot || !slot->key)
        return nullptr;
    void *removed = slot->value;
    free(slot->key);
    *slot = (MapSlot){0};
    map->count--;
    /* The hole would hide the keys that probed past it, so place those again. */
    size_t mask = map->capacity - 1;
    for (size_t at = (size_t)(slot - map->slots + 1) & mask; map->slots[at].key;
         at = (at + 1) & mask) {
        MapSlot moved = map->slots[at];
        map->slots[at] = (MapSlot){0};
        *find(map, moved.key) = moved;
    }
    return removed;
}

void map_clear(Map *map) {
    map_foreach (slot, map)
        free(slot->key);
    free(map->slots);
    *map = (Map){0};
}

MapSlot *map_next(const Map *map, const MapSlot *after) {
    for (size_t at = after ? (size_t)(after - map->slots) + 1 : 0; at < map->capacity; at++)
        if (map->slots[at].key)
            return &map->slots[at];
    return nullptr;
}
