/* The two kinds of store. Other folders reach them through the calls of store.h. */
#pragma once

#include "controller/state/ledger/ledger.h"
#include "k8s/client.h"
#include "k8s/resource.h"

/* etcd takes 1.5 MiB, and the object has metadata too. */
constexpr size_t LEDGER_RESOURCE_LIMIT_BYTES = (size_t)1400 << 10;
constexpr size_t LEDGER_FILE_LIMIT_BYTES = (size_t)64 << 20;

extern const K8sResource LEDGERS;

/* Either `path`, or the other two. All are borrowed. */
typedef struct {
    const char *path;
    K8sClient *client;
    const char *ns;
} LedgerStore;

typedef struct {
    Ledger *(*load)(const LedgerStore *, LedgerKey, Deadline, Error *);
    bool (*save)(const LedgerStore *, Ledger *, Deadline, Error *);
    bool (*remove)(const LedgerStore *, LedgerKey, Deadline, Error *);
    bool (*list)(const LedgerStore *, const char *, Ledgers *, Strings *, Deadline, Error *);
} LedgerBackend;

extern const LedgerBackend file_backend, resource_backend;
