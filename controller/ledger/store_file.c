/* Ledgers in one file, which is only ever replaced whole. Writers take turns by PATH.lock. A
 * ledger's revision is a digest of its content. */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/file.h"
#include "controller/ledger/backend.h"

#define LOCK_RETRY_MS 10

static void close_if_open(const int *fd) {
    if (*fd >= 0)
        close(*fd);
}

static void note_revision(Ledger *ledger) {
    AUTO_JSON *json = ledger_to_json(ledger);
    AUTO_FREE char *text = json_print(json);
    text_replace(&ledger->revision, ledger_digest(text));
}

static char *folder_of(const char *path) {
    AUTO_FREE char *copy = text_copy(path);
    return text_copy(dirname(copy));
}

static bool read_ledgers(const char *path, Ledgers *ledgers, Error *error) {
    SCOPED(buffer_clear) Buffer content = {0};
    AUTO_ERROR(failure);
    if (!file_read(path, LEDGER_FILE_LIMIT_BYTES, &content, &failure)) {
        if (failure.kind != ERROR_NOT_FOUND)
            return error_copy(error, &failure);
        /* A volume that is not mounted must not pass for a group that was never saved. */
        AUTO_FREE char *folder = folder_of(path);
        return !access(folder, F_OK) ||
               error_set(error, ERROR_FAILED, "the ledger's folder %s: %m", folder);
    }
    /* As `touch` or a hostPath volume makes it. No save leaves an empty file. */
    if (!content.length)
        return true;
    AUTO_JSON *json = json_parse(content.data, content.length, error);
    return (json && ledgers_from_json(json, ledgers, error)) || error_prefix(error, "%s", path);
}

static bool same_ledger(LedgerKey a, LedgerKey b) {
    return text_equal(a.group, b.group) && text_equal(a.cluster_id, b.cluster_id) &&
           text_equal(a.policy, b.policy);
}

static Ledger **find(const Ledgers *ledgers, LedgerKey key) {
    vec_foreach (ledger, ledgers)
        if (same_ledger((*ledger)->key, key))
            return ledger;
    return NULL;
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

static bool write_synced(const char *path, const char *text, const char *replaced) {
    unlink(path); /* left by a writer that was killed */
    FILE *file = fopen(path, "wxe");
    if (!file)
        return false;
    struct stat old;
    if (!stat(replaced, &old))
        fchmod(fileno(file), old.st_mode & ACCESSPERMS);
    bool written = fprintf(file, "%s\n", text) > 0 && !fflush(file) && !fsync(fileno(file));
    return !fclose(file) && written;
}

static bool write_ledgers(const char *path, const Ledgers *ledgers, Error *error) {
    AUTO_JSON *json = ledgers_to_json(ledgers);
    AUTO_FREE char *text = json_print_indented(json);
    if (strlen(text) >= LEDGER_FILE_LIMIT_BYTES)
        return error_set(error, ERROR_INVALID, "%s would pass the limit of %zu bytes", path,
                         LEDGER_FILE_LIMIT_BYTES);
    AUTO_FREE char *draft = text_format("%s.new", path);
    AUTO_FREE char *folder = folder_of(path);
    SCOPED(close_if_open) int folder_fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder_fd >= 0 && write_synced(draft, text, path) && !rename(draft, path) &&
        !fsync(folder_fd))
        return true;
    error_store(error, ERROR_FAILED, "cannot write %s: %m", path);
    unlink(draft);
    return false;
}

/* Puts `ledger` in the place of the one with that key. NULL removes it. */
static bool replace(const LedgerStore *store, LedgerKey key, Ledger *ledger, Deadline deadline,
                    Error *error) {
    /* Renaming over a symbolic link would leave its target behind, out of date. */
    AUTO_FREE char *path = realpath(store->path, NULL) ?: text_copy(store->path);
    SCOPED(close_if_open) int held = lock(path, deadline, error);
    SCOPED(ledgers_clear) Ledgers stored = {0};
    if (held < 0 || !read_ledgers(path, &stored, error))
        return false;
    Ledger **old = find(&stored, key);
    if (old)
        note_revision(*old);
    if (ledger && !text_equal(ledger->revision, old ? (*old)->revision : NULL))
        return error_set(error, ERROR_CONFLICT, "%s has changed since it was read", path);
    Ledgers next = {0};
    vec_foreach (other, &stored)
        if (other != old)
            vec_push(&next, *other);
    if (ledger)
        vec_push(&next, ledger);
    bool written = (!ledger && !old) || write_ledgers(path, &next, error);
    vec_clear(&next);
    if (written && ledger)
        note_revision(ledger);
    return written;
}

static Ledger *load(const LedgerStore *store, LedgerKey key, Deadline deadline, Error *error) {
    (void)deadline;
    SCOPED(ledgers_clear) Ledgers stored = {0};
    if (!read_ledgers(store->path, &stored, error))
        return NULL;
    Ledger **found = find(&stored, key);
    if (!found)
        return ledger_new(key);
    note_revision(*found);
    return TAKE(*found);
}

static bool save(const LedgerStore *store, Ledger *ledger, Deadline deadline, Error *error) {
    return replace(store, ledger->key, ledger, deadline, error);
}

static bool remove_one(const LedgerStore *store, LedgerKey key, Deadline deadline, Error *error) {
    return replace(store, key, NULL, deadline, error);
}

static bool list(const LedgerStore *store, const char *group, Ledgers *ledgers, Strings *faults,
                 Deadline deadline, Error *error) {
    (void)faults, (void)deadline;
    SCOPED(ledgers_clear) Ledgers stored = {0};
    if (!read_ledgers(store->path, &stored, error))
        return false;
    vec_foreach (ledger, &stored) {
        if (group && !text_equal((*ledger)->key.group, group))
            continue;
        note_revision(*ledger);
        vec_push(ledgers, TAKE(*ledger));
    }
    return true;
}

const Backend file_backend = {load, save, remove_one, list};
