/* Looks after one group for the sidecar: restores what is missing, and saves what has changed. */
#pragma once

#include "common/metrics.h"
#include "controller/sidecar/latest.h"
#include "controller/sidecar/pace.h"
#include "controller/state/ledger/restore.h"
#include "controller/state/ledger/store.h"

/* Something for an event. They wait until the gate has been seen to. */
typedef struct {
    bool warning;
    const char *reason;
    char *text;
} Notice;

typedef struct {
    const char *group;
    GroupView view;
    int64_t viewed_ms; /* when its positions were read, by the wall clock */
    Ledger *ledger;    /* as we last read or wrote it; null before that */
    Latest latest;     /* what the ledger should hold; it has none until Kafka has answered */
    Pace pace;
    bool cleared;                    /* the consumer may start */
    bool urgent;                     /* the ledger may hold a position that would skip records */
    bool write_failed;               /* and nobody has saved since */
    bool introduced;                 /* a group with no ledger has been reported */
    size_t told_missing;             /* positions on missing topics that have been reported */
    Error restore_error, save_error; /* as last reported */
    int64_t outcomes[RESTORE_COUNT], records_lost, saves, failures;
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
[[nodiscard]] bool keeper_restore(Keeper *keeper, const Round *round, bool at_gate, Error *error);
/* Reads the ids of the topics that keeper_restore saw for the first time, so that their positions
 * are remembered even if the store is out of reach. A failure shows at the next save. */
void keeper_learn_topics(Keeper *keeper, const Round *round);
/* Saves if that is due, going by what keeper_restore saw. */
[[nodiscard]] bool keeper_save(Keeper *keeper, const Round *round, Error *error);
/* Saves whatever has changed, due or not. */
[[nodiscard]] bool keeper_save_now(Keeper *keeper, const Round *round, Error *error);

void keeper_notify(Keeper *keeper, bool warning, const char *reason, const char *format, ...)
    PRINTF_LIKE(4, 5);
void keeper_clear_notices(Keeper *keeper);
void keeper_export(const Keeper *keeper, Metrics *metrics);
void keeper_clear(Keeper *keeper);
