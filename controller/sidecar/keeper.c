#include "controller/sidecar/keeper.h"

#include "common/clock.h"
#include "common/log.h"

/* Each conflict means that another pod has saved, so few follow one another. */
constexpr int SAVE_ATTEMPTS = 5;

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
    latest_clear(&keeper->latest);
    error_clear(&keeper->restore_error);
    error_clear(&keeper->save_error);
    keeper_clear_notices(keeper);
}

/* What we know holds for one cluster, and the address may come to lead to another. */
static void follow_cluster(Keeper *keeper, const Round *round) {
    const Ledger *known = keeper->latest.ledger;
    if (known && text_equal(known->key.cluster_id, round->cluster_id))
        return;
    view_clear(&keeper->view);
    ledger_free(TAKE(keeper->ledger));
    latest_clear(&keeper->latest);
    keeper->latest = latest_new((LedgerKey){keeper->group, round->cluster_id, nullptr});
    keeper->urgent = keeper->write_failed = false;
}

static bool look(Keeper *keeper, const Round *round, Error *error) {
    follow_cluster(keeper, round);
    int64_t now_ms = clock_wall_ms();
    if (!view_read_members(round->kafka, keeper->group, &keeper->view, round->deadline, error) ||
        !view_read_positions(round->kafka, keeper->group, KAFKA_READ_QUICK, &keeper->view,
                             round->deadline, error))
        return false;
    keeper->viewed_ms = now_ms;
    keeper->urgent |= latest_note(&keeper->latest, &keeper->view, now_ms);
    return true;
}

/* A slower look, with the topics' ids and from a coordinator that has caught up. */
static bool capture(Keeper *keeper, const Round *round, Error *error) {
    int64_t now_ms = clock_wall_ms();
    Ledger *next =
        ledger_capture(round->kafka, keeper->latest.ledger, &keeper->view, round->deadline, error);
    if (!next)
        return false;
    keeper->viewed_ms = now_ms;
    keeper->urgent |= latest_replace(&keeper->latest, next, &keeper->view, now_ms);
    return true;
}

static bool load(Keeper *keeper, const Round *round, Error *error) {
    Ledger *ledger = ledger_load(round->store, keeper->latest.ledger->key, round->deadline, error);
    if (!ledger)
        return false;
    bool is_new = !keeper->ledger || !text_equal(ledger->revision, keeper->ledger->revision);
    pace_note_look(&keeper->pace, is_new, clock_wall_ms() - ledger->saved_ms,
                   0.5 + (double)jitter_ms(1000) / 1000, clock_steady_ms());
    if (is_new) {
        keeper->write_failed = false;
        keeper->urgent |= latest_rebase(&keeper->latest, keeper->ledger, ledger);
        /* The ledger may have brought the ids of topics that the last look had to leave out. */
        if (keeper->viewed_ms >= ledger->saved_ms)
            keeper->urgent |= latest_note(&keeper->latest, &keeper->view, keeper->viewed_ms);
    }
    ledger_free(keeper->ledger);
    keeper->ledger = ledger;
    return true;
}

static void hear(void *keeper, bool warning, const char *reason, const char *text) {
    keeper_notify(keeper, warning, reason, "%s", text);
}

static void report(Keeper *keeper, Restoration *restoration) {
    /* These stay in the ledger, in case the topic only seems to be gone, and come up each time. */
    size_t missing = restoration_count(restoration, RESTORE_TOPIC_MISSING);
    size_t kept = 0;
    vec_foreach (finding, &restoration->findings) {
        if (finding->result == RESTORE_TOPIC_MISSING && missing == keeper->told_missing)
            continue;
        keeper->outcomes[finding->result]++;
        if (finding->result == RESTORE_LIFTED)
            keeper->records_lost += finding->bound - finding->position.offset;
        restoration->findings.items[kept++] = *finding;
    }
    restoration->findings.count = kept;
    keeper->told_missing = missing;
    restoration_report(restoration, keeper->group, hear, keeper);
}

