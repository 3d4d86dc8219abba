/* The state in ConfigMaps. */
#include "controller/observe/state_shards.h"
#include "k8s/objects.h"

#define MOST_SHARDS 256
/* An object's name has 253 bytes at most. */
#define LONGEST_STEM 200
#define DATA_KEY "state.json"
#define OWNER_LABEL "kafkaretention.io/state-of"
#define POLICY_ANNOTATION "kafkaretention.io/policy"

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
    state_add_shard(state, sections, json_text_at(config_map, "metadata", "resourceVersion"));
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
