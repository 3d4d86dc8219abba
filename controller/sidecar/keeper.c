#include "controller/sidecar/keeper.h"

#include "common/clock.h"
#include "common/log.h"

/* Each conflict means that another pod has saved, so few follow one another. */
#define SAVE_ATTEMPTS 5

void keeper_notify(Keeper *keeper, bool warning, const char *reason, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vec_push(&keeper->notices, {warning, reason, text_vformat(format, arguments)});
    va_end(arguments);
}

void keeper_clear_notices(Keeper *keeper) {
    vec_foreach (notice, &keeper->notices)
        free(notice->text);
    vec_clear(&keeper->notices);
}

void keeper_clear(Keeper *keeper) {
    view_clear(&keeper->view);
    ledger_free(TAKE(keeper->ledger));
    error_clear(&keeper->restore_error);
    error_clear(&keeper->save_error);
    keeper_clear_notices(keeper);
}

static bool has_ledger(const Keeper *keeper, const Round *round) {
    return keeper->ledger && text_equal(keeper->ledger->key.cluster_id, round->cluster_id);
}

static bool load(Keeper *keeper, const Round *round, Error *error) {
    LedgerKey key = {keeper->group, round->cluster_id, NULL};
    Ledger *ledger = ledger_load(round->store, key, round->deadline, error);
    if (!ledger)
        return false;
    bool is_new = !keeper->ledger || !text_equal(ledger->revision, keeper->ledger->revision);
    pace_note_look(&keeper->pace, is_new, clock_wall_ms() - ledger->saved_ms,
                   0.5 + (double)jitter_ms(1000) / 1000, clock_steady_ms());
    ledger_free(keeper->ledger);
    keeper->ledger = ledger;
    keeper->behind = keeper->pruned = false;
    return true;
}

static void hear(void *keeper, bool warning, const char *reason, const char *text) {
    keeper_notify(keeper, warning, reason, "%s", text);
}

static void report(Keeper *keeper, Restoration *restoration) {
    /* These stay in the ledger, in case the topic only seems to be gone, and come up each time. */
    size_t missing = restoration_count(restoration, FATE_TOPIC_MISSING);
    size_t kept = 0;
    vec_foreach (finding, &restoration->findings) {
        if (finding->fate == FATE_TOPIC_MISSING && missing == keeper->told_missing)
            continue;
        keeper->outcomes[finding->fate]++;
        if (finding->fate == FATE_LIFTED)
            keeper->records_lost += finding->bound - finding->position.offset;
        restoration->findings.items[kept++] = *finding;
    }
    restoration->findings.count = kept;
    keeper->told_missing = missing;
    restoration_report(restoration, keeper->group, hear, keeper);
}

static bool restore(Keeper *keeper, const Round *round, RestoreScope scope, bool reload,
                    Error *error) {
    SCOPED(restoration_clear) Restoration restoration = {0};
    for (;; reload = true) {
        if ((reload && !load(keeper, round, error)) ||
            !restore_examine(round->kafka, keeper->ledger, &keeper->view, scope, &restoration,
                             round->deadline, error))
            return false;
        /* Our copy can tell that nothing is to be done. But another pod may have saved since, or
         * someone may have run `offsets forget`, so it is never what gets committed. */
        if (reload || !restoration_commits(&restoration))
            break;
    }
    bool complete =
        restore_commit(round->kafka, keeper->group, &restoration, round->deadline, error);
    keeper->pruned |= restoration_prune(&restoration, keeper->ledger);
    report(keeper, &restoration);
    return complete;
}

bool keeper_restore(Keeper *keeper, const Round *round, bool at_gate, Error *error) {
    GroupView *view = &keeper->view;
    size_t held_before = view->held.positions.count;
    if (!view_read_members(round->kafka, keeper->group, view, round->deadline, error) ||
        !view_read_positions(round->kafka, keeper->group, KAFKA_READ_QUICK, view, round->deadline,
                             error))
        return false;
    bool reload = at_gate || !has_ledger(keeper, round) ||
                  (keeper->behind && view->held.positions.count < held_before);
    if (!view->members &&
        !restore(keeper, round, at_gate ? RESTORE_AND_LIFT : RESTORE_MISSING, reload, error))
        return false;
    keeper->cleared = true;
    return true;
}

