#include "controller/observe/state.h"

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
    json_t *sections;
    char *resource_version; /* NULL until it exists */
    size_t bytes;
    bool changed;
} Shard;

struct State {
    char *ns, *policy, *stem;
    json_t *sections; /* of all shards; the values are shared with them */
    VEC(Shard) shards;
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

static size_t entry_bytes(const char *key, const json_t *value) {
    if (!value)
        return 0;
    /* As it is stored, since an escape takes up to six bytes. */
    AUTO_JSON *entry = json_pack("{s:O}", key, value);
    return json_dumpb(entry, NULL, 0, JSON_COMPACT);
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

static void shard_put(Shard *shard, const char *section, const char *key, json_t *value) {
    size_t freed = entry_bytes(key, json_at(shard->sections, section, key));
    shard->bytes =
        shard->bytes - (freed < shard->bytes ? freed : shard->bytes) + entry_bytes(key, value);
    shard->changed = true;
    set_member(shard->sections, section, key, value);
}

/* Thousands of topics have the same originals, which would otherwise be most of our memory. */
static void share_what_is_alike(State *state, json_t *value) {
    json_foreach_member (key, member, value) {
        if (!json_is_object(member))
            continue;
        AUTO_FREE char *text = json_print(member);
        json_t *known = json_object_get(state->alike, text);
        json_object_set(known ? value : state->alike, known ? key : text, known ?: member);
    }
}

static Shard *shard_with(const State *state, const char *section, const char *key) {
    vec_foreach (shard, &state->shards)
        if (json_at(shard->sections, section, key))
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
    json_foreach_member (section, members, sections) {
        json_foreach_member (key, value, members) {
            share_what_is_alike(state, value);
            /* A move to a later shard was cut short before the old copy was removed. */
            Shard *stale = shard_with(state, section, key);
            if (stale)
                shard_put(stale, section, key, NULL);
            set_member(state->sections, section, key, value);
        }
    }
    vec_push(&state->shards, {json_incref(sections),
                              text_copy(json_text_at(config_map, "metadata", "resourceVersion")),
                              strlen(text), false});
    return true;
}

State *state_load(K8sClient *client, const char *ns, const char *policy, Deadline deadline,
                  Error *error) {
    AUTO(State) *state = NEW(State);
    *state = (State){.ns = text_copy(ns),
                     .policy = text_copy(policy),
                     .stem = stem_of(policy),
                     .sections = json_object(),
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
        json_decref(shard->sections);
        free(shard->resource_version);
    }
    vec_clear(&state->shards);
    json_decref(state->sections);
    json_decref(state->alike);
    free(state->ns);
    free(state->policy);
    free(state->stem);
    free(state);
}

const json_t *state_sections(const State *state) {
    return state->sections;
}

const json_t *state_section(const State *state, const char *section) {
    return json_at(state->sections, section);
}

const json_t *state_get(const State *state, const char *section, const char *key) {
    return json_at(state->sections, section, key);
}

void state_put(State *state, const char *section, const char *key, json_t *value) {
    AUTO_JSON *owned = value;
    const json_t *known = state_get(state, section, key);
    if (value ? json_equal(known, value) : !known)
        return;
    share_what_is_alike(state, value);
    Shard *home = shard_with(state, section, key);
    size_t index = home ? (size_t)(home - state->shards.items) : 0;
    size_t most_bytes = home ? SHARD_MOST_BYTES : SHARD_NEW_BYTES;
    if (home)
        shard_put(home, section, key, NULL);
    size_t bytes = entry_bytes(key, value);
    for (; value && index < state->shards.count; index++, most_bytes = SHARD_NEW_BYTES)
        if (state->shards.items[index].bytes + bytes <= most_bytes)
            break;
    if (value && index == state->shards.count)
        vec_push(&state->shards, {.sections = json_object()});
    if (value)
        shard_put(&state->shards.items[index], section, key, owned);
    set_member(state->sections, section, key, owned);
}

static void describe_shard(const State *state, const Shard *shard, json_t *metadata) {
    AUTO_FREE char *owner = owner_label_value(state);
    json_object_set_new(metadata, "annotations",
                        json_pack("{s:o}", POLICY_ANNOTATION, json_text(state->policy)));
    json_object_set_new(json_at(metadata, "labels"), OWNER_LABEL, json_string(owner));
    json_foreach_member (section, members, shard->sections) {
        AUTO_FREE char *label = section_label(section);
        json_object_set_new(json_at(metadata, "labels"), label, json_string("true"));
    }
}

static bool save_shard(State *state, size_t index, K8sClient *client, Deadline deadline,
                       Error *error) {
    Shard *shard = &state->shards.items[index];
    AUTO_FREE char *name = shard_name(state, index);
    AUTO_JSON *content =
        json_pack("{s:i,s:O}", "version", STATE_VERSION, "sections", shard->sections);
    AUTO_FREE char *text = json_print(content);
    /* It has none of the labels by which a GitOps tool would take it for its own, and prune it. */
    AUTO_JSON *config_map =
        json_pack("{s:s,s:s,s:{s:s,s:s*,s:{s:s}},s:{s:s}}", "apiVersion", "v1", "kind", "ConfigMap",
                  "metadata", "name", name, "resourceVersion", shard->resource_version, "labels",
                  "kafkaretention.io/state", "true", "data", DATA_KEY, text);
    describe_shard(state, shard, json_at(config_map, "metadata"));
    K8sRef ref = K8S_REF(&K8S_CONFIG_MAPS, state->ns, name);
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
