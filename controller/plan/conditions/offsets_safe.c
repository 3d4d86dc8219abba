#include "controller/plan/conditions/offsets_safe.h"

#include <inttypes.h>

#include "controller/plan/conditions/condition.h"
#include "controller/plan/offsets/offsets.h"

/* The wait after a stop, and the looks that show a position to be steady, must fit in. */
constexpr int LEAST_PASSES_PER_RETENTION = 6;

typedef struct {
    Reason unsafe, unknown, safe;
} Findings;

static void findings_clear(Findings *findings) {
    reason_clear(&findings->unsafe);
    reason_clear(&findings->unknown);
    reason_clear(&findings->safe);
}

static bool counts(const Lag *lag) {
    return topic_keeps_offsets(lag->topic) && lag->reader->offsets_expire;
}

static char *describe_gap(const OffsetRules *rules, const TopicPlan *topic) {
    int64_t life_ms = topic_record_life_ms(topic);
    return text_format("the brokers keep an idle group's offsets for %s, and records of topic %s "
                       "can live %s, which would take offsets.retention.minutes=%" PRId64,
                       DURATION_TEXT(rules->shortest_ms), topic->topic->name,
                       DURATION_TEXT(life_ms), (life_ms + MINUTE_MS - 1) / MINUTE_MS);
}

/* Returns the longest-lived topic that a protected group reads, or null. */
static const TopicPlan *judge_topics(const Plan *plan, const OffsetRules *rules,
                                     Findings *findings) {
    const TopicPlan *longest = nullptr, *exposed = nullptr;
    bool is_off = false;
    vec_foreach (lag, &plan->lags) {
        const TopicPlan *topic = lag->topic;
        if (!counts(lag))
            continue;
        if (topic->topic->error) {
            reason_give(&findings->unknown, REASON_CONFIG_UNREADABLE, "topic %s: %s",
                        topic->topic->name, topic->topic->error);
            continue;
        }
        int64_t life_ms = topic_record_life_ms(topic);
        if (!longest || life_ms > topic_record_life_ms(longest))
            longest = topic;
        if (life_ms > rules->shortest_ms &&
            (!lag->reader->rule->keep_offsets || offsets_are_dry_run(plan, topic)) &&
            (!exposed || life_ms > topic_record_life_ms(exposed))) {
            exposed = topic;
            is_off = !lag->reader->rule->keep_offsets;
        }
    }
    if (exposed && rules->shortest_ms) {
        AUTO_FREE char *gap = describe_gap(rules, exposed);
        reason_give(&findings->unsafe, is_off ? REASON_OFFSETS_EXPIRE_FIRST : REASON_DRY_RUN,
                    "%s; %s", gap,
                    is_off ? "set that, or consumers.keepOffsets" : "a dry run extends nothing");
    }
    return longest;
}

static void judge_group(const Plan *plan, const OffsetRules *rules, const GroupHistory *history,
                        Findings *findings) {
    const Group *group = history->group;
    Support support = plan->history->support.verdict;
    if (group->error)
        reason_give(&findings->unknown, REASON_GROUP_UNREADABLE, "group \"%s\" cannot be read: %s",
                    group->name, group->error);
    else if (group->members == UNKNOWN && group->positions.count)
        reason_give(&findings->unknown, REASON_GROUP_UNREADABLE,
                    "the broker does not say whether group \"%s\" has members", group->name);
    for (size_t i = 0; i < group->positions.count; i++) {
        Keeping keeping = offsets_decide(plan, rules, history, i);
        bool done = keeping.action == KEEP_DONE;
        bool awaited =
            keeping.action == KEEP_NOW || keeping.action == KEEP_LATER ||
            (done && support_needs_ledger(support) && !history->positions[i].kept.in_ledger);
        if (awaited && history->error)
            reason_give(&findings->unsafe, REASON_NOT_KEPT,
                        "the offsets of group \"%s\" will expire: %s", group->name, history->error);
        else if (awaited && !keeping.expiry_ms)
            reason_give(&findings->unknown, REASON_NOT_KEPT_YET,
                        "group \"%s\" has been idle for an unknown time; its offsets are extended "
                        "once they have stood still for a few passes",
                        group->name);
        else if (done && support != SUPPORT_HOLDS && !support_needs_ledger(support))
            reason_give(&findings->unknown, REASON_VERIFYING,
                        "offsets are extended, but the brokers have yet to show that they honour "
                        "that: %s",
                        plan->history->support.test_error ?: "it takes one of their sweeps");
    }
}

