/* Where ledgers are kept: as KafkaOffsetLedgers in a namespace, or in one file. Many processes may
 * share a store. A ledger that is corrupt (ERROR_INVALID) or of a newer format (ERROR_UNSUPPORTED)
 * cannot be loaded, and so cannot be saved over. The caller owns the ledgers returned. */
#pragma once

#include "controller/state/ledger/backend.h"

/* A ledger that was never saved is empty, and has no revision. */
[[nodiscard]] Ledger *ledger_load(const LedgerStore *store, LedgerKey key, Deadline deadline,
                                  Error *error);
/* Stamps the ledger and gives it its new revision. ERROR_CONFLICT unless the store still has the
 * revision that the ledger has. */
[[nodiscard]] bool ledger_save(const LedgerStore *store, Ledger *ledger, Deadline deadline,
                               Error *error);
/* One that is gone already is no error. */
[[nodiscard]] bool ledger_remove(const LedgerStore *store, LedgerKey key, Deadline deadline,
                                 Error *error);
/* Appends those of one group, or of all for null. Each that cannot be read adds a sentence to
 * `faults`. */
[[nodiscard]] bool ledger_list(const LedgerStore *store, const char *group, Ledgers *ledgers,
                               Strings *faults, Deadline deadline, Error *error);