static bool restore(Keeper *keeper, const Round *round, bool at_gate, Error *error) {
    SCOPED(restoration_clear) Restoration restoration = {0};
    for (bool reload = at_gate || !keeper->ledger;; reload = true) {
        if ((reload && !load(keeper, round, error)) ||
            !restore_examine(round->kafka, keeper->latest.ledger, &keeper->view,
                             at_gate ? RESTORE_AND_LIFT : RESTORE_MISSING, &restoration,
                             round->deadline, error))
            return false;
        /* What we know can tell that nothing is to be done. But another pod may have saved since,
         * or someone may have run `offsets forget`, so a commit waits for the store's word. */
        if (reload || !restoration_commits(&restoration))
            break;
    }
    bool complete =
        restore_commit(round->kafka, keeper->group, &restoration, round->deadline, error);
    Ledger *pruned = restoration_prune(&restoration, keeper->latest.ledger);
    report(keeper, &restoration);
    if (pruned) {
        latest_replace(&keeper->latest, pruned, &(GroupView){0}, 0);
        keeper->urgent = true;
    }
    return complete;
}

bool keeper_restore(Keeper *keeper, const Round *round, bool at_gate, Error *error) {
    if (!look(keeper, round, error) ||
        (!keeper->view.members && !restore(keeper, round, at_gate, error)))
        return false;
    keeper->cleared = true;
    return true;
}

void keeper_learn_topics(Keeper *keeper, const Round *round) {
    if (keeper->latest.ledger && latest_lacks_topic(&keeper->latest, &keeper->view))
        capture(keeper, round, nullptr);
}

/* A group with neither a ledger nor commits is new, misspelled, or on the wrong cluster. */
static void introduce(Keeper *keeper, const Round *round) {
    keeper->introduced = true;
    if (keeper->ledger->revision || keeper->view.held.positions.count)
        return;
    SCOPED(ledgers_clear) Ledgers others = {0};
    SCOPED(strings_clear) Strings faults = {0};
    (void)ledger_list(round->store, keeper->group, &others, &faults, round->deadline, nullptr);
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

static bool is_behind(const Keeper *keeper) {
    return !ledger_same_positions(keeper->latest.ledger, keeper->ledger) ||
           latest_lacks_topic(&keeper->latest, &keeper->view);
}

static bool write_changes(Keeper *keeper, const Round *round, Error *error) {
    if (!capture(keeper, round, error))
        return false;
    /* After a failure, only a write can show that saving works again. */
    if (keeper->write_failed || !ledger_same_positions(keeper->latest.ledger, keeper->ledger)) {
        AUTO(Ledger) *next = ledger_merge(keeper->latest.ledger, &(GroupView){0}, nullptr);
        text_replace(&next->revision, text_copy(keeper->ledger->revision));
        keeper->write_failed = !ledger_save(round->store, next, round->deadline, error);
        if (keeper->write_failed)
            return false;
        pace_note_save(&keeper->pace, clock_steady_ms());
        keeper->saves++;
        log_debug("saved positions", LOG_TEXT("group", keeper->group),
                  LOG_NUMBER("partitions", next->positions.count));
        ledger_free(keeper->ledger);
        keeper->ledger = TAKE(next);
    }
    keeper->urgent = false;
    return true;
}

static bool save_at_once(Keeper *keeper, const Round *round, Error *error) {
    AUTO_ERROR(failure);
    for (int attempt = 0; attempt < SAVE_ATTEMPTS; attempt++) {
        if (load(keeper, round, &failure) && write_changes(keeper, round, &failure))
            return true;
        if (failure.kind != ERROR_CONFLICT)
            return error_copy(error, &failure);
    }
    return true; /* other pods have saved meanwhile, with positions as young as ours */
}

static bool save_if_due(Keeper *keeper, const Round *round, Error *error) {
    Pace *pace = &keeper->pace;
    int64_t interval_ms = round->save_interval_ms;
    if (!is_behind(keeper) ||
        !pace_may_look(pace, keeper->view.members, interval_ms, clock_steady_ms()))
        return true;
    if (!pace->is_writer && !load(keeper, round, error))
        return false;
    return !is_behind(keeper) || !pace_may_save(pace, interval_ms, clock_steady_ms()) ||
           write_changes(keeper, round, error);
}

bool keeper_save(Keeper *keeper, const Round *round, Error *error) {
    follow_cluster(keeper, round);
    if (!keeper->ledger && !load(keeper, round, error))
        return false;
    if (!keeper->introduced)
        introduce(keeper, round);
    if (keeper->urgent || keeper->save_error.kind)
        return save_at_once(keeper, round, error);
    AUTO_ERROR(failure);
    if (save_if_due(keeper, round, &failure))
        return true;
    return failure.kind == ERROR_CONFLICT ? load(keeper, round, error)
                                          : error_copy(error, &failure);
}

bool keeper_save_now(Keeper *keeper, const Round *round, Error *error) {
    return look(keeper, round, error) && save_at_once(keeper, round, error);
}
