#include "controller/apply/extend.h"

#include "common/log.h"
#include "common/number.h"
#include "controller/apply/offsets_retry.h"
#include "controller/kafka/client/positions.h"
#include "controller/state/extensions.h"
#include "controller/state/ledger/capture.h"

/* Nothing fences these commits, so few groups share the time between a read and its commits. */
constexpr int GROUPS_PER_BATCH = 25;
constexpr int PROBE_RETENTION_MS = 1;
constexpr int64_t PROBE_RETRY_MS = 10 * MINUTE_MS;

/* One commit: a group's due positions on one topic. */
typedef struct {
    Group *group;
    Keeping keeping;
    KafkaPositions positions;
    VEC(size_t) indexes; /* of the same, among the group's */
} Bundle;
typedef VEC(Bundle) Bundles;

static void bundles_clear(Bundles *bundles) {
    vec_foreach (bundle, bundles) {
        vec_clear(&bundle->positions);
        vec_clear(&bundle->indexes);
    }
    vec_clear(bundles);
}

static bool is_due(const OffsetRules *rules, const Group *group) {
    for (size_t i = 0; i < group->positions.count; i++)
        if (offsets_decide(rules, group, i).action == KEEP_NOW)
            return true;
    return false;
}

static KafkaPosition position_at(const Snapshot *snapshot, const Group *group, size_t index) {
    const Position *position = &group->positions.items[index];
    return (KafkaPosition){snapshot->topics.items[position->topic].name, position->partition,
                           KAFKA_NO_EPOCH, position->offset, ""};
}

/* Takes the positions from the read that was just made, and only those that have not moved. */
static void bundle_group(const OffsetRules *rules, Group *group, const KafkaPositions *fresh,
                         const Map *promised, Bundles *bundles) {
    const Snapshot *snapshot = rules->plan->snapshot;
    Bundle *bundle = nullptr;
    for (size_t i = 0; i < group->positions.count; i++) {
        Keeping keeping = offsets_decide(rules, group, i);
        KafkaPosition seen = position_at(snapshot, group, i);
        const KafkaPosition *now = positions_find(fresh, &seen);
        if (keeping.action != KEEP_NOW || !now || now->offset != seen.offset)
            continue;
        const Kept *others = map_get(promised, seen.topic);
        if (others)
            keeping.retention_ms = max64(keeping.retention_ms, others->until_ms - snapshot->now_ms);
        if (!bundle || !text_equal(bundle->positions.items->topic, seen.topic))
            bundle = vec_push(bundles, {group, .keeping = keeping});
        bundle->keeping.retention_ms = min64(
            max64(bundle->keeping.retention_ms, keeping.retention_ms), 10 * LONGEST_DURATION_MS);
        vec_push(&bundle->positions, *now);
        vec_push(&bundle->indexes, i);
    }
}

/* By topic, the longest extension that any other policy, deleted ones too, has given the group. */
static Map promises_to(const Extensions *others, const char *group) {
    size_t low = 0, high = others->all.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(others->all.items[middle].group, group) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    Map promised = {0};
    for (; low < others->all.count && text_equal(others->all.items[low].group, group); low++) {
        Extension *item = &others->all.items[low];
        const Kept *known = map_get(&promised, item->topic);
        if (!known || item->kept.until_ms > known->until_ms)
            map_put(&promised, item->topic, &item->kept);
    }
    return promised;
}

static void note_outcome(Pass *pass, const OffsetRules *rules, const Bundle *bundle,
                         const KafkaCommit *commit) {
    Group *group = bundle->group;
    OffsetFacts *facts = &pass->snapshot->offsets;
    bool unoffered = commit->error.kind == ERROR_UNSUPPORTED;
    size_t extended = 0;
    for (size_t i = 0; i < commit->count; i++) {
        bool taken = !kafka_commit_error(commit, i);
        size_t index = bundle->indexes.items[i];
        PositionWatch *watch = &group->watch.positions[index];
        if (taken || unoffered)
            watch->kept = offsets_record(rules, group, index, &bundle->keeping, taken);
        if (taken) {
            watch->has_epoch = false;
            watch->committed_ms = 0;
        }
        extended += taken;
    }
    if (unoffered)
        facts->support = SUPPORT_UNOFFERED;
    else if (commit->error.kind && commit->error.kind != ERROR_CONFLICT)
        offsets_note_failure(pass, rules, group, &commit->error);
    if (!extended)
        return;
    if (facts->support == SUPPORT_UNOFFERED)
        facts->support = SUPPORT_UNTESTED;
    pass->session->counters.offsets_extended += (int64_t)extended;
    const char *topic = bundle->positions.items->topic;
    const char *duration = DURATION_TEXT(bundle->keeping.retention_ms);
    log_info("extended offsets", LOG_TEXT("group", group->name), LOG_TEXT("topic", topic),
             LOG_NUMBER("partitions", extended),
             LOG_NUMBER("retentionMs", bundle->keeping.retention_ms));
    pass_event(pass, false, "OffsetsExtended", "offsets on topic %s now last %s, for group \"%s\"",
               topic, duration, group->name);
}

/* Drops the groups that cannot be read, and returns how many are left. One that fails may have
 * kept the others waiting for seconds, so those are then read again. */