static void judge_remembered(const Plan *plan, const OffsetRules *rules, Findings *findings) {
    /* A snapshot has them only as readers. */
    if (!plan->history->absent.all.count && plan->history->expired_groups.count &&
        !plan->facts->extensions)
        reason_say(&findings->unsafe, REASON_OFFSETS_EXPIRED);
    vec_foreach (item, &plan->history->absent.all) {
        const TopicPlan *topic = plan_topic(plan, facts_topic(plan->facts, item->topic));
        if (!item->kept.remembered || !item->kept.life_ms || !topic ||
            !topic_keeps_offsets(topic) || offsets_judge_absence(rules, item) == ABSENCE_FINAL)
            continue;
        bool returns = item->kept.remembered == REMEMBERED_EXPIRED &&
                       offsets_are_kept(plan, item->group, topic) &&
                       !offsets_are_dry_run(plan, topic);
        return reason_give(
            &findings->unsafe, REASON_OFFSETS_EXPIRED,
            "Kafka no longer has the offsets of group \"%s\" on topic %s. Its records there "
            "stay protected%s. If it is done with them, put it in consumers.exclude for one pass",
            item->group, item->topic,
            returns ? ", and the offsets go back when it next has no members" : "");
    }
}

static void explain_safety(const OffsetRules *rules, const TopicPlan *longest, Findings *findings) {
    if (topic_record_life_ms(longest) <= rules->shortest_ms) {
        reason_give(&findings->safe, REASON_BROKER_KEEPS_THEM,
                    "the brokers keep an idle group's offsets for %s, which outlasts the records",
                    DURATION_TEXT(rules->shortest_ms));
        return;
    }
    AUTO_FREE char *gap = describe_gap(rules, longest);
    if (rules->policy->interval_ms * LEAST_PASSES_PER_RETENTION > rules->shortest_ms)
        reason_give(&findings->unsafe, REASON_INTERVAL_TOO_LONG,
                    "%s; to extend them in time, set spec.interval to %s or less", gap,
                    DURATION_TEXT(rules->shortest_ms / LEAST_PASSES_PER_RETENTION));
    if (support_needs_ledger(rules->history->support.verdict))
        reason_give(&findings->safe, REASON_KEPT_IN_LEDGERS,
                    "%s; the brokers cannot extend them, so the controller restores them", gap);
    reason_give(&findings->safe, REASON_EXTENDED, "%s; the controller extends them instead", gap);
}

void assess_offsets(Plan *plan) {
    SCOPED(findings_clear) Findings findings = {0};
    OffsetRules rules = offset_rules(plan->policy, plan->history);
    if (plan->facts->groups_error)
        reason_give(&findings.unknown, REASON_GROUPS_UNKNOWN, "%s", plan->facts->groups_error);
    if (plan->history->restore_error)
        reason_give(&findings.unsafe, REASON_NOT_RESTORED, "%s", plan->history->restore_error);
    const TopicPlan *longest = judge_topics(plan, &rules, &findings);
    judge_remembered(plan, &rules, &findings);
    if (longest && !rules.shortest_ms)
        reason_say(&findings.unknown, REASON_OFFSET_RETENTION_UNKNOWN);
    vec_foreach (group, &plan->history->groups)
        if (!group_is_mirror(group->group) &&
            policy_protects_group(plan->policy, group->group->name))
            judge_group(plan, &rules, group, &findings);
    if (longest && rules.shortest_ms)
        explain_safety(&rules, longest, &findings);
    reason_say(&findings.safe, REASON_NO_READERS);
    conclude(plan, CONDITION_OFFSETS_SAFE, &findings.unsafe, &findings.unknown, &findings.safe);
}
