#include "controller/sidecar/stand_in.h"

#include "common/log.h"
#include "controller/kafka/client/positions.h"

bool stand_in_restore_files(const StandIn *stand_in, Keeper *keeper, const Round *round,
                            Error *error) {
    if (stand_in->files.kind != FILES_LIBRDKAFKA)
        return true;
    SCOPED(view_clear) GroupView view = {};
    if (!view_read_positions(round->kafka, stand_in->group, KAFKA_READ_STABLE, &view,
                             round->deadline, error))
        return false;
    size_t count = 0;
    vec_foreach (position, &view.held.positions) {
        bool written = false;
        if (!position_files_restore(&stand_in->files, position, &written, error))
            return false;
        count += written;
    }
    if (count) {
        log_info("restored offset files", LOG_TEXT("group", stand_in->group),
                 LOG_NUMBER("files", count));
        keeper_notify(keeper, false, "OffsetsRestored", "group \"%s\": restored %zu files in %s",
                      stand_in->group, count, stand_in->files.folder);
    }
    return true;
}

static bool has_same(const KafkaPositions *positions, const KafkaPosition *position) {
    const KafkaPosition *found = positions_find(positions, position);
    return found && found->offset == position->offset;
}

bool stand_in_commit(StandIn *stand_in, const Round *round, Error *error) {
    AUTO(Ledger) *now = ledger_new((LedgerKey){stand_in->group, round->cluster_id, nullptr});
    SCOPED(view_clear) GroupView view = {};
    if (!position_files_read(&stand_in->files, now, error) ||
        !view_read_positions(round->kafka, stand_in->group, KAFKA_READ_QUICK, &view,
                             round->deadline, error))
        return false;
    AUTO_FREE KafkaPosition *positions = NEW_ARRAY(KafkaPosition, now->positions.count);
    SCOPED(kafka_commits_clear) KafkaCommits commits = {};
    KafkaCommit *commit = vec_push(&commits, {stand_in->group, .positions = positions});
    vec_foreach (position, &now->positions) {
        /* A file that has stood still may be a restored one, for a partition of another pod. */
        bool yields = stand_in->first && has_same(&stand_in->first->positions, position) &&
                      positions_find(&view.held.positions, position);
        if (!yields && !has_same(&view.held.positions, position))
            positions[commit->count++] = *position;
    }
    (void)kafka_commit(round->kafka, &commits, round->deadline, nullptr); /* each has its error */
    for (size_t i = 0; i < commit->count; i++) {
        const Error *refusal = kafka_commit_error(commit, i);
        /* A file outlives its topic. */
        if (refusal && refusal->kind != ERROR_NOT_FOUND)
            return error_set(error, refusal->kind, "%s/%d: %s", positions[i].topic,
                             positions[i].partition, refusal->message);
    }
    if (!stand_in->first)
        stand_in->first = TAKE(now);
    return true;
}

void stand_in_clear(StandIn *stand_in) {
    ledger_free(stand_in->first);
    free(stand_in->group);
}
