#include "controller/state/ledger/restore.h"

#include "controller/kafka/client/partitions.h"

constexpr int64_t NOT_HELD = -1;

void restoration_clear(Restoration *restoration) {
    vec_clear(&restoration->findings);
    error_clear(&restoration->failure);
}

size_t restoration_count(const Restoration *restoration, RestoreResult result) {
    size_t count = 0;
    vec_foreach (finding, &restoration->findings)
        count += finding->result == result;
    return count;
}

const Finding *restoration_find(const Restoration *restoration, const KafkaPosition *like) {
    return vec_search(&restoration->findings, like, position_compare);
}

size_t restoration_commits(const Restoration *restoration) {
    return restoration_count(restoration, RESTORE_RESTORED) +
           restoration_count(restoration, RESTORE_LIFTED);
}

int64_t finding_offset(const Finding *finding) {
    return finding->result == RESTORE_LIFTED ? finding->bound : finding->position.offset;
}

static int64_t offset_held(const GroupView *view, const KafkaPosition *like) {
    const KafkaPosition *held = positions_find(&view->held.positions, like);
    return held ? held->offset : NOT_HELD;
}

/* The broker's own position, which is examined only to see whether it needs lifting. */
static bool is_brokers_own(const Finding *finding) {
    return finding->held_offset == finding->position.offset;
}

static void fail(Restoration *restoration, Finding *finding, const Error *cause) {
    /* A position that the broker has holds nothing up, unless it is known to need lifting. */
    bool matters = !is_brokers_own(finding) || finding->result == RESTORE_LIFTED;
    finding->result = RESTORE_FAILED;
    if (matters && !restoration->failure.kind)
        error_store(&restoration->failure, cause->kind, "%s/%d: %s", finding->position.topic,
                    finding->position.partition, cause->message);
}

static void gather(const Ledger *ledger, const GroupView *view, RestoreScope scope,
                   Restoration *restoration) {
    vec_foreach (position, &ledger->positions) {
        int64_t held = offset_held(view, position);
        if (held == NOT_HELD || (scope == RESTORE_OVERWRITE && held != position->offset))
            vec_push(&restoration->findings, {*position, .held_offset = held});
    }
    if (scope == RESTORE_AND_LIFT)
        vec_foreach (position, &view->held.positions)
            vec_push(&restoration->findings, {*position, .held_offset = position->offset});
    vec_sort(&restoration->findings, position_compare);
}

static void check_topic(const Ledger *ledger, const KafkaMetadata *metadata,
                        Restoration *restoration, Finding *finding) {
    const KafkaTopic *topic = kafka_metadata_topic(metadata, finding->position.topic);
    if (!topic)
        fail(restoration, finding, &(Error){ERROR_FAILED, "the broker left out the topic"});
    else if (topic->error.kind == ERROR_NOT_FOUND)
        finding->result = RESTORE_TOPIC_MISSING;
    else if (topic->error.kind)
        fail(restoration, finding, &topic->error);
    else if (!is_brokers_own(finding) && ledger_topic_was_replaced(ledger, topic))
        finding->result = RESTORE_TOPIC_RECREATED;
}

/* Compares each position that is still a candidate with one end of its log. */
static bool check_bound(Kafka *kafka, int64_t which, Restoration *restoration, Deadline deadline,
                        Error *error) {
    SCOPED(kafka_offset_queries_clear) KafkaOffsetQueries queries = {0};
    AUTO_FREE Finding **asked = NEW_ARRAY(Finding *, restoration->findings.count);
    vec_foreach (finding, &restoration->findings) {
        if (finding->result != RESTORE_RESTORED ||
            (which == KAFKA_LATEST && is_brokers_own(finding)))
            continue;
        asked[queries.count] = finding;
        vec_push(&queries, {finding->position.topic, finding->position.partition, .at_ms = which});
    }
    if (!kafka_list_offsets(kafka, &queries, deadline, error))
        return false;
    vec_foreach (query, &queries) {
        Finding *finding = asked[query - queries.items];
        finding->bound = query->offset;
        if (query->error.kind)
            fail(restoration, finding, &query->error);
        else if (query->offset < 0)
            fail(restoration, finding, &(Error){ERROR_FAILED, "the leader told no offset"});
        else if (which == KAFKA_LATEST && finding->position.offset > query->offset)
            finding->result = RESTORE_PAST_END;
        else if (which == KAFKA_EARLIEST && finding->position.offset < query->offset)
            finding->result = RESTORE_LIFTED;
    }
    return true;
}

