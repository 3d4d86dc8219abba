#include "controller/plan/offsets/offsets.h"

#include "common/number.h"

/* A position that somebody is moving must not be committed over. */
constexpr int STEADY_LOOKS = 3;
constexpr int PASSES_BETWEEN_ATTEMPTS = 5;
constexpr int64_t DEFAULT_OFFSET_SWEEP_MS = 10 * MINUTE_MS;
/* Room for a slow sweep, and for clocks that disagree. */
constexpr int64_t PROBE_SLACK_MS = 10 * SECOND_MS;

static int64_t reported_retention_ms(const Facts *facts) {
    int64_t minutes = facts_broker_number(facts, "offsets.retention.minutes", 0);
    return min64(max64(minutes, 0), 10 * LONGEST_DURATION_MS / MINUTE_MS) * MINUTE_MS;
}

OffsetRules offset_rules(const Policy *policy, const History *history) {
    const Facts *facts = history->facts;
    int64_t shortest_ms = reported_retention_ms(facts) ?: policy->broker_offset_retention_ms;
    int64_t longest_ms = min64(facts->longest_offset_retention_ms, 10 * LONGEST_DURATION_MS);
    return (OffsetRules){policy, history, shortest_ms, max64(shortest_ms, longest_ms)};
}

static int64_t longer_limit(const TopicPlan *topic, Key key) {
    int64_t now = topic->topic->settings[key].value, planned = topic_value_in_force(topic, key);
    return now < 0 || planned < 0 ? INT64_MAX : max64(now, planned);
}

/* It rests on the topic's settings alone, so every policy comes to the same length, and a later
 * extension by another one never ends sooner. */
int64_t topic_record_life_ms(const TopicPlan *topic) {
    if (!topic->topic->traits.deletes)
        return LONGEST_DURATION_MS;
    int64_t life_ms =
        add_saturating(longer_limit(topic, KEY_RETENTION_MS), longer_limit(topic, KEY_SEGMENT_MS));
    return min64(max64(life_ms, 1), LONGEST_DURATION_MS);
}

/* Topics that are spared from a wildcard count too: their records live longest. */
bool topic_keeps_offsets(const TopicPlan *topic) {
    ReasonCode why = topic->left_alone.code;
    return why != REASON_INTERNAL && why != REASON_EXCLUDED && why != REASON_NO_RULE;
}

bool offsets_are_kept(const Plan *plan, const char *group, const TopicPlan *topic) {
    return policy_reader_rule(plan->policy, group)->keep_offsets &&
           policy_protects_group(plan->policy, group) && topic_keeps_offsets(topic);
}

bool offsets_are_dry_run(const Plan *plan, const TopicPlan *topic) {
    const Rule *rule = topic->rule ?: policy_rule_for(plan->policy, topic->topic->name);
    return plan->policy->dry_run || (rule && rule->dry_run);
}

int64_t offsets_retry_ms(const OffsetRules *rules) {
    return rules->history->facts->now_ms +
           min64(PASSES_BETWEEN_ATTEMPTS * rules->policy->interval_ms, rules->shortest_ms / 16);
}

static bool is_classic(const Group *group) {
    return !group->type || text_equal(group->type, "classic");
}

/* Otherwise each position's clock runs from its own commit. */
static bool expires_from_its_stop(const Group *group) {
    return is_classic(group) && !group->never_joined;
}

/* The earliest that the broker's clock for the position can have started, or 0. */
static int64_t clock_start_ms(const GroupHistory *group, const PositionHistory *position) {
    if (!expires_from_its_stop(group->group))
        return position->committed_ms;
    /* With no epoch it may be an earlier extension, whose time overrides the group's. */
    return position->has_epoch || position->committed_ms ? group->stopped_ms : 0;
}

static bool broker_suffices(const OffsetRules *rules, const GroupHistory *group, int64_t life_ms,
                            int64_t start_ms) {
    /* In the newer types, a quiet partition's clock may have run out while the group was live. */
    return life_ms <= rules->shortest_ms && is_classic(group->group) &&
           (start_ms || !group->stopped_ms);
}

