#include "controller/state/originals.h"

#include "controller/model/snapshot/topic_config_json.h"

#define SECTION_PREFIX "originals/"
#define POLICY_SECTION "policy"
/* In an entry: the keys whose originals are lost. */
#define LOST "lost"

static char *section_of(const char *cluster_id) {
    return text_format(SECTION_PREFIX "%s", cluster_id ?: "");
}

static const json_t *entry_of(const json_t *holding, const Topic *topic) {
    const json_t *entry = json_at(holding, topic->name);
    return text_equal(json_text_at(entry, "id"), topic->id) ? entry : nullptr;
}

const json_t *originals_own(const State *state, const char *cluster_id) {
    AUTO_FREE char *section = section_of(cluster_id);
    return state_section(state, section);
}

void originals_recall(const State *state, Facts *facts) {
    const json_t *holding = originals_own(state, facts->cluster_id);
    vec_foreach (topic, &facts->topics) {
        const json_t *entry = entry_of(holding, topic);
        originals_from_json(json_at(entry, "keys"), topic->originals);
        topic->sized_ms = json_integer_or(json_at(entry, "sizedMs"), UNKNOWN);
    }
    json_foreach_member (key, found, facts->defaults)
        if (originals_default_held(holding, key))
            json_object_set_new(
                found, "original",
                json_deep_copy(json_at(holding, ORIGINALS_OF_DEFAULTS, key, "original")));
}

bool originals_have_topic(const State *state, const char *cluster_id, const Topic *topic) {
    return entry_of(originals_own(state, cluster_id), topic) != nullptr;
}

bool originals_have_defaults(const State *state, const char *cluster_id) {
    return json_at(originals_own(state, cluster_id), ORIGINALS_OF_DEFAULTS) != nullptr;
}

Strings originals_clusters(const State *state) {
    Strings clusters = {0};
    SCOPED(strings_clear) Strings sections = state_section_names(state);
    vec_foreach (section, &sections)
        if (text_starts_with(*section, SECTION_PREFIX))
            strings_add(&clusters, *section + strlen(SECTION_PREFIX));
    return clusters;
}

void originals_note_policy(State *state, const Policy *policy) {
    SCOPED(strings_clear) Strings clusters = originals_clusters(state);
    const json_t *spec = json_at(policy->object, "spec");
    state_put(state, POLICY_SECTION, "spec",
              clusters.count
                  ? json_pack("{s:O,s:O*,s:O*}", "kafka", json_at(spec, "kafka"), "consumers",
                              json_at(spec, "consumers"), "strimzi", json_at(spec, "strimzi"))
                  : nullptr);
}

bool originals_list_policies(K8sClient *client, const char *ns, Deadline deadline, Strings *names,
                             Error *error) {
    return state_list_policies(client, ns, POLICY_SECTION, deadline, names, error);
}

const json_t *originals_policy_spec(const State *state) {
    return state_get(state, POLICY_SECTION, "spec");
}

json_t *originals_of_others(const State *state, K8sClient *client, const Strings *namespaces,
                            const char *cluster_id, Deadline deadline, Error *error) {
    AUTO_FREE char *section = section_of(cluster_id);
    return state_section_of_others(state, section, client, namespaces, deadline, error);
}

bool originals_held(const json_t *holding, const Topic *topic, Key key) {
    return json_at(entry_of(holding, topic), "keys", key_name(key)) != nullptr;
}

bool originals_default_held(const json_t *holding, const char *key) {
    return json_at(holding, ORIGINALS_OF_DEFAULTS, key, "original") != nullptr;
}

static bool has_member(const json_t *array, const json_t *value) {
    json_foreach (item, array)
        if (json_equal(item, value))
            return true;
    return false;
}

void originals_borrow(const json_t *other_originals, Topic *topic) {
    json_foreach_member (holder, holding, other_originals) {
        const json_t *entry = entry_of(holding, topic);
        Original theirs[WRITTEN_KEY_COUNT];
        originals_from_json(json_at(entry, "keys"), theirs);
        for (int key = 0; key < WRITTEN_KEY_COUNT; key++) {
            if (topic->originals[key].saved || !theirs[key].saved ||
                !topic->settings[key].overridden)
                continue;
            AUTO_JSON *now = json_integer(topic->settings[key].value);
            if (!key_is_time(key) || has_member(json_at(entry, "wrote", key_name(key)), now))
                topic->originals[key] = (Original){true, theirs[key].setting, .lent = true};
        }
    }
}

