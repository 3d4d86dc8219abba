#include "controller/plan/offsets/actions.h"

#include "common/map.h"
#include "common/number.h"
#include "controller/plan/offsets/offsets.h"

constexpr int64_t PROBE_RETRY_MS = 10 * MINUTE_MS;

/* `ledgers` gets the groups whose ledger is still of use. */
static void list_restores(Plan *plan, const OffsetRules *rules, Map *ledgers) {
    auto absent = &plan->history->absent.all;
    vec_foreach (item, absent) {
        Absence absence = offsets_judge_absence(rules, item);
        TopicPlan *topic = plan_topic(plan, facts_topic(plan->facts, item->topic));
        if (absence != ABSENCE_FINAL && item->kept.in_ledger)
            map_put(ledgers, item->group, item);
        if (absence == ABSENCE_EXPIRED && offsets_are_kept(plan, item->group, topic))
            vec_push(&plan->actions, {ACTION_RESTORE_OFFSET, .partition = item->partition,
                                      .topic = topic, .group = item->group, .offset = item->offset,
                                      .absent = (size_t)(item - absent->items)});
    }
}

static Action action_on(ActionKind kind, const Plan *plan, const Group *group, size_t index) {
    const Position *position = &group->positions.items[index];
    return (Action){kind,
                    .partition = position->partition,
                    .topic = &plan->topics.items[position->topic],
                    .group = group->name,
                    .offset = position->offset,
                    .extension.position = index};
}

/* Declares `group` and `i`, and goes through each position of the groups that have no members. */
#define idle_foreach(plan) \
    vec_foreach (group, &(plan)->history->groups) \
        for (size_t i = 0; group->group->members == 0 && i < group->group->positions.count; i++)

static void list_extensions(Plan *plan, const OffsetRules *rules) {
    idle_foreach(plan) {
        Keeping keeping = offsets_decide(plan, rules, group, i);
        if ((keeping.action != KEEP_NOW && keeping.action != KEEP_LATER) ||
            !policy_protects_group(plan->policy, group->group->name))
            continue;
        Action *action =
            vec_push(&plan->actions, action_on(ACTION_EXTEND_OFFSET, plan, group->group, i));
        action->waits = keeping.action == KEEP_LATER ? REASON_NOT_KEPT_YET : REASON_NONE;
        action->extension.life_ms = keeping.life_ms;
        action->extension.retention_ms = keeping.retention_ms;
    }
}

/* A broker that ignores a retention time says nothing. But it ignores a very short one too, and
 * that shows at its next sweep, long before a real position is at stake. The probe borrows the
 * partition of a position that we were allowed to commit. */
static void list_probe(Plan *plan, const OffsetRules *rules) {
    const ExtensionSupport *support = &plan->history->support;
    if (support->verdict != SUPPORT_UNTESTED ||
        plan->facts->now_ms - support->tested_ms < min64(PROBE_RETRY_MS, rules->shortest_ms / 16))
        return;
    idle_foreach(plan) {
        Action probe = action_on(ACTION_PROBE, plan, group->group, i);
        if (group->positions[i].kept.extended && offsets_are_kept(plan, probe.group, probe.topic) &&
            !offsets_are_dry_run(plan, probe.topic)) {
            probe.group = PROBE_GROUP;
            vec_push(&plan->actions, probe);
            return;
        }
    }
}

static void list_ledgers(Plan *plan, Map *ledgers) {
    idle_foreach(plan) {
        const Kept *kept = &group->positions[i].kept;
        Action save = action_on(ACTION_SAVE_LEDGER, plan, group->group, i);
        bool saves = kept->life_ms && !kept->in_ledger &&
                     support_needs_ledger(plan->history->support.verdict) &&
                     group->retry_ms <= plan->facts->now_ms &&
                     offsets_are_kept(plan, save.group, save.topic);
        if (saves)
            vec_push(&plan->actions, save);
        if (saves || kept->in_ledger)
            map_put(ledgers, save.group, group);
    }
    vec_foreach (name, &plan->history->ledger_groups)
        if (!map_get(ledgers, *name))
            vec_push(&plan->actions, {ACTION_REMOVE_LEDGER, .group = *name});
}

void offsets_list_actions(Plan *plan) {
    OffsetRules rules = offset_rules(plan->policy, plan->history);
    if (!rules.shortest_ms)
        return;
    SCOPED(map_clear) Map ledgers = {};
    list_restores(plan, &rules, &ledgers);
    list_extensions(plan, &rules);
    list_probe(plan, &rules);
    list_ledgers(plan, &ledgers);
}
