#include "controller/state/extensions.h"

#include "common/base64.h"
#include "common/map.h"
#include "common/number.h"
#include "controller/model/offsets_json.h"
#include "controller/plan/offsets/offsets.h"

#define SUPPORT_SECTION "extensionSupport"
/* Keeps each value of the state well under its limit. */
constexpr int PARTITIONS_PER_VALUE = 500;
constexpr int MOST_LOOKS = 1000;

static int compare_name_to_group(const void *name, const void *group) {
    return strcmp(name, ((const Group *)group)->name);
}

Group *observed_group(const Snapshot *snapshot, const char *name) {
    if (!snapshot || !snapshot->groups.count)
        return nullptr;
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
        return nullptr;
    Position key = {.topic = (size_t)(topic - snapshot->topics.items), .partition = partition};
    const Position *found = bsearch(&key, group->positions.items, group->positions.count,
                                    sizeof(key), compare_positions);
    if (!found)
        return nullptr;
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
    const Topic *old_topic = nullptr;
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

static int compare_extensions(const void *left, const void *right) {
    const Extension *a = left, *b = right;
    return strcmp(a->group, b->group) ?: strcmp(a->topic, b->topic) ?: a->partition - b->partition;
}

static void read_value(const json_t *value, Extensions *extensions) {
    SCOPED(buffer_clear) Buffer name = {0};
    if (!base64_decode(json_text_at(value, "groupBase64") ?: "", &name))
        return;
    Extension extension = {.cluster_id = keep(extensions, json_text_at(value, "clusterId")),
                           .group = keep(extensions, name.data),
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

void extensions_read(const json_t *section, const char *cluster_id, Extensions *extensions) {
    json_foreach_member (key, value, section)
        if (text_equal(json_text_at(value, "clusterId"), cluster_id ?: ""))
            read_value(value, extensions);
    vec_sort(&extensions->all, compare_extensions);
}

static void *decode_section(const State *state) {
    Extensions *extensions = NEW(Extensions);
    SCOPED(strings_clear) Strings keys = state_keys(state, EXTENSIONS_SECTION);
    vec_foreach (key, &keys) {
        AUTO_JSON *value = state_read(state, EXTENSIONS_SECTION, *key);
        read_value(value, extensions);
    }
    vec_sort(&extensions->all, compare_extensions);
    return extensions;
}

static void destroy_section(void *extensions) {
    extensions_clear(extensions);
    free(extensions);
}

const Extensions *extensions_stored(const State *state) {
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
           a->kept.in_ledger == b->kept.in_ledger && shares_value(a, b) &&
           text_equal(a->topic_id, b->topic_id) && text_equal(a->cluster_id, b->cluster_id);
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

void extensions_write(State *state, Extensions *extensions) {
    if (is_stored(state, extensions))
        return;
    vec_sort(&extensions->all, compare_extensions);
    SCOPED(map_clear) Map written = {0};
    const Extension *all = extensions->all.items;
    for (size_t i = 0; i < extensions->all.count;)
        i = (size_t)(write_value(state, &all[i], all + extensions->all.count, &written) - all);
    SCOPED(strings_clear) Strings keys = state_keys(state, EXTENSIONS_SECTION);
    vec_foreach (key, &keys)
        if (!map_get(&written, *key))
            state_put(state, EXTENSIONS_SECTION, *key, nullptr);
}

bool extension_locate(const Snapshot *snapshot, const Extension *item, ExtensionLookup *at) {
    /* The records of one value share their strings. */
    if (!at->item || at->item->topic != item->topic) {
        at->is_ours = text_equal(item->cluster_id, snapshot->cluster_id ?: "");
        at->group = observed_group(snapshot, item->group);
        at->topic = snapshot_topic(snapshot, item->topic);
    }
    at->item = item;
    at->watch = find_watch(snapshot, at->group, at->topic, item->partition, &at->offset);
    return at->is_ours;
}

static bool commits_on(const Snapshot *snapshot, const Group *group, const Topic *topic) {
    for (size_t i = 0; group && i < group->positions.count; i++)
        if (&snapshot->topics.items[group->positions.items[i].topic] == topic)
            return true;
    return false;
}

/* A position that a ledger is to put back still counts as a reader's. Where the group has others on
 * the topic, the whole partition counts as unread in any case. */
static void note_if_expired(Snapshot *snapshot, const ExtensionLookup *at) {
    const Extension *item = at->item;
    if (!at->is_ours || at->watch || !at->topic || !item->kept.in_ledger ||
        snapshot->now_ms >= item->kept.until_ms ||
        !text_equal(at->topic->id ?: "", item->topic_id) ||
        commits_on(snapshot, at->group, at->topic))
        return;
    auto groups = &snapshot->expired_groups;
    if (!groups->count || !text_equal(groups->items[groups->count - 1].name, item->group))
        vec_push(groups, {.name = text_copy(item->group)});
    vec_push(&groups->items[groups->count - 1].positions,
             {(size_t)(at->topic - snapshot->topics.items), item->partition, item->offset});
}

void extensions_recall(const State *state, Snapshot *snapshot) {
    offset_facts_from_json(state_get(state, SUPPORT_SECTION, snapshot->cluster_id ?: ""),
                           &snapshot->offsets);
    const Extensions *stored = extensions_stored(state);
    int64_t stale_before_ms = offsets_stale_before_ms(snapshot);
    ExtensionLookup at = {0};
    vec_foreach (item, &stored->all) {
        /* Members end the idle spell, and any commit undoes an extension. Ours has no epoch. */
        if (extension_locate(snapshot, item, &at) && at.watch && at.offset == item->offset &&
            !(item->kept.extended && at.watch->has_epoch) && at.group->members == 0 &&
            text_equal(at.topic->id ?: "", item->topic_id) &&
            item->kept.until_ms >= stale_before_ms)
            at.watch->kept = item->kept;
        note_if_expired(snapshot, &at);
    }
}

void extensions_note_support(State *state, const Snapshot *snapshot) {
    OffsetFacts lasting = snapshot->offsets;
    lasting.longest_retention_ms = 0;
    if (lasting.support || lasting.tested_ms)
        state_put(state, SUPPORT_SECTION, snapshot->cluster_id ?: "",
                  offset_facts_to_json(&lasting));
}
