#include "controller/state/extensions.h"

#include "common/base64.h"
#include "common/map.h"

#define EXTENSIONS_SECTION "extensions"
#define SUPPORT_SECTION "extensionSupport"
/* Keeps each value of the state well under its limit. */
constexpr int PARTITIONS_PER_VALUE = 500;

static void read_value(const json_t *value, Extensions *extensions) {
    SCOPED(buffer_clear) Buffer name = {0};
    if (!base64_decode(json_text_at(value, "groupBase64") ?: "", &name))
        return;
    json_foreach (entry, json_at(value, "positions")) {
        int64_t partition = json_integer_or(json_array_get(entry, 0), -1);
        if (partition >= 0 && partition <= INT32_MAX)
            extensions_add(extensions,
                           (Extension){json_text_at(value, "clusterId"), name.data,
                                       json_text_at(value, "topic"), json_text_at(value, "topicId"),
                                       (int32_t)partition,
                                       json_integer_or(json_array_get(entry, 1), -1),
                                       kept_from_json(json_array_get(entry, 2))});
    }
}

bool extensions_of_others(const State *state, K8sClient *client, const Strings *namespaces,
                          const char *cluster_id, Deadline deadline, Extensions *extensions,
                          Error *error) {
    AUTO_JSON *sections =
        state_section_of_others(state, EXTENSIONS_SECTION, client, namespaces, deadline, error);
    json_foreach_member (policy, section, sections)
        json_foreach_member (key, value, section)
            if (text_equal(json_text_at(value, "clusterId"), cluster_id ?: ""))
                read_value(value, extensions);
    extensions_sort(extensions);
    return sections != nullptr;
}

static void *decode_section(const State *state) {
    Extensions *extensions = NEW(Extensions);
    SCOPED(strings_clear) Strings keys = state_keys(state, EXTENSIONS_SECTION);
    vec_foreach (key, &keys) {
        AUTO_JSON *value = state_read(state, EXTENSIONS_SECTION, *key);
        read_value(value, extensions);
    }
    extensions_sort(extensions);
    return extensions;
}

static void destroy_section(void *extensions) {
    extensions_clear(extensions);
    free(extensions);
}

static const Extensions *extensions_stored(const State *state) {
    static const StateDecoder decoder = {decode_section, destroy_section};
    return state_decoded(state, EXTENSIONS_SECTION, &decoder);
}

static bool shares_value(const Extension *a, const Extension *b) {
    return text_equal(a->group, b->group) && text_equal(a->topic, b->topic) &&
           a->partition / PARTITIONS_PER_VALUE == b->partition / PARTITIONS_PER_VALUE;
}

static bool is_same(const Extension *a, const Extension *b) {
    return a->partition == b->partition && a->offset == b->offset &&
           a->kept.life_ms == b->kept.life_ms && a->kept.until_ms == b->kept.until_ms &&
           a->kept.due_ms == b->kept.due_ms && a->kept.extended == b->kept.extended &&
           a->kept.in_ledger == b->kept.in_ledger && a->kept.stray_ms == b->kept.stray_ms &&
           a->kept.lapse_ms == b->kept.lapse_ms && a->kept.remembered == b->kept.remembered &&
           shares_value(a, b) && text_equal(a->topic_id, b->topic_id) &&
           text_equal(a->cluster_id, b->cluster_id);
}

static bool is_stored(const State *state, const Extensions *extensions) {
    const Extensions *stored = extensions_stored(state);
    bool same = stored->all.count == extensions->all.count;
    for (size_t i = 0; same && i < stored->all.count; i++)
        same = is_same(&stored->all.items[i], &extensions->all.items[i]);
    return same;
}

/* Stores the records that go into one value with `first`, notes its key, and returns the next. */
static const Extension *write_value(State *state, const Extension *first, const Extension *end,
                                    Map *written) {
    json_t *positions = json_array();
    const Extension *item = first;
    for (; item < end && shares_value(item, first); item++)
        json_array_append_new(positions,
                              json_pack("[i,I,o]", item->partition, (json_int_t)item->offset,
                                        kept_to_json(&item->kept)));
    AUTO_FREE char *group = base64_encode(first->group, strlen(first->group));
    AUTO_FREE char *key =
        text_format("%s/%d/%s", first->topic, first->partition / PARTITIONS_PER_VALUE, group);
    state_put(state, EXTENSIONS_SECTION, key,
              json_pack("{s:o,s:o,s:s,s:o,s:o,s:o}", "clusterId", json_text(first->cluster_id),
                        "group", json_text(first->group), "groupBase64", group, "topic",
                        json_text(first->topic), "topicId", json_text(first->topic_id), "positions",
                        positions));
    map_put(written, key, written);
    return item;
}

static void extensions_write(State *state, Extensions *extensions) {
    if (is_stored(state, extensions))
        return;
    extensions_sort(extensions);
    SCOPED(map_clear) Map written = {0};
    const Extension *all = extensions->all.items;
    for (size_t i = 0; i < extensions->all.count;)
        i = (size_t)(write_value(state, &all[i], all + extensions->all.count, &written) - all);
    SCOPED(strings_clear) Strings keys = state_keys(state, EXTENSIONS_SECTION);
    vec_foreach (key, &keys)
        if (!map_get(&written, *key))
            state_put(state, EXTENSIONS_SECTION, *key, nullptr);
}

void extensions_recall(const State *state, Facts *facts) {
    AUTO_ERROR(damage); /* what cannot be read is tested again */
    fields_clear(EXTENSION_SUPPORT_FIELDS, &facts->support);
    fields_read(EXTENSION_SUPPORT_FIELDS,
                state_get(state, SUPPORT_SECTION, facts->cluster_id ?: ""), &facts->support,
                &damage);
    facts->extensions = extensions_stored(state);
}

void extensions_update(State *state, const History *history) {
    const Facts *facts = history->facts;
    const char *cluster_id = facts->cluster_id ?: "";
    SCOPED(extensions_clear) Extensions next = {};
    vec_foreach (item, &history->absent.all)
        vec_push(&next.all, *item);
    vec_foreach (group, &history->groups) {
        for (size_t i = 0; i < group->group->positions.count; i++) {
            const Position *position = &group->group->positions.items[i];
            const Topic *topic = &facts->topics.items[position->topic];
            if (kept_is_recorded(&group->positions[i].kept))
                vec_push(&next.all,
                         {cluster_id, group->group->name, topic->name, topic->id ?: "",
                          position->partition, position->offset, group->positions[i].kept});
        }
    }
    extensions_write(state, &next);
    if (history->support.verdict || history->support.tested_ms)
        state_put(state, SUPPORT_SECTION, cluster_id,
                  fields_write(EXTENSION_SUPPORT_FIELDS, &history->support, json_object()));
}
