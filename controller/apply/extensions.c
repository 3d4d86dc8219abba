/* Commits idle groups' positions again, with a retention time. */
#include "controller/state/extensions.h"
#include "common/log.h"
#include "common/number.h"
#include "controller/apply/applier.h"

/* Nothing fences these commits, so few groups share the time between a read and its commits. */
constexpr int GROUPS_PER_BATCH = 25;
constexpr int PROBE_RETENTION_MS = 1;

/* A few groups, with the results of each, and their positions as they were just read. */
typedef struct {
    Results groups[GROUPS_PER_BATCH];
    size_t count;
    KafkaGroupsPositions fresh;
} Batch;

static KafkaPosition position_of(const Action *action) {
    return (KafkaPosition){action->topic->topic->name, action->partition, KAFKA_NO_EPOCH,
                           action->offset, ""};
}

/* A conflict is a group that has come back to life. */
static void conclude(Result *result, const Error *error) {
    if (error && error->kind == ERROR_UNSUPPORTED)
        result->state = RESULT_MOOT;
    else if (!error || error->kind != ERROR_CONFLICT)
        result_conclude(result, error);
}

/* Drops the groups that cannot be read. One that fails may have kept the others waiting for
 * seconds, so those are then read again. */
static void read_afresh(const Observer *servers, Batch *batch) {
    while (batch->fresh.count != batch->count) {
        kafka_groups_positions_clear(&batch->fresh);
        for (size_t i = 0; i < batch->count; i++)
            vec_push(&batch->fresh, {.group = batch->groups[i].items->action->group});
        /* If the call fails as a whole, each item carries the error too. */
        (void)kafka_fetch_positions(servers->kafka, &batch->fresh, KAFKA_READ_STABLE,
                                    servers->deadline, nullptr);
        batch->count = 0;
        vec_foreach (answer, &batch->fresh) {
            Results group = batch->groups[answer - batch->fresh.items];
            if (!answer->error.kind)
                batch->groups[batch->count++] = group;
            else if (answer->error.kind != ERROR_CONFLICT)
                vec_foreach (result, &group)
                    result_conclude(result, &answer->error);
        }
    }
}

static int compare_to_extension(const void *action, const void *extension) {
    const Action *a = action;
    const Extension *b = extension;
    return strcmp(a->group, b->group) ?: strcmp(a->topic->topic->name, b->topic);
}

/* The longest extension that any other policy has given the group on that topic. */
static int64_t promised_until_ms(const Extensions *others, const Action *action) {
    const Extension *item = vec_search(&others->all, action, compare_to_extension);
    while (item && item > others->all.items && !compare_to_extension(action, item - 1))
        item--;
    int64_t until_ms = 0;
    for (; item && item < others->all.items + others->all.count &&
           !compare_to_extension(action, item);
         item++)
        until_ms = max64(until_ms, item->kept.until_ms);
    return until_ms;
}

/* One commit for each group and topic, of the positions that have not moved. */
static void extend_batch(const Applier *applier, Batch *batch, const Extensions *others) {
    read_afresh(&applier->servers, batch);
    size_t most = 0;
    for (size_t i = 0; i < batch->count; i++)
        most += batch->groups[i].count;
    AUTO_FREE KafkaPosition *positions = NEW_ARRAY(KafkaPosition, most);
    AUTO_FREE Result **sent = NEW_ARRAY(Result *, most);
    SCOPED(kafka_commits_clear) KafkaCommits commits = {};
    for (size_t i = 0, count = 0; i < batch->count; i++) {
        KafkaCommit *commit = nullptr;
        vec_foreach (result, &batch->groups[i]) {
            const Action *action = result->action;
            KafkaPosition seen = position_of(action);
            const KafkaPosition *now = positions_find(&batch->fresh.items[i].positions, &seen);
            if (!now || now->offset != seen.offset)
                continue;
            if (!commit || sent[count - 1]->action->topic != action->topic)
                commit = vec_push(&commits, {action->group, &positions[count],
                                             .retention_ms = promised_until_ms(others, action) -
                                                             applier->plan->facts->now_ms});
            commit->retention_ms =
                min64(max64(commit->retention_ms, action->extension.retention_ms),
                      10 * LONGEST_DURATION_MS);
            commit->count++;
            positions[count] = *now;
            sent[count++] = result;
        }
    }
    (void)kafka_commit(applier->servers.kafka, &commits, applier->servers.deadline, nullptr);
    vec_foreach (commit, &commits) {
        for (size_t i = 0; i < commit->count; i++) {
            Result *result = sent[&commit->positions[i] - positions];
            result->value = commit->retention_ms;
            conclude(result, kafka_commit_error(commit, i));
        }
    }
    kafka_groups_positions_clear(&batch->fresh);
    batch->count = 0;
}

void apply_extensions(const Applier *applier, Results *results) {
    Deadline deadline = applier->servers.deadline;
    SCOPED(extensions_clear) Extensions others = {};
    AUTO_ERROR(error);
    /* Ours covers the records as they are kept now, which is better than none. */
    if (!extensions_of_others(applier->state, applier->servers.k8s, applier->namespaces,
                              applier->plan->facts->cluster_id, deadline, &others, &error))
        log_warn("extending without regard to other policies", LOG_CAUSE(&error));
    /* What is left over waits for the next pass, so that this one can still save and report. */
    Deadline enough = deadline_within(deadline, deadline_left_ms(deadline) / 2);
    Batch batch = {};
    results_group_foreach(group, results) {
        batch.groups[batch.count++] = group;
        bool is_last = group.items + group.count == results->items + results->count;
        if (!deadline_left_ms(enough))
            return;
        if (is_last || batch.count == GROUPS_PER_BATCH)
            extend_batch(applier, &batch, &others);
    }
}

void apply_probe(const Applier *applier, Results *results) {
    KafkaPosition position = position_of(results->items->action);
    SCOPED(kafka_commits_clear) KafkaCommits commits = {};
    const KafkaCommit *commit =
        vec_push(&commits, {PROBE_GROUP, &position, 1, .retention_ms = PROBE_RETENTION_MS});
    (void)kafka_commit(applier->servers.kafka, &commits, applier->servers.deadline, nullptr);
    result_conclude(results->items, &commit->error);
}
