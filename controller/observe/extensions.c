#include "controller/observe/extensions.h"

#include "common/base64.h"
#include "common/number.h"
#include "controller/plan/offsets.h"
#include "controller/plan/offsets_json.h"

#define SUPPORT_SECTION "extensionSupport"
/* Keeps each value of the state well under its limit. */
#define PARTITIONS_PER_VALUE 500
#define MOST_LOOKS 1000

static int compare_name_to_group(const void *name, const void *group) {
    return strcmp(name, ((const Group *)group)->name);
}

Group *observed_group(const Snapshot *snapshot, const char *name) {
    if (!snapshot || !snapshot->groups.count)
        return NULL;
    return bsearch(name, snapshot->groups.items, snapshot->groups.count, sizeof(Group),
                   compare_name_to_group);
}

static int compare_positions(const void *left, const void *right) {
    const Position *a = left, *b = right;
    return a->topic != b->topic ? (a->topic > b->topic) - (a->topic < b->topic)
                                : (a->partition > b->partition) - (a->partition < b->partition);
}

static PositionWatch *find_watch(const Snapshot *snapshot, const Group *group, const Topic *topic,
                                 int32_t partition, int64_t *offset) {
    if (!group || !topic || !group->positions.count || !group->watch.positions)
        return NULL;
    Position key = {.topic = (size_t)(topic - snapshot->topics.items), .partition = partition};
    const Position *found = bsearch(&key, group->positions.items, group->positions.count,
                                    sizeof(key), compare_positions);
    if (!found)
        return NULL;
    *offset = found->offset;
    return &group->watch.positions[found - group->positions.items];
}

static void carry_group(const Snapshot *last, const Snapshot *snapshot, Group *group) {
    const Group *known = observed_group(last, group->name);
    if (known && group->members == 0) {
        group->watch.stopped_ms = known->members > 0 ? last->now_ms : known->watch.stopped_ms;
        group->watch.error = text_copy(known->watch.error);
        group->watch.retry_ms = known->watch.retry_ms;
    }
    const Topic *old_topic = NULL;
    for (size_t i = 0; i < group->positions.count; i++) {
        const Position *position = &group->positions.items[i];
        const Topic *topic = &snapshot->topics.items[position->topic];
        if (last && (i == 0 || position[-1].topic != position->topic))
            old_topic = snapshot_topic(last, topic->name);
        int64_t offset = 0;
        PositionWatch *watch = &group->watch.positions[i];
        const PositionWatch *old = find_watch(last, known, old_topic, position->partition, &offset);
        /* An epoch that comes back after an extension shows a new commit of the same offset. */
        bool same = old && offset == position->offset && text_equal(old_topic->id, topic->id) &&
                    (old->has_epoch || !watch->has_epoch);
        watch->looks = same ? (int32_t)min64(old->looks + 1, MOST_LOOKS) : 1;
        watch->steady_ms = same ? old->steady_ms : snapshot->now_ms;
        /* One that lost its epoch was extended by someone else, and the broker's clock is off. */
        if (old && (!same || watch->has_epoch == old->has_epoch))
            watch->committed_ms = same ? old->committed_ms : last->now_ms;
    }
}

void extensions_carry(const Snapshot *last, Snapshot *snapshot) {
    vec_foreach (group, &snapshot->groups)
        carry_group(last, snapshot, group);
}

void extensions_clear(Extensions *extensions) {
    vec_clear(&extensions->all);
    strings_clear(&extensions->texts);
}

static const char *keep(Extensions *extensions, const char *text) {
    return *vec_push(&extensions->texts, text_copy(text ?: ""));
}

static int compare_groups(const void *left, const void *right) {
    const Extension *a = left, *b = right;
    return strcmp(a->group, b->group) ?: strcmp(a->topic, b->topic) ?: a->partition - b->partition;
}