bool restore_examine(Kafka *kafka, const Ledger *ledger, const GroupView *view, RestoreScope scope,
                     Restoration *restoration, Deadline deadline, Error *error) {
    restoration_clear(restoration);
    gather(ledger, view, scope, restoration);
    if (!restoration->findings.count)
        return true;
    SCOPED(strings_clear) Strings topics = {0};
    vec_foreach (finding, &restoration->findings)
        if (!topics.count || !text_equal(topics.items[topics.count - 1], finding->position.topic))
            strings_add(&topics, finding->position.topic);
    SCOPED(kafka_metadata_clear) KafkaMetadata metadata = {0};
    /* The gate is passed once, where a running sidecar just looks again at its next check. */
    const KafkaPositions *expected = scope == RESTORE_AND_LIFT ? &ledger->positions : nullptr;
    if (!ledger_read_metadata(kafka, ledger, &topics, expected, &metadata, deadline, error))
        return false;
    vec_foreach (finding, &restoration->findings)
        check_topic(ledger, &metadata, restoration, finding);
    if (!check_bound(kafka, KAFKA_LATEST, restoration, deadline, error) ||
        !check_bound(kafka, KAFKA_EARLIEST, restoration, deadline, error))
        return false;
    vec_keep(finding, &restoration->findings,
             !is_brokers_own(finding) || finding->result == RESTORE_LIFTED);
    return true;
}

static void commit_unchanged(Kafka *kafka, const char *group, const GroupView *view,
                             Restoration *restoration, Deadline deadline) {
    AUTO_FREE KafkaPosition *positions = NEW_ARRAY(KafkaPosition, restoration->findings.count);
    SCOPED(kafka_commits_clear) KafkaCommits commits = {0};
    KafkaCommit *commit = vec_push(&commits, {.group = group, .positions = positions});
    vec_foreach (finding, &restoration->findings) {
        if (!restore_result_commits(finding->result))
            continue;
        if (offset_held(view, &finding->position) != finding->held_offset) {
            finding->result = RESTORE_OVERTAKEN;
            continue;
        }
        KafkaPosition *position = &positions[commit->count++];
        *position = finding->position;
        position->offset = finding_offset(finding);
        if (finding->result == RESTORE_LIFTED)
            position->leader_epoch = KAFKA_NO_EPOCH;
    }
    (void)kafka_commit(kafka, &commits, deadline, nullptr); /* each position carries its error */
    size_t index = 0;
    vec_foreach (finding, &restoration->findings) {
        const Error *refusal =
            restore_result_commits(finding->result) ? kafka_commit_error(commit, index++) : nullptr;
        if (refusal && refusal->kind == ERROR_CONFLICT)
            finding->result = RESTORE_OVERTAKEN;
        else if (refusal)
            fail(restoration, finding, refusal);
    }
}

bool restore_commit(Kafka *kafka, const char *group, Restoration *restoration, Deadline deadline,
                    Error *error) {
    if (restoration_commits(restoration)) {
        SCOPED(view_clear) GroupView view = {0};
        AUTO_ERROR(unread);
        if (view_read_positions(kafka, group, KAFKA_READ_STABLE, &view, deadline, &unread))
            commit_unchanged(kafka, group, &view, restoration, deadline);
        else
            vec_foreach (finding, &restoration->findings)
                if (restore_result_commits(finding->result))
                    fail(restoration, finding, &unread);
    }
    return !restoration->failure.kind || error_copy(error, &restoration->failure);
}

Ledger *restoration_prune(const Restoration *restoration, const Ledger *ledger) {
    if (!restoration_count(restoration, RESTORE_PAST_END) &&
        !restoration_count(restoration, RESTORE_TOPIC_RECREATED))
        return nullptr;
    Ledger *rest = ledger_new(ledger->key);
    vec_foreach (position, &ledger->positions) {
        const Finding *finding = restoration_find(restoration, position);
        /* A log that grows past the position again holds other records there. */
        if (!finding ||
            (finding->result != RESTORE_PAST_END && finding->result != RESTORE_TOPIC_RECREATED))
            ledger_add(rest, position, ledger_topic_id(ledger, position->topic));
    }
    return rest;
}
