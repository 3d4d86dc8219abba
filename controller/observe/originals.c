#include "controller/observe/originals.h"

static char *section_of(const Snapshot *snapshot) {
    return text_format("originals/%s", snapshot->cluster_id ?: "");
}

void originals_recall(const State *state, Snapshot *snapshot) {
    AUTO_FREE char *section = section_of(snapshot);
    const json_t *entries = state_section(state, section);
    vec_foreach (topic, &snapshot->topics) {
        const json_t *entry = json_at(entries, topic->name);
        if (entry && text_equal(json_text_at(entry, "id"), topic->id))
            originals_from_json(json_at(entry, "keys"), topic->originals);
    }
}

static void update_topic(State *state, const char *section, const TopicPlan *plan) {
    const Topic *topic = plan->topic;
    Original originals[WRITTEN_KEY_COUNT];
    bool changed = false;
    bool any = false;
    for (int key = 0; key < WRITTEN_KEY_COUNT; key++) {
        originals[key] = topic->originals[key];
        if (plan->changes[key].kind && !originals[key].saved)
            originals[key] = (Original){true, topic->settings[key]};
        else if (!plan->changes[key].kind && plan->restored[key])
            originals[key].saved = false;
        changed |= originals[key].saved != topic->originals[key].saved;
        any |= originals[key].saved;
    }
    if (changed)
        state_put(
            state, section, topic->name,
            any ? json_pack("{s:s*,s:o}", "id", topic->id, "keys", originals_to_json(originals))
                : NULL);
}

/* Metadata silently omits a topic that we may not describe, but its bytes would still show. */
static bool sees_every_topic(const Snapshot *snapshot) {
    vec_foreach (volume, &snapshot->volumes)
        if (volume->hidden_bytes || volume->offline)
            return false;
    return !snapshot->sizes_error && !snapshot->groups_error && snapshot->topics.count;
}

void originals_update(State *state, const Plan *plan) {
    AUTO_FREE char *section = section_of(plan->snapshot);
    vec_foreach (topic, &plan->topics)
        if (!topic->dry_run)
            update_topic(state, section, topic);
    if (plan->policy->dry_run || !sees_every_topic(plan->snapshot))
        return;
    /* A broker that has just started may not know a topic yet, so one absence is not enough. */
    AUTO_JSON *updates = json_object();
    int64_t now_ms = plan->snapshot->now_ms;
    json_foreach_member (name, entry, state_section(state, section)) {
        bool present = snapshot_topic(plan->snapshot, name) != NULL;
        int64_t gone_ms = json_integer_or(json_at(entry, "goneMs"), UNKNOWN);
        if (present == (gone_ms != UNKNOWN)) {
            json_t *copy = json_copy(entry);
            json_object_del(copy, "goneMs");
            json_put_known(copy, "goneMs", present ? UNKNOWN : now_ms);
            json_object_set_new(updates, name, copy);
        } else if (!present && now_ms - gone_ms > 7 * DAY_MS) {
            json_object_set_new(updates, name, json_null());
        }
    }
    json_foreach_member (name, entry, updates)
        state_put(state, section, name, json_is_null(entry) ? NULL : json_incref(entry));
}
