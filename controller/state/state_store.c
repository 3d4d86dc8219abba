/* The state in ConfigMaps. */
#include "common/number.h"
#include "controller/state/state.h"
#include "controller/state/state_shards.h"
#include "k8s/objects.h"

constexpr int MOST_SHARDS = 256;
/* An object's name has 253 bytes at most. */
constexpr int LONGEST_STEM = 200;
#define DATA_KEY "state.json"
#define STATE_LABEL "kafkaretention.io/state"
#define SECTION_LABEL_PREFIX "kafkaretention.io/section-"
#define OWNER_LABEL "kafkaretention.io/state-of"
#define POLICY_ANNOTATION "kafkaretention.io/policy"
/* On the first ConfigMap: how many there are, so that a missing one is noticed. */
#define COUNT_ANNOTATION "kafkaretention.io/state-count"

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
    return with_hash(SECTION_LABEL_PREFIX, LONGEST_STEM, section);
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

/* Null, with no error, if someone has emptied it. */
static json_t *parse_sections(const json_t *config_map, Error *error) {
    const char *text = json_text_at(config_map, "data", DATA_KEY) ?: "";
    AUTO_JSON *content = *text ? json_parse(text, strlen(text), error) : nullptr;
    if (!content)
        return nullptr;
    int64_t version = json_integer_or(json_at(content, "version"), 0);
    json_t *sections = json_at(content, "sections");
    if (version > STATE_VERSION) {
        error_store(error, ERROR_UNSUPPORTED, "it was written by a newer kafka-retention");
        return nullptr;
    }
    if (version < 1 || !json_is_object(sections)) {
        error_store(error, ERROR_INVALID, "it has no version or no sections");
        return nullptr;
    }
    /* When we remove a section, its label goes too. */
    json_foreach_member (label, value, json_at(config_map, "metadata", "labels"))
        if (!json_object_size(sections) && text_starts_with(label, SECTION_LABEL_PREFIX))
            return nullptr;
    return json_incref(sections);
}

/* `config_map` is null if it is gone, and `remembered` if this process has never seen it. */
static bool add_shard(State *state, const json_t *config_map, const Shard *remembered,
                      Error *error) {
    const char *resource_version = json_text_at(config_map, "metadata", "resourceVersion");
    AUTO_ERROR(damage);
    AUTO_JSON *sections = parse_sections(config_map, &damage);
    if (damage.kind == ERROR_UNSUPPORTED)
        return error_set(error, ERROR_INVALID, "%s", damage.message);
    if (damage.kind && !remembered)
        return error_set(error, ERROR_INVALID, "%s; restore it from a backup, or delete it",
                         damage.message);
    if (sections || !remembered) {
        state_add_shard(state, sections, resource_version)->lost = !sections;
        return true;
    }
    AUTO_FREE char *text = shard_text(remembered);
    AUTO_JSON *content = json_parse(text, strlen(text), nullptr);
    state_add_shard(state, json_at(content, "sections"), resource_version)->changed = true;
    return true;
}

/* For when the first ConfigMap, which has the count, is not there. */
static bool count_by_names(const State *state, K8sClient *client, Deadline deadline, int64_t *count,
                           Error *error) {
    AUTO_FREE char *owner = owner_label_value(state);
    AUTO_FREE char *selector = text_format("%s=%s", OWNER_LABEL, owner);
    AUTO_JSON *list = k8s_list(client, K8S_REF(&K8S_CONFIG_MAPS, state->ns, nullptr),
                               (K8sFilter){.labels = selector}, deadline, error);
    json_foreach (config_map, json_at(list, "items")) {
        const char *dash = strrchr(json_text_at(config_map, "metadata", "name") ?: "", '-');
        int64_t index = 0;
        if (dash && number_parse(dash + 1, &index) && index < MOST_SHARDS)
            *count = max64(*count, index + 1);
    }
    return list != nullptr;
}

/* `last` is what was known before, or null. */
static bool load_shards(State *state, const State *last, K8sClient *client, Deadline deadline,
                        Error *error) {
    size_t known = last ? last->stored_count : 0;
    int64_t count = (int64_t)known;
    int64_t stated = 1;
    for (size_t index = 0; index < MOST_SHARDS; index++) {
        AUTO_FREE char *name = shard_name(state, index);
        AUTO_ERROR(failure);
        AUTO_JSON *config_map =
            k8s_get(client, K8S_REF(&K8S_CONFIG_MAPS, state->ns, name), deadline, &failure);
        bool absent = failure.kind == ERROR_NOT_FOUND;
        if (absent && !index && !count_by_names(state, client, deadline, &count, error))
            return error_prefix(error, "looking for the state's ConfigMaps");
        if (!index)
            stated = json_integer_or(
                json_at(config_map, "metadata", "annotations", COUNT_ANNOTATION), absent ? 0 : 1);
        if (absent && (int64_t)index >= max64(count, stated))
            break;
        const Shard *remembered = index < known ? &last->shards.items[index] : nullptr;
        if ((!config_map && !absent) ||
            !add_shard(state, config_map, remembered && !remembered->lost ? remembered : nullptr,
                       &failure))
            return error_set(error, failure.kind, "ConfigMap %s/%s: %s", state->ns, name,
                             failure.message);
    }
    if ((int64_t)state->shards.count > stated)
        state->shards.items[0].changed = true;
    return true;
}

