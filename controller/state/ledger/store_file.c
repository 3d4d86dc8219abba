/* Ledgers in one file, which is only ever replaced whole. Writers take turns by PATH.lock. A
 * ledger's revision is a digest of its JSON. */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/file.h"
#include "controller/state/ledger/backend.h"

constexpr int LOCK_RETRY_MS = 10;

static void close_if_open(const int *fd) {
    if (*fd >= 0)
        close(*fd);
}

static char *folder_of(const char *path) {
    AUTO_FREE char *copy = text_copy(path);
    return text_copy(dirname(copy));
}

/* Only the ledger in hand is checked whole, so that damage to one keeps no other group out. */
static json_t *read_file(const char *path, Error *error) {
    AUTO_ERROR(failure);
    SCOPED(buffer_clear) Buffer text = {};
    AUTO_FREE char *folder = folder_of(path);
    /* A volume that is not mounted must not pass for a group that was never saved. */
    if (!file_read(path, LEDGER_FILE_LIMIT_BYTES, &text, &failure) &&
        (failure.kind != ERROR_NOT_FOUND || access(folder, F_OK))) {
        if (failure.kind == ERROR_NOT_FOUND)
            error_store(&failure, ERROR_FAILED, "the ledger's folder %s: %m", folder);
        (void)error_copy(error, &failure);
        return nullptr;
    }
    /* As `touch` or a hostPath volume makes it. No save leaves an empty file. */
    if (!text.length)
        return ledgers_to_json(&(Ledgers){});
    AUTO_JSON *json = json_parse(text.data, text.length, error);
    if (json && ledgers_check_json(json, error))
        return TAKE(json);
    error_add_context(error, "%s", path);
    return nullptr;
}

static Ledger *head_of(const json_t *entry) {
    return memory_check(ledger_head_from_json(entry, nullptr));
}

/* The index of the ledger with that key, or SIZE_MAX. */
static size_t find(const json_t *file, LedgerKey key) {
    json_foreach (entry, json_at(file, "ledgers")) {
        AUTO(Ledger) *head = head_of(entry);
        if (text_equal(head->key.group, key.group) &&
            text_equal(head->key.cluster_id, key.cluster_id) &&
            text_equal(head->key.policy, key.policy))
            return entry_index;
    }
    return SIZE_MAX;
}

/* Null for null. */
static char *revision_of(const json_t *entry) {
    AUTO_FREE char *text = entry ? json_print(entry) : nullptr;
    return text ? ledger_digest(text) : nullptr;
}

static Ledger *read_entry(const char *path, const json_t *file, size_t index, Error *error) {
    const json_t *entry = json_array_get(json_at(file, "ledgers"), index);
    Ledger *ledger = ledger_from_json(entry, error);
    if (ledger)
        ledger->revision = revision_of(entry);
    else
        error_add_context(error, "%s: ledgers[%zu]", path, index);
    return ledger;
}

static int lock(const char *path, Deadline deadline, Error *error) {
    AUTO_FREE char *lock_path = text_format("%s.lock", path);
    int fd = open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    while (fd >= 0) {
        if (!flock(fd, LOCK_EX | LOCK_NB))
            return fd;
        if (errno != EWOULDBLOCK)
            break;
        if (!deadline_sleep(deadline, LOCK_RETRY_MS)) {
            errno = ETIMEDOUT;
            break;
        }
    }
    error_store(error, ERROR_FAILED, "cannot lock %s: %m", lock_path);
    close_if_open(&fd);
    return -1;
}

static bool write_synced(const char *path, const json_t *json, const char *replaced) {
    unlink(path); /* left by a writer that was killed */
    FILE *file = fopen(path, "wxe");
    if (!file)
        return false;
    struct stat old;
    if (!stat(replaced, &old))
        fchmod(fileno(file), old.st_mode & ACCESSPERMS);
    bool written = !json_dumpf(json, file, JSON_INDENT(2)) && fputc('\n', file) != EOF &&
                   !fflush(file) && !fsync(fileno(file));
    return !fclose(file) && written;
}

static bool write_file(const char *path, const json_t *json, Error *error) {
    if (json_dumpb(json, nullptr, 0, JSON_INDENT(2)) >= LEDGER_FILE_LIMIT_BYTES)
        return error_set(error, ERROR_INVALID, "%s would pass the limit of %zu bytes", path,
                         LEDGER_FILE_LIMIT_BYTES);
    AUTO_FREE char *draft = text_format("%s.new", path);
    AUTO_FREE char *folder = folder_of(path);
    SCOPED(close_if_open) int folder_fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder_fd >= 0 && write_synced(draft, json, path) && !rename(draft, path) &&
        !fsync(folder_fd))
        return true;
    error_store(error, ERROR_FAILED, "cannot write %s: %m", path);
    unlink(draft);
    return false;
}

/* Puts `ledger` in the place of the one with that key. Null removes it. */
static bool replace(const LedgerStore *store, LedgerKey key, Ledger *ledger, Deadline deadline,
                    Error *error) {
    /* Renaming over a symbolic link would leave its target behind, out of date. */
    AUTO_FREE char *path = realpath(store->path, nullptr) ?: text_copy(store->path);
    SCOPED(close_if_open) int held = lock(path, deadline, error);
    AUTO_JSON *file = held < 0 ? nullptr : read_file(path, error);
    if (!file)
        return false;
    json_t *entries = json_at(file, "ledgers");
    size_t old = find(file, key);
    AUTO_FREE char *revision = revision_of(json_array_get(entries, old));
    if (ledger && !text_equal(ledger->revision, revision))
        return error_set(error, ERROR_CONFLICT, "%s has changed since it was read", path);
    json_array_remove(entries, old);
    if (!ledger)
        return !revision || write_file(path, file, error);
    AUTO_JSON *entry = ledger_to_json(ledger);
    json_array_append(entries, entry);
    if (!write_file(path, file, error))
        return false;
    text_replace(&ledger->revision, revision_of(entry));
    return true;
}

static Ledger *load(const LedgerStore *store, LedgerKey key, Deadline, Error *error) {
    AUTO_JSON *file = read_file(store->path, error);
    if (!file)
        return nullptr;
    size_t index = find(file, key);
    return index == SIZE_MAX ? ledger_new(key) : read_entry(store->path, file, index, error);
}

static bool save(const LedgerStore *store, Ledger *ledger, Deadline deadline, Error *error) {
    return replace(store, ledger->key, ledger, deadline, error);
}

static bool remove_one(const LedgerStore *store, LedgerKey key, Deadline deadline, Error *error) {
    return replace(store, key, nullptr, deadline, error);
}

static bool list(const LedgerStore *store, const char *group, Ledgers *ledgers, Strings *, Deadline,
                 Error *error) {
    AUTO_JSON *file = read_file(store->path, error);
    json_foreach (entry, json_at(file, "ledgers")) {
        AUTO(Ledger) *head = head_of(entry);
        if (group && !text_equal(head->key.group, group))
            continue;
        Ledger *ledger = read_entry(store->path, file, entry_index, error);
        if (!ledger)
            return false;
        vec_push(ledgers, ledger);
    }
    return file != nullptr;
}

const LedgerBackend file_backend = {load, save, remove_one, list};