static size_t read_afresh(Pass *pass, const OffsetRules *rules, Group **groups, size_t count,
                          KafkaGroupsPositions *fresh) {
    while (fresh->count != count) {
        kafka_groups_positions_clear(fresh);
        for (size_t i = 0; i < count; i++)
            vec_push(fresh, {.group = groups[i]->name});
        /* If the call fails as a whole, each item carries the error too. */
        (void)kafka_fetch_positions(pass->session->kafka, fresh, KAFKA_READ_STABLE, pass->deadline,
                                    nullptr);
        count = 0;
        vec_foreach (answer, fresh) {
            Group *group = groups[answer - fresh->items];
            if (!answer->error.kind)
                groups[count++] = group;
            else if (answer->error.kind != ERROR_CONFLICT)
                offsets_note_failure(pass, rules, group, &answer->error);
        }
    }
    return count;
}

static void extend_batch(Pass *pass, const OffsetRules *rules, Group **groups, size_t count,
                         const Extensions *others) {
    SCOPED(kafka_groups_positions_clear) KafkaGroupsPositions fresh = {0};
    SCOPED(bundles_clear) Bundles bundles = {0};
    SCOPED(kafka_commits_clear) KafkaCommits commits = {0};
    count = read_afresh(pass, rules, groups, count, &fresh);
    for (size_t i = 0; i < count; i++) {
        SCOPED(map_clear) Map promised = promises_to(others, groups[i]->name);
        bundle_group(rules, groups[i], &fresh.items[i].positions, &promised, &bundles);
    }
    vec_foreach (bundle, &bundles)
        vec_push(&commits, {bundle->group->name, bundle->positions.items, bundle->positions.count,
                            .retention_ms = bundle->keeping.retention_ms});
    (void)kafka_commit(pass->session->kafka, &commits, pass->deadline,
                       nullptr); /* each has its error */
    for (size_t i = 0; i < bundles.count; i++)
        note_outcome(pass, rules, &bundles.items[i], &commits.items[i]);
    for (size_t i = 0; i < count; i++)
        if (groups[i]->watch.retry_ms <= pass->snapshot->now_ms)
            text_replace(&groups[i]->watch.error, nullptr);
}

static void read_others(Pass *pass, Extensions *others) {
    Session *session = pass->session;
    AUTO_ERROR(error);
    AUTO_JSON *sections = state_section_of_others(session->state, EXTENSIONS_SECTION, session->k8s,
                                                  session->namespaces, pass->deadline, &error);
    /* Ours covers the records as they are kept now, which is better than none. */
    if (!sections)
        log_warn("extending without regard to other policies", LOG_CAUSE(&error));
    json_foreach_member (policy, section, sections)
        extensions_read(section, pass->snapshot->cluster_id, others);
}

void extend_due(Pass *pass, const OffsetRules *rules) {
    AUTO_FREE Group **due = NEW_ARRAY(Group *, pass->snapshot->groups.count);
    size_t count = 0;
    vec_foreach (group, &pass->snapshot->groups)
        if (is_due(rules, group))
            due[count++] = group;
    SCOPED(extensions_clear) Extensions others = {0};
    if (count)
        read_others(pass, &others);
    /* What is left over waits for the next pass, so that this one can still save and report. */
    Deadline enough = deadline_within(pass->deadline, deadline_left_ms(pass->deadline) / 2);
    for (size_t first = 0; first < count && deadline_left_ms(enough); first += GROUPS_PER_BATCH)
        extend_batch(pass, rules, due + first,
                     (size_t)min64(GROUPS_PER_BATCH, (int64_t)(count - first)), &others);
}

/* A position that we were allowed to commit, and so may borrow a partition from. */
static bool find_extended(const OffsetRules *rules, KafkaPosition *found) {
    const Plan *plan = rules->plan;
    vec_foreach (group, &plan->snapshot->groups) {
        for (size_t i = 0; i < group->positions.count; i++) {
            const TopicPlan *topic = &plan->topics.items[group->positions.items[i].topic];
            if (group->watch.positions[i].kept.extended &&
                offsets_may_write(plan, group->name, topic)) {
                *found = position_at(plan->snapshot, group, i);
                return true;
            }
        }
    }
    return false;
}

static void start_probe(Pass *pass, const OffsetRules *rules) {
    OffsetFacts *facts = &pass->snapshot->offsets;
    KafkaPosition position = {0};
    int64_t pause_ms = min64(PROBE_RETRY_MS, rules->shortest_ms / 16);
    if (pass->snapshot->now_ms - facts->tested_ms < pause_ms || !find_extended(rules, &position))
        return;
    SCOPED(kafka_commits_clear) KafkaCommits commits = {0};
    const KafkaCommit *commit =
        vec_push(&commits, {PROBE_GROUP, &position, 1, .retention_ms = PROBE_RETENTION_MS});
    (void)kafka_commit(pass->session->kafka, &commits, pass->deadline, nullptr);
    facts->tested_ms = pass->snapshot->now_ms;
    facts->support = commit->error.kind ? SUPPORT_UNTESTED : SUPPORT_TESTING;
    text_replace(&facts->test_error, text_copy(commit->error.message));
}

/* A broker that ignores a retention time says nothing. But it ignores a very short one too, and
 * that shows at its next sweep, long before a real position is at stake. */
void extend_verify(Pass *pass, const OffsetRules *rules) {
    OffsetFacts *facts = &pass->snapshot->offsets;
    bool is_out = facts->support == SUPPORT_TESTING ||
                  (facts->support == SUPPORT_IGNORED &&
                   pass->snapshot->now_ms - facts->tested_ms < rules->shortest_ms);
    if (facts->support == SUPPORT_UNTESTED)
        start_probe(pass, rules);
    SCOPED(view_clear) GroupView view = {0};
    if (is_out && view_read_positions(pass->session->kafka, PROBE_GROUP, KAFKA_READ_QUICK, &view,
                                      pass->deadline, nullptr))
        facts->support = offsets_judge_probe(rules, view.held.positions.count > 0);
}
