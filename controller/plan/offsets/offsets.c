#include "controller/plan/offsets/offsets.h"

#include "common/number.h"

/* A position that somebody is moving must not be committed over. */
constexpr int STEADY_LOOKS = 3;
constexpr int64_t DEFAULT_OFFSET_SWEEP_MS = 10 * MINUTE_MS;
/* Room for a slow sweep, and for clocks that disagree. */
constexpr int64_t PROBE_SLACK_MS = 10 * SECOND_MS;

static int64_t reported_retention_ms(const Snapshot *snapshot) {
    int64_t minutes = snapshot_broker_number(snapshot, "offsets.retention.minutes", 0);
    return min64(max64(minutes, 0), 10 * LONGEST_DURATION_MS / MINUTE_MS) * MINUTE_MS;
}

OffsetRules offset_rules(const Plan *plan) {
    int64_t shortest_ms =
        reported_retention_ms(plan->snapshot) ?: plan->policy->broker_offset_retention_ms;
    int64_t longest_ms =
        min64(plan->snapshot->offsets.longest_retention_ms, 10 * LONGEST_DURATION_MS);
    return (OffsetRules){plan, shortest_ms, max64(shortest_ms, longest_ms)};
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

static bool may_write(const Plan *plan, const TopicPlan *topic) {
    const Rule *rule = topic->rule ?: policy_rule_for(plan->policy, topic->topic->name);
    return plan->policy->keep_offsets && !plan->policy->dry_run && rule && !rule->dry_run;
}

bool offsets_may_write(const Plan *plan, const char *group, const TopicPlan *topic) {
    return policy_protects_group(plan->policy, group) && topic_keeps_offsets(topic) &&
           may_write(plan, topic);
}

static bool is_classic(const Group *group) {
    return !group->type || text_equal(group->type, "classic");
}

/* Otherwise each position's clock runs from its own commit. */
static bool expires_from_its_stop(const Group *group) {
    return is_classic(group) && !group->watch.never_joined;
}

static PositionWatch watch_of(const Group *group, size_t index) {
    return group->watch.positions ? group->watch.positions[index] : (PositionWatch){0};
}

/* The earliest that the broker's clock for the position can have started, or 0. */
static int64_t clock_start_ms(const Group *group, const PositionWatch *watch) {
    if (!expires_from_its_stop(group))
        return watch->committed_ms;
    /* With no epoch it may be an earlier extension, whose time overrides the group's. */
    return watch->has_epoch || watch->committed_ms ? group->watch.stopped_ms : 0;
}

static bool broker_suffices(const OffsetRules *rules, const Group *group, int64_t life_ms,
                            int64_t start_ms) {
    /* In the newer types, a quiet partition's clock may have run out while the group was live. */
    return life_ms <= rules->shortest_ms && is_classic(group) &&
           (start_ms || !group->watch.stopped_ms);
}

static bool must_wait(const OffsetRules *rules, const Group *group, const PositionWatch *watch,
                      int64_t start_ms) {
    int64_t now_ms = rules->plan->snapshot->now_ms;
    /* Most stops are restarts, and an extension costs the position its leader epoch. A commit that
     * we saw in a group without members may be that of a running assign() consumer. */
    bool is_recent = is_classic(group) && start_ms && now_ms - start_ms < rules->shortest_ms / 4;
    return is_recent || watch->looks < STEADY_LOOKS || now_ms < group->watch.retry_ms ||
           now_ms - watch->steady_ms < rules->plan->policy->interval_ms;
}

Keeping offsets_decide(const OffsetRules *rules, const Group *group, size_t index) {
    const Plan *plan = rules->plan;
    const TopicPlan *topic = &plan->topics.items[group->positions.items[index].topic];
    /* A share group's start offsets do not expire. */
    if (group->members != 0 || group->error || text_equal(group->type, "share") ||
        !rules->shortest_ms || topic->topic->error || !topic_keeps_offsets(topic))
        return (Keeping){.action = KEEP_NOT_OURS};
    PositionWatch watch = watch_of(group, index);
    const Kept *kept = &watch.kept;
    int64_t start_ms = clock_start_ms(group, &watch);
    Keeping keeping = {.life_ms = topic_record_life_ms(topic),
                       .expiry_ms = start_ms ? start_ms + rules->shortest_ms : 0};
    if (kept->life_ms) {
        bool holds = kept->extended && !support_needs_ledger(plan->snapshot->offsets.support);
        keeping.expiry_ms = holds || kept->in_ledger ? kept->until_ms : kept->due_ms;
    }
    keeping.retention_ms =
        max64(max64(keeping.life_ms, rules->longest_ms), kept->until_ms - plan->snapshot->now_ms);
    if (kept->life_ms >= keeping.life_ms)
        keeping.action = KEEP_DONE;
    else if (!kept->life_ms && broker_suffices(rules, group, keeping.life_ms, start_ms))
        keeping.action = KEEP_NEEDLESS;
    else if (!may_write(plan, topic))
        keeping.action = KEEP_OFF;
    else
        keeping.action = must_wait(rules, group, &watch, start_ms) ? KEEP_LATER : KEEP_NOW;
    return keeping;
}

Kept offsets_record(const OffsetRules *rules, const Group *group, size_t index,
                    const Keeping *keeping, bool extended) {
    int64_t now_ms = rules->plan->snapshot->now_ms;
    PositionWatch watch = watch_of(group, index);
    int64_t start_ms =
        extended && !expires_from_its_stop(group) ? now_ms : clock_start_ms(group, &watch);
    return (Kept){.life_ms = keeping->life_ms,
                  .until_ms = now_ms + keeping->retention_ms,
                  .due_ms = start_ms ? start_ms + rules->shortest_ms : watch.kept.due_ms,
                  .extended = extended,
                  .in_ledger = watch.kept.in_ledger};
}

bool offsets_should_restore(const OffsetRules *rules, const Kept *kept) {
    const Snapshot *snapshot = rules->plan->snapshot;
    int64_t skew_ms = rules->shortest_ms / 20;
    return kept->in_ledger && !(kept->extended && snapshot->offsets.support == SUPPORT_HOLDS) &&
           snapshot->now_ms < kept->until_ms && snapshot->now_ms >= kept->due_ms - skew_ms;
}

static int64_t offset_sweep_ms(const Snapshot *snapshot) {
    int64_t sweep_ms = snapshot_broker_number(snapshot, "offsets.retention.check.interval.ms",
                                              DEFAULT_OFFSET_SWEEP_MS);
    return min64(max64(sweep_ms, 0), LONGEST_DURATION_MS);
}

int64_t offsets_stale_before_ms(const Snapshot *snapshot) {
    /* By then it has gone, even after a restore at the last moment, unless somebody commits it. */
    int64_t retention_ms = reported_retention_ms(snapshot) ?: LONGEST_DURATION_MS;
    return snapshot->now_ms - 2 * (retention_ms + offset_sweep_ms(snapshot));
}

Support offsets_judge_probe(const OffsetRules *rules, bool still_there) {
    const Snapshot *snapshot = rules->plan->snapshot;
    int64_t age_ms = snapshot->now_ms - snapshot->offsets.tested_ms;
    int64_t patience_ms = 2 * offset_sweep_ms(snapshot) + PROBE_SLACK_MS;
    if (still_there)
        return age_ms > patience_ms ? SUPPORT_IGNORED : snapshot->offsets.support;
    if (age_ms < max64(rules->shortest_ms, patience_ms))
        return SUPPORT_HOLDS;
    /* It would have gone by now in any case. */
    return snapshot->offsets.support == SUPPORT_IGNORED ? SUPPORT_IGNORED : SUPPORT_UNTESTED;
}