static bool must_wait(const OffsetRules *rules, const GroupHistory *group,
                      const PositionHistory *position, int64_t start_ms) {
    int64_t now_ms = rules->history->facts->now_ms;
    /* Most stops are restarts, and an extension costs the position its leader epoch. A commit that
     * we saw in a group without members may be that of a running assign() consumer. */
    bool is_recent =
        is_classic(group->group) && start_ms && now_ms - start_ms < rules->shortest_ms / 4;
    return is_recent || position->looks < STEADY_LOOKS || now_ms < group->retry_ms ||
           now_ms - position->steady_ms < rules->policy->interval_ms;
}

Keeping offsets_decide(const Plan *plan, const OffsetRules *rules, const GroupHistory *group,
                       size_t index) {
    const Group *found = group->group;
    const TopicPlan *topic = &plan->topics.items[found->positions.items[index].topic];
    /* A share group's start offsets do not expire. */
    if (found->members != 0 || found->error || text_equal(found->type, "share") ||
        !rules->shortest_ms || topic->topic->error || !topic_keeps_offsets(topic))
        return (Keeping){.action = KEEP_NOT_OURS};
    const PositionHistory *position = &group->positions[index];
    const Kept *kept = &position->kept;
    int64_t start_ms = clock_start_ms(group, position);
    Keeping keeping = {.life_ms = topic_record_life_ms(topic),
                       .expiry_ms = start_ms ? start_ms + rules->shortest_ms : 0};
    if (kept->life_ms) {
        bool holds = kept->extended && !support_needs_ledger(plan->history->support.verdict);
        keeping.expiry_ms = holds || kept->in_ledger ? kept->until_ms : kept->due_ms;
    }
    keeping.retention_ms =
        max64(max64(keeping.life_ms, rules->longest_ms), kept->until_ms - plan->facts->now_ms);
    if (kept->life_ms >= keeping.life_ms)
        keeping.action = KEEP_DONE;
    else if (!kept->life_ms && broker_suffices(rules, group, keeping.life_ms, start_ms))
        keeping.action = KEEP_NEEDLESS;
    else if (!policy_reader_rule(plan->policy, found->name)->keep_offsets)
        keeping.action = KEEP_OFF;
    else
        keeping.action = must_wait(rules, group, position, start_ms) ? KEEP_LATER : KEEP_NOW;
    return keeping;
}

Kept offsets_record(const OffsetRules *rules, const GroupHistory *group, size_t index,
                    int64_t life_ms, int64_t retention_ms, bool extended) {
    int64_t now_ms = rules->history->facts->now_ms;
    const PositionHistory *position = &group->positions[index];
    int64_t start_ms =
        extended && !expires_from_its_stop(group->group) ? now_ms : clock_start_ms(group, position);
    return (Kept){life_ms,
                  now_ms + retention_ms,
                  start_ms ? start_ms + rules->shortest_ms : position->kept.due_ms,
                  extended,
                  position->kept.in_ledger,
                  position->kept.stray_ms,
                  .lapse_ms = extended ? now_ms + retention_ms : 0};
}

/* For clocks that disagree. */
static int64_t skew_ms(const OffsetRules *rules) {
    return rules->shortest_ms / 20;
}

Remembered offsets_judge_loss(const OffsetRules *rules, const GroupHistory *was, size_t index,
                              int64_t life_ms, bool is_live) {
    const PositionHistory *position = &was->positions[index];
    int64_t now_ms = rules->history->facts->now_ms + skew_ms(rules);
    bool was_live = was->group->members > 0;
    if (position->kept.lapse_ms && now_ms >= position->kept.lapse_ms)
        return REMEMBERED_EXPIRED;
    /* A classic group's clock starts afresh when it stops. */
    if (position->kept.lapse_ms || (was_live && !is_live && expires_from_its_stop(was->group)))
        return REMEMBERED_NOT;
    int64_t start_ms = was_live ? position->committed_ms : clock_start_ms(was, position);
    if (start_ms && rules->shortest_ms)
        return now_ms >= start_ms + rules->shortest_ms ? REMEMBERED_EXPIRED : REMEMBERED_NOT;
    if (was_live && is_live)
        return REMEMBERED_EXPIRED;
    /* One that we had no time to extend, or no need to, goes as it would have without us. */
    bool lingered =
        position->looks > STEADY_LOOKS && rules->history->facts->now_ms - position->steady_ms >
                                              STEADY_LOOKS * rules->policy->interval_ms;
    return lingered && life_ms > rules->shortest_ms ? REMEMBERED_UNSURE : REMEMBERED_NOT;
}

