#include "controller/observe/state.h"

#include "common/map.h"
#include "k8s/objects.h"

/* A ConfigMap holds 1 MiB. Values may grow in place for a while before they have to move. */
#define SHARD_NEW_BYTES ((size_t)600 << 10)
#define SHARD_MOST_BYTES ((size_t)850 << 10)
#define MOST_SHARDS 256
/* An object's name has 253 bytes at most. */
#define LONGEST_STEM 200
#define DATA_KEY "state.json"
#define OWNER_LABEL "kafkaretention.io/state-of"
#define POLICY_ANNOTATION "kafkaretention.io/policy"

typedef struct {
    /* By section and key, each entry as the text {"KEY":VALUE}. That is a tenth of its tree, and a
     * save has nothing left to print. */
    json_t *texts;
    char *resource_version; /* NULL until it exists */
    size_t bytes;
    bool changed;
} Shard;

/* What readers have made of a section's texts. */
typedef struct {
    json_t *parsed; /* kept up to date once it is there */
    void *decoded;
    const StateDecoder *decoder;
    bool decoded_is_stale;
} View;

struct State {
    char *ns, *policy, *stem;
    VEC(Shard) shards;
    Map *views;    /* by section; they fill in as a const State is read */
    json_t *alike; /* objects within the values, by their text; emptied at each save */
};

/* The stem, and then 16 hex digits that stand for the text. */
static char *with_hash(const char *stem, size_t most_stem_bytes, const char *text) {
    AUTO_FREE char *digest = text_digest(text, 8);
    return text_format("%.*s%s", (int)most_stem_bytes, stem, digest);
}

static char *stem_of(const char *policy) {
    return strlen(policy) <= LONGEST_STEM ? text_copy(policy)
                                          : with_hash(policy, LONGEST_STEM, policy);
}

/* A ConfigMap has a label for each of its sections, so that others can find just those. */
static char *section_label(const char *section) {
    return with_hash("kafkaretention.io/section-", LONGEST_STEM, section);
}

static char *owner_label_value(const State *state) {
    AUTO_FREE char *owner = text_format("%s/%s", state->ns, state->policy);
    return with_hash("", 0, owner);
}

char *state_object_name(const char *policy, const char *suffix) {
    AUTO_FREE char *stem = stem_of(policy);
    return text_format("kafka-retention-%s-%s", stem, suffix);
}

static char *shard_name(const State *state, size_t index) {
    return text_format("kafka-retention-%s-state-%zu", state->stem, index);
}

