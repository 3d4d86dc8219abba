/* The two kinds of store, with the calls of store.h. Private to this folder. */
#pragma once

#include "controller/ledger/store.h"

typedef struct {
    Ledger *(*load)(const LedgerStore *, LedgerKey, Deadline, Error *);
    bool (*save)(const LedgerStore *, Ledger *, Deadline, Error *);
    bool (*remove)(const LedgerStore *, LedgerKey, Deadline, Error *);
    bool (*list)(const LedgerStore *, const char *, Ledgers *, Strings *, Deadline, Error *);
} Backend;

extern const Backend file_backend, resource_backend;