bool offsets_should_restore(const OffsetRules *rules, const Kept *kept) {
    int64_t now_ms = rules->history->facts->now_ms;
    return kept->in_ledger &&
           !(kept->extended && rules->history->support.verdict == SUPPORT_HOLDS) &&
           now_ms < kept->until_ms && now_ms >= kept->due_ms - skew_ms(rules);
}

/* It is a reader until Kafka deletes its next record, or the policy excludes its group. */
static Absence judge_remembered(const OffsetRules *rules, const Extension *item,
                                const Group *group) {
    const Facts *facts = rules->history->facts;
    const Topic *topic = facts_topic(facts, item->topic);
    const Partition *log = topic_partition(topic, item->partition);
    if (!policy_protects_group(rules->policy, item->group) ||
        (log && (item->offset < log->start || !text_equal(topic->id ?: "", item->topic_id))))
        return ABSENCE_FINAL;
    bool is_empty = group ? !group->error && group->members == 0 : !facts->groups_error;
    return log && is_empty && item->kept.remembered == REMEMBERED_EXPIRED ? ABSENCE_EXPIRED
                                                                          : ABSENCE_UNSURE;
}

Absence offsets_judge_absence(const OffsetRules *rules, const Extension *item) {
    const Facts *facts = rules->history->facts;
    const Group *group = facts_group(facts, item->group);
    if (facts->now_ms >= item->kept.until_ms)
        return ABSENCE_FINAL;
    if (item->kept.remembered)
        return judge_remembered(rules, item, group);
    if (!facts_topic(facts, item->topic))
        return item->kept.in_ledger ? ABSENCE_UNSURE : ABSENCE_FINAL;
    if (group ? group->error || group->members != 0 : facts->groups_error != nullptr)
        return group && group->members > 0 ? ABSENCE_FINAL : ABSENCE_UNSURE;
    return offsets_should_restore(rules, &item->kept) ? ABSENCE_EXPIRED : ABSENCE_FINAL;
}

static int64_t offset_sweep_ms(const Facts *facts) {
    int64_t sweep_ms =
        facts_broker_number(facts, "offsets.retention.check.interval.ms", DEFAULT_OFFSET_SWEEP_MS);
    return min64(max64(sweep_ms, 0), LONGEST_DURATION_MS);
}

int64_t offsets_stale_before_ms(const Facts *facts) {
    /* By then it has gone, even after a restore at the last moment, unless somebody commits it. */
    int64_t retention_ms = reported_retention_ms(facts) ?: LONGEST_DURATION_MS;
    return facts->now_ms - 2 * (retention_ms + offset_sweep_ms(facts));
}

bool offsets_await_probe(const Policy *policy, const Facts *facts) {
    int64_t shortest_ms = reported_retention_ms(facts) ?: policy->broker_offset_retention_ms;
    return facts->support.verdict == SUPPORT_TESTING ||
           (facts->support.verdict == SUPPORT_IGNORED &&
            facts->now_ms - facts->support.tested_ms < shortest_ms);
}

Support offsets_judge_probe(const OffsetRules *rules, bool still_there) {
    const Facts *facts = rules->history->facts;
    const ExtensionSupport *support = &rules->history->support;
    int64_t age_ms = facts->now_ms - support->tested_ms;
    int64_t patience_ms = 2 * offset_sweep_ms(facts) + PROBE_SLACK_MS;
    if (still_there)
        return age_ms > patience_ms ? SUPPORT_IGNORED : support->verdict;
    if (age_ms < max64(rules->shortest_ms, patience_ms))
        return SUPPORT_HOLDS;
    /* It would have gone by now in any case. */
    return support->verdict == SUPPORT_IGNORED ? SUPPORT_IGNORED : SUPPORT_UNTESTED;
}
