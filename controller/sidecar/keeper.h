/* Looks after one group for the sidecar: restores what is missing, and saves what has changed. */
#pragma once

#include "common/metrics.h"
#include "controller/ledger/restore.h"
#include "controller/ledger/store.h"
#include "controller/sidecar/pace.h"

/* Something for an event. They wait until the gate has been seen to. */
typedef struct {
    bool warning;
    const char *reason;
    char *text;
} Notice;

typedef struct {
    const char *group;
    GroupView view;
    Ledger *ledger; /* as we last read or wrote it; NULL before that */
    Pace pace;
    bool cleared;                    /* the consumer may start */
    bool behind;                     /* the broker has had something that `ledger` lacks */
    bool pruned;                     /* `ledger` has lost positions that the store still has */
    bool introduced;                 /* a group with no ledger has been reported */
    size_t told_missing;             /* positions on missing topics that have been reported */
    Error restore_error, save_error; /* as last reported */
    int64_t outcomes[FATE_COUNT], records_lost, saves, failures;
    VEC(Notice) notices;
} Keeper;

/* What a keeper works with. All is borrowed. */
typedef struct {
    Kafka *kafka;
    const LedgerStore *store;
    const char *cluster_id;
    int64_t save_interval_ms;
    Deadline deadline;
} Round;

/* Success sets `cleared`. `at_gate` says that the consumer has not started yet. */
bool keeper_restore(Keeper *keeper, const Round *round, bool at_gate, Error *error);
/* Saves if that is due, going by what keeper_restore saw. */
bool keeper_save(Keeper *keeper, const Round *round, Error *error);
/* Saves whatever has changed, due or not. */
bool keeper_save_now(Keeper *keeper, const Round *round, Error *error);

void keeper_notify(Keeper *keeper, bool warning, const char *reason, const char *format, ...)
    PRINTF_LIKE(4, 5);
void keeper_clear_notices(Keeper *keeper);
void keeper_export(const Keeper *keeper, Metrics *metrics);
void keeper_clear(Keeper *keeper);
