#include "controller/observe/owners/other_originals.h"

#include "common/hash.h"
#include "controller/observe/owners/pauses.h"
#include "controller/state/originals.h"

/* For what changes with no trace in Kafka or in a policy, such as a ConfigMap that is deleted. */
constexpr int64_t FRESH_MS = 10 * MINUTE_MS;

void other_originals_clear(OtherOriginals *other_originals) {
    json_decref(other_originals->by_policy);
    *other_originals = (OtherOriginals){0};
}

static bool is_our_concern(const Policy *policy, const json_t *own, const char *topic) {
    return policy_rule_for(policy, topic) || json_at(own, topic);
}

static uint64_t hash_policy(uint64_t hash, const json_t *object) {
    const json_t *metadata = json_at(object, "metadata");
    hash = hash_text(hash, json_text_at(metadata, "uid") ?: "");
    hash = hash_number(hash, json_integer_or(json_at(metadata, "generation"), 0));
    hash = hash_text(hash, json_text_at(metadata, "annotations", PAUSE_ANNOTATION) ?: "");
    return hash_text(hash, json_text_at(metadata, "annotations", TOPIC_PAUSES_ANNOTATION) ?: "");
}

static uint64_t hash_topic(uint64_t hash, const Topic *topic) {
    hash = hash_text(hash_text(hash, topic->name), topic->id ?: "");
    hash = hash_number(hash_number(hash, topic->traits.compacted), topic->traits.tiered);
    for (int key = 0; key < WRITTEN_KEY_COUNT; key++)
        hash = hash_number(hash_number(hash, topic->settings[key].value),
                           topic->settings[key].overridden);
    return hash;
}

/* A policy saves an original before it writes, and we read Kafka before its state. So while our
 * topics' settings and the contest stay the same, no original is there that we have not seen. */
static uint64_t hash_situation(const Contest *contest, const State *state, const Facts *facts) {
    uint64_t alone = hash_policy(HASH_START, contest->object);
    uint64_t hash = alone;
    json_foreach (object, contest->policies)
        if (other_policies_include(contest, object, facts->cluster_id))
            hash = hash_policy(hash, object);
    if (hash == alone)
        return hash;
    const json_t *own = originals_own(state, facts->cluster_id);
    vec_foreach (topic, &facts->topics)
        if (is_our_concern(contest->policy, own, topic->name))
            hash = hash_topic(hash, topic);
    json_foreach_member (key, found, facts->defaults)
        hash = hash_text(hash_text(hash, key), json_text_at(found, "cluster") ?: "");
    return hash;
}

bool other_originals_refresh(OtherOriginals *other_originals, const Observer *observer,
                             const Contest *contest, const State *state, const Strings *namespaces,
                             const Facts *facts, Error *error) {
    uint64_t situation = hash_situation(contest, state, facts);
    if (other_originals->by_policy && situation == other_originals->situation &&
        !other_originals->handing_over && clock_steady_ms() - other_originals->read_ms < FRESH_MS)
        return true;
    json_t *fresh = originals_of_others(state, observer->k8s, namespaces, facts->cluster_id,
                                        observer->deadline, error);
    if (!fresh)
        return error_prefix(error, "looking for other policies' state");
    json_decref(other_originals->by_policy);
    *other_originals = (OtherOriginals){fresh, clock_steady_ms(), situation, false};
    return true;
}

static bool is_handing_over(const Facts *facts) {
    vec_foreach (topic, &facts->topics)
        for (int key = 0; key < WRITTEN_KEY_COUNT; key++)
            if (topic->originals[key].saved && !topic->originals[key].lent &&
                topic_key_owner(topic, key))
                return true;
    json_foreach_member (key, found, facts->defaults)
        if (json_at(found, "setBy") && json_at(found, "original"))
            return true;
    return false;
}

void other_originals_settle(OtherOriginals *other_originals, const Policy *policy,
                            const State *state, const Facts *facts) {
    other_originals->handing_over = is_handing_over(facts);
    const json_t *own = originals_own(state, facts->cluster_id);
    json_t *kept = json_object();
    json_foreach_member (holder, holding, other_originals->by_policy)
        json_foreach_member (name, entry, holding)
            if (text_equal(name, ORIGINALS_OF_DEFAULTS) || is_our_concern(policy, own, name))
                json_object_set(json_ensure_object(kept, holder), name, entry);
    json_decref(other_originals->by_policy);
    other_originals->by_policy = kept;
}