void originals_borrow_default(const json_t *other_originals, const char *key, json_t *found) {
    json_foreach_member (holder, holding, other_originals) {
        const json_t *theirs = json_at(holding, ORIGINALS_OF_DEFAULTS, key);
        if (!json_at(found, "original") &&
            has_member(json_at(theirs, "wrote"), json_at(found, "cluster")))
            json_object_set_new(found, "original", json_deep_copy(json_at(theirs, "original")));
    }
}

/* What a key may be after this pass, as the write may fail. By it a later policy tells our value
 * from one that a person set after us. Size limits move too often to be noted. */
static json_t *note_written(const json_t *entry, const TopicPlan *plan, Key key) {
    json_t *noted = json_at(entry, "wrote", key_name(key));
    if (noted && !plan->changes[key].kind)
        return json_incref(noted);
    return json_pack("[I,I]", (json_int_t)plan->topic->settings[key].value,
                     (json_int_t)topic_plan_value(plan, key));
}

const json_t *originals_lost(const State *state, const char *cluster_id, const Topic *topic) {
    const json_t *holding = originals_own(state, cluster_id);
    return json_at(topic ? entry_of(holding, topic) : json_at(holding, ORIGINALS_OF_DEFAULTS),
                   LOST);
}

static bool may_have_written(const Policy *policy, const Topic *topic, Key key) {
    const Rule *rule = policy ? policy_rule_for(policy, topic->name) : nullptr;
    if (topic->internal || topic->originals[key].saved || topic_key_owner(topic, key) ||
        (!topic->error && !topic->settings[key].overridden))
        return false;
    if (!rule)
        return !policy;
    return key_is_time(key) ? rule->retention != RETENTION_UNMANAGED
                            : policy->storage.managed || rule->retention == RETENTION_FOREVER;
}

void originals_note_lost(State *state, const Policy *policy, const Facts *facts) {
    AUTO_FREE char *section = section_of(facts->cluster_id);
    vec_foreach (topic, &facts->topics) {
        AUTO_JSON *keys = json_object();
        for (int key = 0; key < WRITTEN_KEY_COUNT; key++)
            json_put_flag(keys, key_name(key), may_have_written(policy, topic, key));
        /* An entry is stored whole, so one that is there lacks nothing. */
        if (json_object_size(keys) && !originals_have_topic(state, facts->cluster_id, topic))
            state_put(state, section, topic->name,
                      json_pack("{s:s*,s:O}", "id", topic->id, LOST, keys));
    }
    AUTO_JSON *keys = json_object();
    json_foreach_member (key, value, policy ? policy->broker_defaults : nullptr) {
        const json_t *found = json_at(facts->defaults, key);
        json_put_flag(keys, key,
                      !found || (json_at(found, "cluster") && !json_at(found, "original") &&
                                 !json_at(found, "setBy")));
    }
    if (json_object_size(keys) && !originals_have_defaults(state, facts->cluster_id))
        state_put(state, section, ORIGINALS_OF_DEFAULTS, json_pack("{s:O}", LOST, keys));
}

void originals_forget_lost(State *state, const char *cluster_id, const char *topic) {
    AUTO_FREE char *section = section_of(cluster_id);
    SCOPED(strings_clear) Strings names = state_keys(state, section);
    vec_foreach (name, &names) {
        AUTO_JSON *entry = json_deep_copy(state_get(state, section, *name));
        if (!json_at(entry, LOST) || (topic && !text_equal(topic, *name)))
            continue;
        json_object_del(entry, LOST);
        bool has_more = text_equal(*name, ORIGINALS_OF_DEFAULTS)
                            ? json_object_size(entry)
                            : json_object_size(json_at(entry, "keys"));
        state_put(state, section, *name, has_more ? TAKE(entry) : nullptr);
    }
}

OriginalsStanding originals_standing(const State *state) {
    SCOPED(strings_clear) Strings clusters = originals_clusters(state);
    vec_foreach (cluster_id, &clusters)
        json_foreach_member (name, entry, originals_own(state, *cluster_id))
            if (json_at(entry, LOST))
                return ORIGINALS_LOST;
    return clusters.count ? ORIGINALS_KEPT : ORIGINALS_NONE;
}