static json_t *entry_text(const char *key, const json_t *value) {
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

static void shard_put(Shard *shard, const char *section, const char *key, json_t *text) {
    shard->bytes -= json_string_length(json_at(shard->texts, section, key));
    shard->bytes += json_string_length(text);
    shard->changed = true;
    set_member(shard->texts, section, key, text);
}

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

static Shard *shard_with(const State *state, const char *section, const char *key) {
    vec_foreach (shard, &state->shards)
        if (json_at(shard->texts, section, key))
            return shard;
    return NULL;
}

static bool add_shard(State *state, const json_t *config_map, Error *error) {
    const char *text = json_text_at(config_map, "data", DATA_KEY) ?: "";
    AUTO_JSON *content = json_parse(text, strlen(text), error);
    if (!content)
        return false;
    int64_t version = json_integer_or(json_at(content, "version"), 0);
    json_t *sections = json_at(content, "sections");
    if (version > STATE_VERSION)
        return error_set(error, ERROR_INVALID, "it was written by a newer kafka-retention");
    if (version < 1 || !json_is_object(sections))
        return error_set(error, ERROR_INVALID, "it has no version or no sections");
    Shard shard = {json_object(),
                   text_copy(json_text_at(config_map, "metadata", "resourceVersion")), 0, false};
    json_foreach_member (section, members, sections) {
        json_foreach_member (key, value, members) {
            /* A move to a later shard was cut short before the old copy was removed. */
            Shard *stale = shard_with(state, section, key);
            if (stale)
                shard_put(stale, section, key, NULL);
            AUTO_JSON *entry = entry_text(key, value);
            shard_put(&shard, section, key, entry);
        }
    }
    shard.changed = false;
    vec_push(&state->shards, shard);
    return true;
}

State *state_load(K8sClient *client, const char *ns, const char *policy, Deadline deadline,
                  Error *error) {
    AUTO(State) *state = NEW(State);
    *state = (State){.ns = text_copy(ns),
                     .policy = text_copy(policy),
                     .stem = stem_of(policy),
                     .views = NEW(Map),
                     .alike = json_object()};
    for (size_t index = 0; index < MOST_SHARDS; index++) {
        AUTO_FREE char *name = shard_name(state, index);
        AUTO_ERROR(failure);
        AUTO_JSON *config_map =
            k8s_get(client, K8S_REF(&K8S_CONFIG_MAPS, ns, name), deadline, &failure);
        if (failure.kind == ERROR_NOT_FOUND)
            break;
        if (!config_map || !add_shard(state, config_map, &failure)) {
            error_store(error, failure.kind, "ConfigMap %s/%s: %s", ns, name, failure.message);
            return NULL;
        }
    }
    return TAKE(state);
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
    const char *text = shard ? json_text_at(shard->texts, section, key) : NULL;
    AUTO_JSON *entry = text ? json_parse(text, strlen(text), NULL) : NULL;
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

/* The shard that an entry stays in, or the first one after it that has room. */
static Shard *shard_for(State *state, const Shard *home, size_t bytes) {
    size_t most_bytes = home ? SHARD_MOST_BYTES : SHARD_NEW_BYTES;
    for (size_t index = home ? (size_t)(home - state->shards.items) : 0;
         index < state->shards.count; index++, most_bytes = SHARD_NEW_BYTES)
        if (state->shards.items[index].bytes + bytes <= most_bytes)
            return &state->shards.items[index];
    return vec_push(&state->shards, {.texts = json_object()});
}

void state_put(State *state, const char *section, const char *key, json_t *value) {
    AUTO_JSON *owned = value;
    AUTO_JSON *text = value ? entry_text(key, value) : NULL;
    Shard *home = shard_with(state, section, key);
    if (home ? json_equal(json_at(home->texts, section, key), text) : !value)
        return;
    View *view = view_of(state, section);
    /* Its members may only have changed places. */
    if (json_equal(json_at(view->parsed, key), value))
        return;
    if (home)
        shard_put(home, section, key, NULL);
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

static char *shard_text(const Shard *shard) {
    Buffer text = {0};
    buffer_printf(&text, "{\"version\":%d,\"sections\":{", STATE_VERSION);
    const char *comma = "";
    json_foreach_member (section, entries, shard->texts) {
        AUTO_JSON *name = json_string(section);
        AUTO_FREE char *quoted = json_print(name);
        buffer_printf(&text, "%s%s:{", comma, quoted);
        json_foreach_member (key, entry, entries) {
            buffer_append(&text, json_string_value(entry) + 1, json_string_length(entry) - 2);
            buffer_append(&text, ",", 1);
        }
        text.data[text.length - 1] = '}'; /* no section is empty */
        comma = ",";
    }
    buffer_printf(&text, "}}");
    return buffer_take(&text);
}

static void describe_shard(const State *state, const Shard *shard, json_t *metadata) {
    AUTO_FREE char *owner = owner_label_value(state);
    json_object_set_new(metadata, "annotations",
                        json_pack("{s:o}", POLICY_ANNOTATION, json_text(state->policy)));
    json_object_set_new(json_at(metadata, "labels"), OWNER_LABEL, json_string(owner));
    json_foreach_member (section, members, shard->texts) {
        AUTO_FREE char *label = section_label(section);
        json_object_set_new(json_at(metadata, "labels"), label, json_string("true"));
    }
}

static bool save_shard(State *state, size_t index, K8sClient *client, Deadline deadline,
                       Error *error) {
    Shard *shard = &state->shards.items[index];
    AUTO_FREE char *name = shard_name(state, index);
    AUTO_FREE char *text = shard_text(shard);
    /* It has none of the labels by which a GitOps tool would take it for its own, and prune it. */
    AUTO_JSON *config_map =
        json_pack("{s:s,s:s,s:{s:s,s:s*,s:{s:s}},s:{s:s}}", "apiVersion", "v1", "kind", "ConfigMap",
                  "metadata", "name", name, "resourceVersion", shard->resource_version, "labels",
                  "kafkaretention.io/state", "true", "data", DATA_KEY, text);
    describe_shard(state, shard, json_at(config_map, "metadata"));
    K8sRef ref = K8S_REF(&K8S_CONFIG_MAPS, state->ns, name, .metadata_only = true);
    AUTO_JSON *stored = shard->resource_version
                            ? k8s_update(client, ref, config_map, deadline, error)
                            : k8s_create(client, ref, config_map, deadline, error);
    if (!stored)
        return error_prefix(error, "ConfigMap %s/%s", state->ns, name);
    text_replace(&shard->resource_version,
                 text_copy(json_text_at(stored, "metadata", "resourceVersion")));
    shard->changed = false;
    return true;
}

bool state_save(State *state, K8sClient *client, Deadline deadline, Error *error) {
    json_object_clear(state->alike);
    if (state->shards.count > MOST_SHARDS)
        return error_set(error, ERROR_INVALID, "the state needs more than %d ConfigMaps",
                         MOST_SHARDS);
    /* New shards go first, with no gap between them. Values move only to later shards, so writing
     * the rest from the last stores each in its new place before it leaves the old. */
    for (size_t i = 0; i < state->shards.count; i++)
        if (!state->shards.items[i].resource_version &&
            !save_shard(state, i, client, deadline, error))
            return false;
    for (size_t i = state->shards.count; i-- > 0;)
        if (state->shards.items[i].changed && !save_shard(state, i, client, deadline, error))
            return false;
    return true;
}

json_t *state_section_of_others(const State *state, const char *section, K8sClient *client,
                                const Strings *namespaces, Deadline deadline, Error *error) {
    AUTO_FREE char *label = section_label(section);
    AUTO_FREE char *owner = owner_label_value(state);
    AUTO_FREE char *selector = text_format("%s,%s!=%s", label, OWNER_LABEL, owner);
    AUTO_JSON *found = k8s_list_in(client, &K8S_CONFIG_MAPS, namespaces,
                                   (K8sFilter){.labels = selector}, deadline, error);
    json_t *others = found ? json_object() : NULL;
    json_foreach (config_map, found) {
        /* One that is corrupt stalls its own policy, and must not stall everyone else's. */
        const char *text = json_text_at(config_map, "data", DATA_KEY) ?: "";
        AUTO_JSON *content = json_parse(text, strlen(text), NULL);
        AUTO_FREE char *name = text_format(
            "%s/%s", json_text_at(config_map, "metadata", "namespace") ?: "",
            json_text_at(config_map, "metadata", "annotations", POLICY_ANNOTATION) ?: "");
        if (json_integer_or(json_at(content, "version"), 0) == STATE_VERSION)
            json_object_update(json_ensure_object(others, name),
                               json_at(content, "sections", section));
    }
    return others;
}

bool state_list_policies(K8sClient *client, const char *ns, const char *section, Deadline deadline,
                         Strings *names, Error *error) {
    AUTO_FREE char *label = section_label(section);
    AUTO_JSON *list = k8s_list(client, K8S_REF(&K8S_CONFIG_MAPS, ns, NULL),
                               (K8sFilter){.labels = label}, deadline, error);
    json_foreach (config_map, json_at(list, "items")) {
        const char *name = json_text_at(config_map, "metadata", "annotations", POLICY_ANNOTATION);
        if (name && !strings_contain(names, name))
            strings_add(names, name);
    }
    return list != NULL;
}