void extensions_read(const json_t *section, const char *cluster_id, Extensions *extensions) {
    json_foreach_member (key, value, section) {
        SCOPED(buffer_clear) Buffer name = {0};
        if (!text_equal(json_text_at(value, "clusterId"), cluster_id ?: "") ||
            !base64_decode(json_text_at(value, "groupBase64") ?: "", &name))
            continue;
        Extension extension = {.group = keep(extensions, name.data),
                               .topic = keep(extensions, json_text_at(value, "topic")),
                               .topic_id = keep(extensions, json_text_at(value, "topicId"))};
        json_foreach (entry, json_at(value, "positions")) {
            int64_t partition = json_integer_or(json_array_get(entry, 0), -1);
            extension.partition = (int32_t)partition;
            extension.offset = json_integer_or(json_array_get(entry, 1), -1);
            extension.kept = kept_from_json(json_array_get(entry, 2));
            if (partition >= 0 && partition <= INT32_MAX)
                vec_push(&extensions->all, extension);
        }
    }
    vec_sort(&extensions->all, compare_groups);
}

void extensions_write(State *state, const char *cluster_id, const Extensions *extensions) {
    AUTO_JSON *section = json_object();
    vec_foreach (item, &extensions->all) {
        AUTO_FREE char *group = base64_encode(item->group, strlen(item->group));
        AUTO_FREE char *key =
            text_format("%s/%d/%s", item->topic, item->partition / PARTITIONS_PER_VALUE, group);
        if (!json_at(section, key))
            json_object_set_new(section, key,
                                json_pack("{s:o,s:o,s:s,s:o,s:o,s:[]}", "clusterId",
                                          json_text(cluster_id ?: ""), "group",
                                          json_text(item->group), "groupBase64", group, "topic",
                                          json_text(item->topic), "topicId",
                                          json_text(item->topic_id), "positions"));
        json_array_append_new(json_at(section, key, "positions"),
                              json_pack("[i,I,o]", item->partition, (json_int_t)item->offset,
                                        kept_to_json(&item->kept)));
    }
    SCOPED(strings_clear) Strings dropped = {0};
    json_foreach_member (key, value, state_section(state, EXTENSIONS_SECTION))
        if (!json_at(section, key))
            strings_add(&dropped, key);
    vec_foreach (key, &dropped)
        state_put(state, EXTENSIONS_SECTION, *key, NULL);
    json_foreach_member (key, value, section)
        state_put(state, EXTENSIONS_SECTION, key, json_incref(value));
}

PositionWatch *extension_find(const Snapshot *snapshot, const Extension *extension,
                              int64_t *offset) {
    return find_watch(snapshot, observed_group(snapshot, extension->group),
                      snapshot_topic(snapshot, extension->topic), extension->partition, offset);
}

void extensions_recall(const State *state, Snapshot *snapshot) {
    offset_facts_from_json(state_get(state, SUPPORT_SECTION, snapshot->cluster_id ?: ""),
                           &snapshot->offsets);
    SCOPED(extensions_clear) Extensions extensions = {0};
    extensions_read(state_section(state, EXTENSIONS_SECTION), snapshot->cluster_id, &extensions);
    vec_foreach (item, &extensions.all) {
        int64_t offset = 0;
        PositionWatch *watch = extension_find(snapshot, item, &offset);
        /* Members end the idle spell, and any commit undoes an extension. Ours has no epoch. */
        if (watch && offset == item->offset && !(item->kept.extended && watch->has_epoch) &&
            observed_group(snapshot, item->group)->members == 0 &&
            text_equal(snapshot_topic(snapshot, item->topic)->id ?: "", item->topic_id) &&
            !offsets_record_is_stale(snapshot, &item->kept))
            watch->kept = item->kept;
    }
}

void extensions_note_support(State *state, const Snapshot *snapshot) {
    OffsetFacts lasting = snapshot->offsets;
    lasting.longest_retention_ms = 0;
    if (lasting.support || lasting.tested_ms)
        state_put(state, SUPPORT_SECTION, snapshot->cluster_id ?: "",
                  offset_facts_to_json(&lasting));
}
