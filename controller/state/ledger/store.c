#include "controller/state/ledger/store.h"

#include <limits.h>
#include <unistd.h>

#include "common/clock.h"

static const LedgerBackend *backend_of(const LedgerStore *store) {
    return store->path ? &file_backend : &resource_backend;
}

Ledger *ledger_load(const LedgerStore *store, LedgerKey key, Deadline deadline, Error *error) {
    return backend_of(store)->load(store, key, deadline, error);
}

bool ledger_save(const LedgerStore *store, Ledger *ledger, Deadline deadline, Error *error) {
    if (ledger->positions.count > LEDGER_LIMIT_POSITIONS)
        return error_set(error, ERROR_INVALID, "the group has more than %d positions",
                         LEDGER_LIMIT_POSITIONS);
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, HOST_NAME_MAX);
    text_replace(&ledger->saved_by, text_copy(host));
    ledger->saved_ms = clock_wall_ms();
    return backend_of(store)->save(store, ledger, deadline, error);
}

bool ledger_remove(const LedgerStore *store, LedgerKey key, Deadline deadline, Error *error) {
    return backend_of(store)->remove(store, key, deadline, error);
}

bool ledger_list(const LedgerStore *store, const char *group, Ledgers *ledgers, Strings *faults,
                 Deadline deadline, Error *error) {
    return backend_of(store)->list(store, group, ledgers, faults, deadline, error);
}
