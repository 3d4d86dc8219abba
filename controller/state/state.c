/* The state in memory: its entries, and what readers have made of them. */
#include "controller/state/state.h"

#include "controller/state/state_shards.h"

/* What readers have made of a section's texts. */
typedef struct {
    json_t *parsed; /* kept up to date once it is there */
    void *decoded;
    const StateDecoder *decoder;
    bool decoded_is_stale;
} View;

/* Thousands of topics have the same originals, which would otherwise be most of our memory. */
static void share_what_is_alike(const State *state, json_t *value) {
    json_foreach_member (key, member, value) {
        if (!json_is_object(member) || member->refcount > 1)
            continue;
        AUTO_FREE char *text = json_print(member);
        json_t *known = json_object_get(state->alike, text);
        json_object_set(known ? value : state->alike, known ? key : text, known ?: member);
    }
}

void state_expect(State *state) {
    if (!state->shards.count)
        state_add_shard(state, nullptr, nullptr)->lost = true;
}

bool state_has_gaps(const State *state) {
    vec_foreach (shard, &state->shards)
        if (shard->lost)
            return true;
    return false;
}

bool state_is_saved(const State *state) {
    vec_foreach (shard, &state->shards)
        if (shard->changed || shard->lost)
            return false;
    return true;
}

void state_free(State *state) {
    if (!state)
        return;
    vec_foreach (shard, &state->shards) {
        json_decref(shard->texts);
        free(shard->resource_version);
    }
    vec_clear(&state->shards);
    map_foreach (slot, state->views) {
        View *view = slot->value;
        json_decref(view->parsed);
        if (view->decoded)
            view->decoder->destroy(view->decoded);
        free(view);
    }
    map_clear(state->views);
    free(state->views);
    json_decref(state->alike);
    free(state->ns);
    free(state->policy);
    free(state->stem);
    free(state);
}

Strings state_section_names(const State *state) {
    Strings names = {0};
    vec_foreach (shard, &state->shards)
        json_foreach_member (section, texts, shard->texts)
            if (!strings_contain(&names, section))
                strings_add(&names, section);
    return names;
}

Strings state_keys(const State *state, const char *section) {
    Strings keys = {0};
    vec_foreach (shard, &state->shards)
        json_foreach_member (key, text, json_at(shard->texts, section))
            strings_add(&keys, key);
    return keys;
}

json_t *state_read(const State *state, const char *section, const char *key) {
    const Shard *shard = shard_with(state, section, key);
    const char *text = shard ? json_text_at(shard->texts, section, key) : nullptr;
    AUTO_JSON *entry = text ? json_parse(text, strlen(text), nullptr) : nullptr;
    return json_incref(json_at(entry, key));
}

static View *view_of(const State *state, const char *section) {
    if (!map_get(state->views, section))
        map_put(state->views, section, NEW(View));
    return map_get(state->views, section);
}

const json_t *state_section(const State *state, const char *section) {
    View *view = view_of(state, section);
    if (!view->parsed) {
        view->parsed = json_object();
        SCOPED(strings_clear) Strings keys = state_keys(state, section);
        vec_foreach (key, &keys) {
            json_t *value = state_read(state, section, *key);
            share_what_is_alike(state, value);
            json_object_set_new(view->parsed, *key, value);
        }
    }
    return view->parsed;
}

const json_t *state_get(const State *state, const char *section, const char *key) {
    return json_at(state_section(state, section), key);
}

const void *state_decoded(const State *state, const char *section, const StateDecoder *decoder) {
    View *view = view_of(state, section);
    if (view->decoded && view->decoded_is_stale)
        view->decoder->destroy(TAKE(view->decoded));
    if (!view->decoded)
        *view = (View){view->parsed, decoder->decode(state), decoder, false};
    return view->decoded;
}

void state_put(State *state, const char *section, const char *key, json_t *value) {
    AUTO_JSON *owned = value;
    AUTO_JSON *text = value ? shard_entry_text(key, value) : nullptr;
    Shard *home = shard_with(state, section, key);
    if (home ? json_equal(json_at(home->texts, section, key), text) : !value)
        return;
    View *view = view_of(state, section);
    /* Its members may only have changed places. */
    if (json_equal(json_at(view->parsed, key), value))
        return;
    if (home)
        shard_put(home, section, key, nullptr);
    if (text)
        shard_put(shard_for(state, home, json_string_length(text)), section, key, text);
    view->decoded_is_stale = true;
    if (view->parsed && value) {
        share_what_is_alike(state, value);
        json_object_set(view->parsed, key, owned);
    } else {
        json_object_del(view->parsed, key);
    }
}
