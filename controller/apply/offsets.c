#include "controller/apply/offsets.h"

#include "common/log.h"
#include "common/number.h"
#include "controller/apply/extend.h"
#include "controller/apply/offsets_fallback.h"
#include "controller/apply/offsets_retry.h"
#include "controller/plan/planner.h"

typedef enum { ABSENCE_NONE, ABSENCE_UNSURE, ABSENCE_EXPIRED, ABSENCE_FINAL } Absence;

static Absence judge_absence(const OffsetRules *rules, const ExtensionLookup *at) {
    const Snapshot *snapshot = rules->plan->snapshot;
    const Extension *item = at->item;
    const Group *group = at->group;
    const Topic *topic = at->topic;
    if (at->watch)
        return ABSENCE_NONE;
    if (snapshot->now_ms >= item->kept.until_ms)
        return ABSENCE_FINAL;
    if (!topic)
        return item->kept.in_ledger ? ABSENCE_UNSURE : ABSENCE_FINAL;
    if (group ? group->error || group->members != 0 : snapshot->groups_error != nullptr)
        return group && group->members > 0 ? ABSENCE_FINAL : ABSENCE_UNSURE;
    if (!offsets_should_restore(rules, &item->kept))
        return ABSENCE_FINAL;
    const TopicPlan *planned = &rules->plan->topics.items[topic - snapshot->topics.items];
    return offsets_may_write(rules->plan, item->group, planned) ? ABSENCE_EXPIRED : ABSENCE_UNSURE;
}

/* Sees to the records whose positions are not in the snapshot. */
static void review_absent(Pass *pass, const OffsetRules *rules, const Extensions *before,
                          Extensions *next) {
    SCOPED(extensions_clear) Extensions expired = {0};
    ExtensionLookup at = {0};
    vec_foreach (item, &before->all) {
        Absence absence =
            extension_locate(pass->snapshot, item, &at) ? judge_absence(rules, &at) : ABSENCE_FINAL;
        if (absence == ABSENCE_UNSURE || absence == ABSENCE_EXPIRED)
            vec_push(absence == ABSENCE_UNSURE ? &next->all : &expired.all, *item);
        bool is_groups_last = item + 1 == before->all.items + before->all.count ||
                              !text_equal(item[1].group, item->group);
        if (is_groups_last && expired.all.count) {
            fallback_restore(pass, rules, expired.all.items, expired.all.count, next);
            expired.all.count = 0;
        }
    }
}

static void add_present(const Snapshot *snapshot, Extensions *next) {
    vec_foreach (group, &snapshot->groups) {
        for (size_t i = 0; i < group->positions.count; i++) {
            const Position *position = &group->positions.items[i];
            const Topic *topic = &snapshot->topics.items[position->topic];
            if (group->watch.positions[i].kept.life_ms)
                vec_push(&next->all,
                         {snapshot->cluster_id ?: "", group->name, topic->name, topic->id ?: "",
                          position->partition, position->offset, group->watch.positions[i].kept});
        }
    }
}

static void remove_unused_ledgers(Pass *pass, const Extensions *before, const Extensions *next) {
    SCOPED(map_clear) Map settled = {0};
    vec_foreach (item, &next->all)
        if (item->kept.in_ledger)
            map_put(&settled, item->group, item);
    vec_foreach (item, &before->all)
        if (item->kept.in_ledger &&
            text_equal(item->cluster_id, pass->snapshot->cluster_id ?: "") &&
            !map_put(&settled, item->group, item))
            fallback_remove(pass, item->group);
}

bool offsets_keep(Pass *pass, Error *error) {
    State *state = pass->session->state;
    Snapshot *snapshot = pass->snapshot;
    OffsetRules rules = offset_rules(pass->plan);
    if (pass->policy->dry_run || !rules.shortest_ms)
        return true;
    const Extensions *before = extensions_stored(state);
    SCOPED(extensions_clear) Extensions next = {0};
    vec_reserve(&next.all, before->all.count);
    review_absent(pass, &rules, before, &next);
    extend_due(pass, &rules);
    extend_verify(pass, &rules);
    if (support_needs_ledger(snapshot->offsets.support))
        fallback_save(pass, &rules);
    add_present(snapshot, &next);
    remove_unused_ledgers(pass, before, &next);
    extensions_write(state, &next);
    extensions_note_support(state, snapshot);
    plan_assess_offsets(pass->plan);
    if (pass_save_state(pass, error))
        return true;
    /* With no record, the next pass would commit everything again. */
    vec_foreach (group, &snapshot->groups)
        offsets_put_off(pass, &rules, group);
    return false;
}