static State *state_new(const char *ns, const char *policy) {
    State *state = NEW(State);
    *state = (State){.ns = text_copy(ns),
                     .policy = text_copy(policy),
                     .stem = stem_of(policy),
                     .views = NEW(Map),
                     .alike = json_object()};
    return state;
}

State *state_load(K8sClient *client, const char *ns, const char *policy, Deadline deadline,
                  Error *error) {
    AUTO(State) *state = state_new(ns, policy);
    return load_shards(state, nullptr, client, deadline, error) ? TAKE(state) : nullptr;
}

bool state_refresh(State *state, K8sClient *client, Deadline deadline, Error *error) {
    bool stale = state->save_failed || state_has_gaps(state);
    for (size_t index = 0; !stale && index < state->stored_count; index++) {
        AUTO_FREE char *name = shard_name(state, index);
        AUTO_ERROR(failure);
        AUTO_JSON *found =
            k8s_get(client, K8S_REF(&K8S_CONFIG_MAPS, state->ns, name, .metadata_only = true),
                    deadline, &failure);
        if (!found && failure.kind != ERROR_NOT_FOUND)
            return error_set(error, failure.kind, "ConfigMap %s/%s: %s", state->ns, name,
                             failure.message);
        stale = !found || !text_equal(json_text_at(found, "metadata", "resourceVersion"),
                                      state->shards.items[index].resource_version);
    }
    if (!stale)
        return true;
    AUTO(State) *other = state_new(state->ns, state->policy);
    if (!load_shards(other, state, client, deadline, error))
        return false;
    State outdated = *state;
    *state = *other;
    *other = outdated;
    return true;
}

static void describe_shard(const State *state, const Shard *shard, json_t *metadata) {
    AUTO_FREE char *owner = owner_label_value(state);
    json_object_set_new(metadata, "annotations",
                        json_pack("{s:o}", POLICY_ANNOTATION, json_text(state->policy)));
    if (shard == state->shards.items && state->stored_count > 1)
        json_object_set_new(json_at(metadata, "annotations"), COUNT_ANNOTATION,
                            json_textf("%zu", state->stored_count));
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
                  STATE_LABEL, "true", "data", DATA_KEY, text);
    describe_shard(state, shard, json_at(config_map, "metadata"));
    K8sRef ref = K8S_REF(&K8S_CONFIG_MAPS, state->ns, name, .metadata_only = true);
    AUTO_JSON *stored = shard->resource_version
                            ? k8s_update(client, ref, config_map, deadline, error)
                            : k8s_create(client, ref, config_map, deadline, error);
    if (!stored)
        return error_prefix(error, "ConfigMap %s/%s", state->ns, name);
    text_replace(&shard->resource_version,
                 text_copy(json_text_at(stored, "metadata", "resourceVersion")));
    shard->changed = shard->lost = false;
    if (index == state->stored_count) {
        state->stored_count++;
        state->shards.items[0].changed |= index > 0;
    }
    return true;
}

static bool save_shards(State *state, K8sClient *client, Deadline deadline, Error *error) {
    if (state->shards.count > MOST_SHARDS)
        return error_set(error, ERROR_INVALID, "the state needs more than %d ConfigMaps",
                         MOST_SHARDS);
    const Shard *shards = state->shards.items;
    /* New shards go first, with no gap between them. Values move only to later shards, so writing
     * the rest from the last stores each in its new place before it leaves the old. */
    for (size_t i = 0; i < state->shards.count; i++)
        if (!shards[i].lost && !shards[i].resource_version &&
            !save_shard(state, i, client, deadline, error))
            return false;
    for (size_t i = state->shards.count; i-- > 0;)
        if (!shards[i].lost && shards[i].changed && !save_shard(state, i, client, deadline, error))
            return false;
    /* A gap stays until what was noted about it is stored. */
    for (size_t i = 0; i < state->shards.count; i++)
        if (shards[i].lost && !save_shard(state, i, client, deadline, error))
            return false;
    return true;
}

bool state_save(State *state, K8sClient *client, Deadline deadline, Error *error) {
    json_object_clear(state->alike);
    state->save_failed = !save_shards(state, client, deadline, error);
    return !state->save_failed;
}

json_t *state_section_of_others(const State *state, const char *section, K8sClient *client,
                                const Strings *namespaces, Deadline deadline, Error *error) {
    AUTO_FREE char *label = section_label(section);
    AUTO_FREE char *owner = owner_label_value(state);
    AUTO_FREE char *selector = text_format("%s,%s!=%s", label, OWNER_LABEL, owner);
    AUTO_JSON *found = k8s_list_in(client, &K8S_CONFIG_MAPS, namespaces,
                                   (K8sFilter){.labels = selector}, deadline, error);
    json_t *others = found ? json_object() : nullptr;
    json_foreach (config_map, found) {
        /* One that is corrupt stalls its own policy, and must not stall everyone else's. */
        const char *text = json_text_at(config_map, "data", DATA_KEY) ?: "";
        AUTO_JSON *content = json_parse(text, strlen(text), nullptr);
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
    AUTO_FREE char *label = section ? section_label(section) : text_copy(STATE_LABEL);
    AUTO_JSON *list = k8s_list(client, K8S_REF(&K8S_CONFIG_MAPS, ns, nullptr),
                               (K8sFilter){.labels = label}, deadline, error);
    json_foreach (config_map, json_at(list, "items")) {
        const char *name = json_text_at(config_map, "metadata", "annotations", POLICY_ANNOTATION);
        if (name && !strings_contain(names, name))
            strings_add(names, name);
    }
    return list != nullptr;
}
