#include "controller/plan/history/positions.h"

#include "common/number.h"
#include "controller/plan/history/remembered.h"

constexpr int MOST_LOOKS = 1000;

static void carry_group(const History *last, const Facts *facts, GroupHistory *fresh) {
    const Group *group = fresh->group;
    const Facts *before = last ? last->facts : nullptr;
    const Group *was = before ? facts_group(before, group->name) : nullptr;
    const GroupHistory *known = history_of_group(last, was);
    if (was && group->members == 0) {
        fresh->stopped_ms = was->members > 0 ? before->now_ms : known->stopped_ms;
        fresh->error = text_copy(known->error);
        fresh->retry_ms = known->retry_ms;
    }
    const Topic *old_topic = nullptr;
    for (size_t i = 0; i < group->positions.count; i++) {
        const Position *position = &group->positions.items[i];
        const Topic *topic = &facts->topics.items[position->topic];
        if (i == 0 || position[-1].topic != position->topic)
            old_topic = facts_topic(before, topic->name);
        const Position *seen = group_position(before, was, old_topic, position->partition);
        PositionHistory *now = &fresh->positions[i];
        *now = (PositionHistory){position->has_epoch, .looks = 1, .steady_ms = facts->now_ms};
        if (!was || !seen) {
            const Partition *log = topic_partition(topic, position->partition);
            now->kept.stray_ms = log && position->offset < log->start ? facts->now_ms : 0;
            continue;
        }
        const PositionHistory *old = &known->positions[seen - was->positions.items];
        /* An epoch that comes back after an extension shows a new commit of the same offset. */
        if (seen->offset != position->offset || !text_equal(old_topic->id, topic->id) ||
            (!old->has_epoch && now->has_epoch)) {
            now->committed_ms = before->now_ms;
            continue;
        }
        now->looks = (int32_t)min64(old->looks + 1, MOST_LOOKS);
        now->steady_ms = old->steady_ms;
        now->kept.stray_ms = old->kept.stray_ms;
        now->kept.lapse_ms = old->kept.lapse_ms;
        /* One that lost its epoch was extended by someone else, and the broker's clock is off. */
        now->committed_ms = now->has_epoch == old->has_epoch ? old->committed_ms : 0;
    }
}

static void recall_extensions(History *history) {
    const Facts *facts = history->facts;
    int64_t stale_before_ms = offsets_stale_before_ms(facts);
    const Group *group = nullptr;
    const Topic *topic = nullptr;
    Strings *ledgers = &history->ledger_groups;
    vec_foreach (item, &facts->extensions->all) {
        /* Neighbours share their strings. */
        if (item == facts->extensions->all.items || item[-1].group != item->group ||
            item[-1].topic != item->topic) {
            group = facts_group(facts, item->group);
            topic = facts_topic(facts, item->topic);
        }
        if (!text_equal(item->cluster_id, facts->cluster_id ?: ""))
            continue;
        if (item->kept.in_ledger &&
            (!ledgers->count || !text_equal(ledgers->items[ledgers->count - 1], item->group)))
            strings_add(ledgers, item->group);
        const Position *position = group_position(facts, group, topic, item->partition);
        if (!position) {
            if (item->kept.life_ms)
                extensions_add(&history->absent, *item);
        } else if (position->offset == item->offset && !item->kept.remembered &&
                   text_equal(topic->id ?: "", item->topic_id)) {
            Kept *kept = &history_of_group(history, group)
                              ->positions[position - group->positions.items]
                              .kept;
            /* Members end the idle spell, and any commit undoes an extension. Ours has no epoch. */
            if (group->members == 0 && !(item->kept.extended && position->has_epoch) &&
                item->kept.until_ms >= stale_before_ms)
                *kept = item->kept;
            kept->stray_ms = item->kept.stray_ms;
            kept->lapse_ms = position->has_epoch ? 0 : item->kept.lapse_ms;
        }
    }
}

void positions_review(const Policy *policy, const History *last, History *fresh) {
    const Facts *facts = fresh->facts;
    vec_foreach (group, &fresh->groups)
        carry_group(last, facts, group);
    if (facts->extensions)
        recall_extensions(fresh);
    fresh->support = facts->support;
    fresh->support.test_error = text_copy(facts->support.test_error);
    OffsetRules rules = offset_rules(policy, fresh);
    remembered_review(&rules, last, fresh);
    if (facts->probe)
        fresh->support.verdict = offsets_judge_probe(&rules, facts->probe == PROBE_PRESENT);
}

static void learn_restore(History *history, const OffsetRules *rules, const Result *result) {
    Extension *item = &history->absent.all.items[result->action->absent];
    int64_t now_ms = history->facts->now_ms;
    if (result->state >= RESULT_DONE && item->kept.remembered) {
        item->kept.life_ms = 0;
    } else if (result->state == RESULT_DONE) {
        item->offset = result->value;
        item->kept.extended = false;
        item->kept.due_ms = now_ms + rules->shortest_ms;
    } else if (result->state == RESULT_MOOT) {
        item->kept.until_ms = now_ms; /* the next pass drops it, and sees to its ledger */
    } else if (result_is_offset_failure(result)) {
        text_replace(
            &history->restore_error,
            text_format("the offsets of group \"%s\" have expired, and are not back yet: %s",
                        item->group, result->error.message));
    }
}

static void learn_keeping(History *history, const OffsetRules *rules, const Result *result) {
    const Action *action = result->action;
    GroupHistory *group = history_of_group(history, facts_group(history->facts, action->group));
    PositionHistory *position = &group->positions[action->extension.position];
    bool done = result->state == RESULT_DONE;
    if (result_is_offset_failure(result)) {
        text_replace(&group->error, text_copy(result->error.message));
        group->retry_ms = offsets_retry_ms(rules);
    }
    if (result->state < RESULT_DONE)
        return;
    if (group->retry_ms <= history->facts->now_ms)
        text_replace(&group->error, nullptr);
    if (action->kind == ACTION_SAVE_LEDGER) {
        position->kept.in_ledger = true;
        return;
    }
    position->kept = offsets_record(rules, group, action->extension.position,
                                    action->extension.life_ms, result->value, done);
    if (done) {
        position->has_epoch = false;
        position->committed_ms = 0;
    }
    if (!done || history->support.verdict == SUPPORT_UNOFFERED)
        history->support.verdict = done ? SUPPORT_UNTESTED : SUPPORT_UNOFFERED;
}

void positions_learn(History *history, const Plan *plan, const Results *results) {
    OffsetRules rules = offset_rules(plan->policy, history);
    ExtensionSupport *support = &history->support;
    /* Marked before the restores change them, and dropped once no result refers to them. */
    vec_foreach (item, &history->absent.all)
        if (offsets_judge_absence(&rules, item) == ABSENCE_FINAL)
            item->kept.life_ms = 0;
    vec_foreach (result, results) {
        ActionKind kind = result->action->kind;
        if (kind == ACTION_RESTORE_OFFSET) {
            learn_restore(history, &rules, result);
        } else if (kind == ACTION_EXTEND_OFFSET || kind == ACTION_SAVE_LEDGER) {
            learn_keeping(history, &rules, result);
        } else if (kind == ACTION_PROBE) {
            support->tested_ms = history->facts->now_ms;
            support->verdict = result->error.kind ? SUPPORT_UNTESTED : SUPPORT_TESTING;
            text_replace(&support->test_error, text_copy(result->error.message));
        }
    }
    vec_keep(item, &history->absent.all, item->kept.life_ms);
}