/* A group with neither a ledger nor commits is new, misspelled, or on the wrong cluster. */
static void introduce(Keeper *keeper, const Round *round) {
    keeper->introduced = true;
    if (keeper->ledger->revision || keeper->view.held.positions.count)
        return;
    SCOPED(ledgers_clear) Ledgers others = {0};
    SCOPED(strings_clear) Strings faults = {0};
    ledger_list(round->store, keeper->group, &others, &faults, round->deadline, NULL);
    vec_foreach (other, &others) {
        const char *cluster_id = (*other)->key.cluster_id;
        if (text_equal(cluster_id, round->cluster_id))
            continue;
        log_warn("did not restore positions that were saved on another cluster",
                 LOG_TEXT("group", keeper->group), LOG_TEXT("savedOn", cluster_id),
                 LOG_TEXT("cluster", round->cluster_id));
        keeper_notify(keeper, true, "OffsetsNotRestored",
                      "its positions were saved on cluster %s, and this is %s: group \"%s\"",
                      cluster_id, round->cluster_id, keeper->group);
        return;
    }
    if (!keeper->view.members)
        log_warn("the group has no commits and no ledger; unless it is new, check its name",
                 LOG_TEXT("group", keeper->group));
}

static bool differs(const Keeper *keeper) {
    AUTO(Ledger) *merged = ledger_merge(keeper->ledger, &keeper->view, NULL);
    return !ledger_same_positions(merged, keeper->ledger);
}

static bool write_changes(Keeper *keeper, const Round *round, Error *error) {
    AUTO(Ledger) *next =
        ledger_capture(round->kafka, keeper->ledger, &keeper->view, round->deadline, error);
    if (!next)
        return false;
    if (keeper->pruned || !ledger_same_positions(next, keeper->ledger)) {
        if (!ledger_save(round->store, next, round->deadline, error))
            return false;
        pace_note_save(&keeper->pace, clock_steady_ms());
        keeper->saves++;
        log_debug("saved positions", LOG_TEXT("group", keeper->group),
                  LOG_NUMBER("partitions", next->positions.count));
        ledger_free(keeper->ledger);
        keeper->ledger = TAKE(next);
    }
    keeper->behind = keeper->pruned = false;
    return true;
}

static bool save_if_due(Keeper *keeper, const Round *round, Error *error) {
    Pace *pace = &keeper->pace;
    int64_t interval_ms = round->save_interval_ms;
    if (keeper->pruned)
        return write_changes(keeper, round, error);
    keeper->behind |= differs(keeper);
    if (!keeper->behind ||
        !pace_may_look(pace, keeper->view.members, interval_ms, clock_steady_ms()))
        return true;
    if (!pace->is_writer && !load(keeper, round, error))
        return false;
    keeper->behind = differs(keeper);
    return !keeper->behind || !pace_may_save(pace, interval_ms, clock_steady_ms()) ||
           write_changes(keeper, round, error);
}

bool keeper_save(Keeper *keeper, const Round *round, Error *error) {
    if (!has_ledger(keeper, round) && !load(keeper, round, error))
        return false;
    if (!keeper->introduced)
        introduce(keeper, round);
    AUTO_ERROR(failure);
    if (save_if_due(keeper, round, &failure))
        return true;
    return failure.kind == ERROR_CONFLICT ? load(keeper, round, error)
                                          : error_copy(error, &failure);
}

bool keeper_save_now(Keeper *keeper, const Round *round, Error *error) {
    AUTO_ERROR(failure);
    for (int attempt = 0; attempt < SAVE_ATTEMPTS; attempt++) {
        if (view_read_positions(round->kafka, keeper->group, KAFKA_READ_QUICK, &keeper->view,
                                round->deadline, &failure) &&
            load(keeper, round, &failure) && write_changes(keeper, round, &failure))
            return true;
        if (failure.kind != ERROR_CONFLICT)
            return error_copy(error, &failure);
    }
    return true; /* other pods have saved meanwhile, with positions as young as ours */
}
