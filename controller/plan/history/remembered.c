#include "controller/plan/history/remembered.h"

#include "common/number.h"
#include "controller/model/policy/units.h"

/* False if the history has it already. */
static bool is_new(Map *known, const Extension *item) {
    AUTO_FREE char *key = text_format("%s/%d/%s", item->topic, item->partition, item->group);
    return !map_put(known, key, known);
}

static int64_t record_life_ms(const Topic *topic) {
    int64_t retention_ms = topic->settings[KEY_RETENTION_MS].value;
    int64_t life_ms = add_saturating(retention_ms, topic->settings[KEY_SEGMENT_MS].value);
    return retention_ms < 0 ? LONGEST_DURATION_MS : min64(max64(life_ms, 1), LONGEST_DURATION_MS);
}

/* If one position went that cannot have expired, then somebody deleted them all. */
static void add_expired(const OffsetRules *rules, const History *last, const GroupHistory *was,
                        History *fresh, Map *known) {
    const Facts *facts = fresh->facts;
    const Group *group = facts_group(facts, was->group->name);
    if (group_is_mirror(was->group) || text_equal(was->group->type, "share") ||
        (group && group->error))
        return;
    SCOPED(extensions_clear) Extensions gone = {};
    const Topic *before = nullptr, *topic = nullptr;
    vec_foreach (position, &was->group->positions) {
        if (before != &last->facts->topics.items[position->topic]) {
            before = &last->facts->topics.items[position->topic];
            topic = facts_topic(facts, before->name);
        }
        size_t index = (size_t)(position - was->group->positions.items);
        /* One that was kept for its records' life has a record of its own. */
        if (!topic || group_position(facts, group, topic, position->partition) ||
            !text_equal(before->id, topic->id) || was->positions[index].kept.life_ms)
            continue;
        if (!policy_rule_for(rules->policy, topic->name) ||
            globs_match(&rules->policy->exclude_topics, topic->name))
            continue;
        int64_t life_ms = record_life_ms(topic);
        Kept kept = {life_ms, facts->now_ms + life_ms,
                     .remembered = offsets_judge_loss(rules, was, index, life_ms,
                                                      group && group->members > 0)};
        if (!kept.remembered)
            return;
        vec_push(&gone.all, {facts->cluster_id, was->group->name, topic->name, topic->id,
                             position->partition, position->offset, kept});
    }
    vec_foreach (item, &gone.all)
        if (is_new(known, item))
            extensions_add(&fresh->absent, *item);
}

/* Where the group has others on the topic, the whole partition counts as unread in any case. */
static void list_as_reader(History *history, const Extension *item) {
    const Facts *facts = history->facts;
    const Group *group = facts_group(facts, item->group);
    const Topic *topic = facts_topic(facts, item->topic);
    if (!topic || !(item->kept.in_ledger || item->kept.remembered) ||
        facts->now_ms >= item->kept.until_ms || !text_equal(topic->id ?: "", item->topic_id))
        return;
    size_t index = (size_t)(topic - facts->topics.items);
    for (size_t i = 0; group && i < group->positions.count; i++)
        if (group->positions.items[i].topic == index)
            return;
    Groups *groups = &history->expired_groups;
    if (!groups->count || !text_equal(groups->items[groups->count - 1].name, item->group))
        vec_push(groups, {text_copy(item->group), .members = group ? group->members : 0});
    vec_push(&groups->items[groups->count - 1].positions,
             {index, item->partition, .offset = item->offset});
}

void remembered_review(const OffsetRules *rules, const History *last, History *fresh) {
    const Facts *facts = fresh->facts;
    SCOPED(map_clear) Map known = {};
    vec_foreach (item, &fresh->absent.all)
        is_new(&known, item);
    if (last) {
        /* The state lacks them in a dry run, and after a save that failed. */
        vec_foreach (item, &last->absent.all)
            if (item->kept.remembered &&
                !group_position(facts, facts_group(facts, item->group),
                                facts_topic(facts, item->topic), item->partition) &&
                is_new(&known, item))
                extensions_add(&fresh->absent, *item);
        vec_foreach (group, &last->groups)
            add_expired(rules, last, group, fresh, &known);
    }
    extensions_sort(&fresh->absent);
    vec_foreach (item, &fresh->absent.all)
        list_as_reader(fresh, item);
}
