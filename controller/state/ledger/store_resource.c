/* Ledgers as KafkaOffsetLedgers. The revision is the object's resourceVersion. */
#include "controller/state/ledger/backend.h"
#include "k8s/objects.h"

#define GROUP_LABEL "kafkaretention.io/group"

const K8sResource LEDGERS = {"kafkaretention.io/v1alpha1", "KafkaOffsetLedger",
                             "kafkaoffsetledgers"};

static bool blame(const LedgerStore *store, const char *name, Error *error) {
    return error_prefix(error, "%s %s/%s", LEDGERS.kind, store->ns, name);
}

static bool blame_missing_kind(Error *error) {
    return error_set(error, ERROR_FAILED,
                     "the API server does not know %s: install its CRD, or use --ledger-file",
                     LEDGERS.kind);
}

static void note_identity(Ledger *ledger, const json_t *object) {
    text_replace(&ledger->revision, text_copy(json_text_at(object, "metadata", "resourceVersion")));
    text_replace(&ledger->uid, text_copy(json_text_at(object, "metadata", "uid")));
}

static Ledger *read_object(const LedgerStore *store, const json_t *object, Error *error) {
    const char *name = json_text_at(object, "metadata", "name") ?: "";
    AUTO(Ledger) *ledger = ledger_from_json(json_at(object, "spec"), error);
    AUTO_FREE char *expected = ledger ? ledger_name(ledger->key) : nullptr;
    if (text_equal(name, expected)) {
        note_identity(ledger, object);
        return TAKE(ledger);
    }
    if (ledger)
        error_store(error, ERROR_INVALID, "its name does not fit its group and cluster");
    blame(store, name, error);
    return nullptr;
}

/* The answer for a missing object names it. That for a missing CRD does not. */
static bool is_absent(const Error *error, const char *name) {
    AUTO_FREE char *quoted = text_format("\"%s\"", name);
    return error->kind == ERROR_NOT_FOUND && strstr(error->message, quoted);
}

static Ledger *load(const LedgerStore *store, LedgerKey key, Deadline deadline, Error *error) {
    AUTO_FREE char *name = ledger_name(key);
    AUTO_ERROR(failure);
    AUTO_JSON *object =
        k8s_get(store->client, K8S_REF(&LEDGERS, store->ns, name), deadline, &failure);
    if (object)
        return read_object(store, object, error);
    if (is_absent(&failure, name))
        return ledger_new(key);
    if (failure.kind == ERROR_NOT_FOUND)
        blame_missing_kind(error);
    else
        error_store(error, failure.kind, "cannot read the ledger: %s", failure.message);
    return nullptr;
}

static bool save(const LedgerStore *store, Ledger *ledger, Deadline deadline, Error *error) {
    AUTO_FREE char *name = ledger_name(ledger->key);
    AUTO_FREE char *label = ledger_digest(ledger->key.group);
    AUTO_JSON *object =
        json_pack("{s:s,s:s,s:{s:s,s:s*,s:{s:s}},s:o}", "apiVersion", LEDGERS.api_version, "kind",
                  LEDGERS.kind, "metadata", "name", name, "resourceVersion", ledger->revision,
                  "labels", GROUP_LABEL, label, "spec", ledger_to_json(ledger));
    size_t bytes = json_dumpb(object, nullptr, 0, JSON_COMPACT);
    if (bytes > LEDGER_RESOURCE_LIMIT_BYTES)
        return error_set(error, ERROR_INVALID,
                         "the ledger takes %zu bytes, and a %s holds %zu: use --ledger-file", bytes,
                         LEDGERS.kind, LEDGER_RESOURCE_LIMIT_BYTES);
    K8sRef ref = K8S_REF(&LEDGERS, store->ns, name);
    AUTO_ERROR(failure);
    /* A patch keeps the labels and annotations that others have added. */
    AUTO_JSON *stored = ledger->revision
                            ? k8s_merge_patch(store->client, ref, object, deadline, &failure)
                            : k8s_create(store->client, ref, object, deadline, &failure);
    if (!stored)
        return error_set(error, is_absent(&failure, name) ? ERROR_CONFLICT : failure.kind,
                         "cannot save the ledger: %s", failure.message);
    note_identity(ledger, stored);
    return true;
}

static bool remove_one(const LedgerStore *store, LedgerKey key, Deadline deadline, Error *error) {
    AUTO_FREE char *name = ledger_name(key);
    AUTO_ERROR(failure);
    return k8s_delete(store->client, K8S_REF(&LEDGERS, store->ns, name), deadline, &failure) ||
           failure.kind == ERROR_NOT_FOUND || error_copy(error, &failure);
}

static bool list(const LedgerStore *store, const char *group, Ledgers *ledgers, Strings *faults,
                 Deadline deadline, Error *error) {
    AUTO_FREE char *label = group ? ledger_digest(group) : nullptr;
    AUTO_FREE char *selector = group ? text_format(GROUP_LABEL "=%s", label) : nullptr;
    AUTO_ERROR(failure);
    AUTO_JSON *found = k8s_list(store->client, K8S_REF(&LEDGERS, store->ns, nullptr),
                                (K8sFilter){.labels = selector}, deadline, &failure);
    if (!found)
        return failure.kind == ERROR_NOT_FOUND ? blame_missing_kind(error)
                                               : error_copy(error, &failure);
    json_foreach (object, json_at(found, "items")) {
        Ledger *ledger = read_object(store, object, &failure);
        if (!ledger)
            strings_add(faults, failure.message);
        else if (!group || text_equal(ledger->key.group, group))
            vec_push(ledgers, ledger);
        else
            ledger_free(ledger);
    }
    return true;
}

const LedgerBackend resource_backend = {load, save, remove_one, list};
