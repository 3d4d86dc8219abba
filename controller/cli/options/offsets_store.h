/* Which ledger store a command's flags name. */
#pragma once

#include "common/clock.h"
#include "controller/cli/options/shared_options.h"
#include "controller/state/ledger/store.h"

constexpr int64_t OFFSETS_COMMAND_LIMIT_MS = 5 * MINUTE_MS;

/* --ledger-file. A command that has it has kubernetes_options too. */
extern const OptionGroup ledger_options;

/* A store, with what it borrows. A zeroed one can be closed. */
typedef struct {
    LedgerStore store;
    K8sConfig *config;
} OpenStore;

/* Talks to no server. */
[[nodiscard]] bool call_open_store(const Call *call, OpenStore *open, Error *error);
void open_store_close(OpenStore *open);
