#include "controller/model/offset_syncs.h"

#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "common/json_fields.h"
#include "common/number.h"

/* Connect stores a mirror's offsets every 60 seconds by default, and may take 5 more to do so. */
constexpr int64_t STORED_AFTER_MS = 75 * SECOND_MS;
constexpr int LONGEST_TOPIC_NAME = 249;
constexpr size_t MOST_TRAILS = 2'000'000;

char *mirror_topic_alias(const char *topic, const char *prefix) {
    /* replication.policy.separator stands on both sides of it, and is a dot by default. */
    size_t frame = strlen(prefix) + strlen("internal") + 2;
    if (!text_starts_with(topic, prefix) || !text_ends_with(topic, "internal") ||
        strlen(topic) <= frame)
        return nullptr;
    return text_copy_n(topic + strlen(prefix) + 1, strlen(topic) - frame);
}

static int64_t big_endian(const uint8_t *bytes, size_t length) {
    uint64_t value = 0;
    for (size_t i = 0; i < length; i++)
        value = value << 8 | bytes[i];
    return (int64_t)value;
}

static void follow(SyncTrail *trail, Sync sync) {
    if (sync.time_ms - trail->latest.time_ms >= STORED_AFTER_MS)
        trail->waiting = trail->latest;
    if (sync.time_ms - trail->waiting.time_ms >= STORED_AFTER_MS) {
        trail->stored = trail->waiting;
        trail->waiting = sync;
    }
    /* It has started again from further back. */
    if (sync.offset < trail->waiting.offset)
        trail->waiting = sync;
    if (sync.offset < trail->stored.offset)
        trail->stored = sync;
    trail->latest = sync;
}

/* The key is a name with a length of 16 bits, and a partition. The value is the offset here, and
 * then the one in the target. */
void offset_syncs_add(OffsetSyncs *syncs, const uint8_t *key, size_t key_bytes,
                      const uint8_t *value, size_t value_bytes, int64_t time_ms) {
    size_t length = key_bytes >= 2 ? (size_t)big_endian(key, 2) : 0;
    if (length > LONGEST_TOPIC_NAME || key_bytes != 2 + length + 4 || memchr(key + 2, 0, length) ||
        (value && value_bytes != 16))
        return;
    AUTO_FREE char *name = text_format("%.*s/%d", (int)length, (const char *)key + 2,
                                       (int32_t)big_endian(key + 2 + length, 4));
    if (!value)
        return free(map_remove(&syncs->trails, name));
    Sync sync = {big_endian(value, 8), min64(max64(time_ms, 0), JSON_LARGEST_NUMBER)};
    SyncTrail *trail = map_get(&syncs->trails, name);
    if (sync.offset < 0 || sync.offset >= JSON_LARGEST_NUMBER ||
        (!trail && syncs->trails.count == MOST_TRAILS))
        return;
    if (!trail) {
        map_put(&syncs->trails, name, trail = NEW(SyncTrail));
        *trail = (SyncTrail){sync, sync, sync};
    }
    follow(trail, sync);
    syncs->latest_ms = max64(syncs->latest_ms, sync.time_ms);
}

const SyncTrail *offset_syncs_find(const OffsetSyncs *syncs, const char *topic, int32_t partition) {
    AUTO_FREE char *name = text_format("%s/%d", topic, partition);
    return map_get(&syncs->trails, name);
}

int64_t offset_syncs_restart(const OffsetSyncs *syncs, const SyncTrail *trail, int64_t end,
                             int64_t now_ms) {
    /* A mirror that has nothing to copy gives no sign of life, and must not hold a log for ever. */
    int64_t alive_ms = trail->latest.offset + 1 >= end ? now_ms : syncs->latest_ms;
    return alive_ms - trail->latest.time_ms >= STORED_AFTER_MS ? trail->latest.offset + 1
                                                               : trail->stored.offset;
}

OffsetSyncs offset_syncs_copy(const OffsetSyncs *syncs) {
    OffsetSyncs copy = {text_copy(syncs->topic), text_copy(syncs->topic_id),
                        .latest_ms = syncs->latest_ms};
    vec_foreach (next, &syncs->next)
        vec_push(&copy.next, *next);
    map_foreach (slot, &syncs->trails)
        map_put(&copy.trails, slot->key, memcpy(NEW(SyncTrail), slot->value, sizeof(SyncTrail)));
    return copy;
}

void offset_syncs_clear(OffsetSyncs *syncs) {
    map_foreach (slot, &syncs->trails)
        free(slot->value);
    map_clear(&syncs->trails);
    vec_clear(&syncs->next);
    free(syncs->topic);
    free(syncs->topic_id);
    free(syncs->error);
}