static void update_topic(State *state, const char *section, const TopicPlan *plan, int64_t now_ms) {
    const Topic *topic = plan->topic;
    const json_t *entry = entry_of(state_section(state, section), topic);
    Original originals[WRITTEN_KEY_COUNT];
    bool released = topic->block.code == REASON_RELEASED;
    bool keys_changed = false;
    bool writes_time = false;
    json_t *lost = json_at(entry, LOST);
    bool any = lost != nullptr;
    for (int key = 0; key < WRITTEN_KEY_COUNT; key++) {
        bool written = plan->changes[key].kind != CHANGE_NONE;
        bool stored = json_at(entry, "keys", key_name(key)) != nullptr;
        originals[key] = topic->originals[key];
        if (written && !originals[key].saved)
            originals[key] = (Original){true, topic->settings[key], .lent = false};
        else if (!written && (plan->restored[key] || originals[key].lent || (released && !stored)))
            originals[key].saved = false;
        originals[key].saved &= !json_at(lost, key_name(key));
        keys_changed |= originals[key].saved != stored;
        writes_time |= written && key_is_time(key);
        any |= originals[key].saved;
    }
    if (!keys_changed && !writes_time)
        return;
    json_t *keys =
        keys_changed ? originals_to_json(originals) : json_incref(json_at(entry, "keys"));
    AUTO_JSON *fresh = json_pack("{s:s*,s:o*,s:O*}", "id", topic->id, "keys", keys, LOST, lost);
    if (originals[KEY_SEGMENT_BYTES].saved)
        json_put_known(fresh, "sizedMs",
                       topic->originals[KEY_SEGMENT_BYTES].saved ? topic->sized_ms : now_ms);
    for (int key = 0; key < WRITTEN_KEY_COUNT; key++)
        if (originals[key].saved && key_is_time(key))
            json_object_set_new(json_ensure_object(fresh, "wrote"), key_name(key),
                                note_written(entry, plan, key));
    state_put(state, section, topic->name, any ? TAKE(fresh) : nullptr);
}

static void update_defaults(State *state, const char *section, const Plan *plan) {
    AUTO_JSON *entry =
        json_deep_copy(state_get(state, section, ORIGINALS_OF_DEFAULTS)) ?: json_object();
    json_foreach_member (key, found, plan->facts->defaults)
        if (!json_at(found, "original"))
            json_object_del(entry, key);
    vec_foreach (item, &plan->defaults) {
        const json_t *found = json_at(plan->facts->defaults, item->key);
        json_t *now = json_at(found, "cluster") ?: json_null();
        json_t *original = json_at(found, "original");
        if (item->restored || json_at(entry, LOST, item->key))
            json_object_del(entry, item->key);
        else if (item->kind || (original && !json_at(entry, item->key)))
            json_object_set_new(entry, item->key,
                                json_pack("{s:O,s:[O,s*]}", "original", original ?: now, "wrote",
                                          now, item->kind == CHANGE_SET ? item->value : nullptr));
    }
    state_put(state, section, ORIGINALS_OF_DEFAULTS,
              json_object_size(entry) ? TAKE(entry) : nullptr);
}

/* Metadata silently omits a topic that we may not describe, but its bytes would still show. */
static bool sees_every_topic(const Facts *facts) {
    vec_foreach (volume, &facts->volumes)
        if (volume->hidden_bytes || volume->offline)
            return false;
    return !facts->sizes_error && !facts->groups_error && !facts->topics_error &&
           facts->topics.count;
}

void originals_update(State *state, const Plan *plan) {
    AUTO_FREE char *section = section_of(plan->facts->cluster_id);
    vec_foreach (topic, &plan->topics)
        if (!topic->dry_run)
            update_topic(state, section, topic, plan->facts->now_ms);
    if (!plan->policy->dry_run)
        update_defaults(state, section, plan);
    if (plan->policy->dry_run || !sees_every_topic(plan->facts))
        return;
    /* A broker that has just started may not know a topic yet, so one absence is not enough. */
    AUTO_JSON *updates = json_object();
    int64_t now_ms = plan->facts->now_ms;
    json_foreach_member (name, entry, state_section(state, section)) {
        bool present = facts_topic(plan->facts, name) || text_equal(name, ORIGINALS_OF_DEFAULTS);
        int64_t gone_ms = json_integer_or(json_at(entry, "goneMs"), UNKNOWN);
        if (present == (gone_ms != UNKNOWN)) {
            json_t *copy = json_copy(entry);
            json_object_del(copy, "goneMs");
            json_put_known(copy, "goneMs", present ? UNKNOWN : now_ms);
            json_object_set_new(updates, name, copy);
        } else if (!present && gone_ms < now_ms - 7 * DAY_MS) {
            json_object_set_new(updates, name, json_null());
        }
    }
    json_foreach_member (name, entry, updates)
        state_put(state, section, name, json_is_null(entry) ? nullptr : json_incref(entry));
}
