#include "controller/state/state_shards.h"

/* A ConfigMap holds 1 MiB. Values may grow in place for a while before they have to move. */
constexpr size_t SHARD_NEW_BYTES = (size_t)600 << 10;
constexpr size_t SHARD_MOST_BYTES = (size_t)850 << 10;

json_t *shard_entry_text(const char *key, const json_t *value) {
    AUTO_JSON *entry = json_pack("{s:O}", key, value);
    AUTO_FREE char *text = json_print(entry);
    return json_string_nocheck(text);
}

static void set_member(json_t *sections, const char *section, const char *key, json_t *value) {
    json_t *members = json_ensure_object(sections, section);
    if (value)
        json_object_set(members, key, value);
    else
        json_object_del(members, key);
    if (!json_object_size(members))
        json_object_del(sections, section);
}

void shard_put(Shard *shard, const char *section, const char *key, json_t *text) {
    shard->bytes -= json_string_length(json_at(shard->texts, section, key));
    shard->bytes += json_string_length(text);
    shard->changed = true;
    set_member(shard->texts, section, key, text);
}

Shard *shard_with(const State *state, const char *section, const char *key) {
    vec_foreach (shard, &state->shards)
        if (json_at(shard->texts, section, key))
            return shard;
    return nullptr;
}

Shard *state_add_shard(State *state, const json_t *sections, const char *resource_version) {
    Shard shard = {json_object(), .resource_version = text_copy(resource_version)};
    json_foreach_member (section, members, sections) {
        json_foreach_member (key, value, members) {
            /* A move to a later shard was cut short before the old copy was removed. */
            Shard *stale = shard_with(state, section, key);
            if (stale)
                shard_put(stale, section, key, nullptr);
            AUTO_JSON *entry = shard_entry_text(key, value);
            shard_put(&shard, section, key, entry);
        }
    }
    shard.changed = false;
    state->stored_count++;
    return vec_push(&state->shards, shard);
}

Shard *shard_for(State *state, const Shard *home, size_t bytes) {
    size_t most_bytes = home ? SHARD_MOST_BYTES : SHARD_NEW_BYTES;
    for (size_t index = home ? (size_t)(home - state->shards.items) : 0;
         index < state->shards.count; index++, most_bytes = SHARD_NEW_BYTES)
        if (state->shards.items[index].bytes + bytes <= most_bytes)
            return &state->shards.items[index];
    return vec_push(&state->shards, {.texts = json_object()});
}
