/* Ledgers in one file, which is only ever replaced whole. Writers take turns by PATH.lock. A
 * ledger's revision is a digest of its text. */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/file.h"
#include "controller/state/ledger/backend.h"
#include "controller/state/ledger/entries.h"

constexpr int LOCK_RETRY_MS = 10;

static void close_if_open(const int *fd) {
    if (*fd >= 0)
        close(*fd);
}

static char *folder_of(const char *path) {
    AUTO_FREE char *copy = text_copy(path);
    return text_copy(dirname(copy));
}

static bool read_entries(const char *path, LedgerEntries *entries, Error *error) {
    AUTO_ERROR(failure);
    if (!file_read(path, LEDGER_FILE_LIMIT_BYTES, &entries->text, &failure)) {
        if (failure.kind != ERROR_NOT_FOUND)
            return error_copy(error, &failure);
        /* A volume that is not mounted must not pass for a group that was never saved. */
        AUTO_FREE char *folder = folder_of(path);
        return !access(folder, F_OK) ||
               error_set(error, ERROR_FAILED, "the ledger's folder %s: %m", folder);
    }
    /* As `touch` or a hostPath volume makes it. No save leaves an empty file. */
    return !entries->text.length || entries_find(entries, error) || error_prefix(error, "%s", path);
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

static bool write_synced(const char *path, const Pieces *pieces, const char *replaced) {
    unlink(path); /* left by a writer that was killed */
    FILE *file = fopen(path, "wxe");
    if (!file)
        return false;
    struct stat old;
    if (!stat(replaced, &old))
        fchmod(fileno(file), old.st_mode & ACCESSPERMS);
    bool written = true;
    vec_foreach (piece, pieces)
        written = written && fwrite(piece->text, 1, piece->length, file) == piece->length;
    written = written && !fflush(file) && !fsync(fileno(file));
    return !fclose(file) && written;
}

static bool write_file(const char *path, const Pieces *pieces, Error *error) {
    size_t bytes = 0;
    vec_foreach (piece, pieces)
        bytes += piece->length;
    if (bytes > LEDGER_FILE_LIMIT_BYTES)
        return error_set(error, ERROR_INVALID, "%s would pass the limit of %zu bytes", path,
                         LEDGER_FILE_LIMIT_BYTES);
    AUTO_FREE char *draft = text_format("%s.new", path);
    AUTO_FREE char *folder = folder_of(path);
    SCOPED(close_if_open) int folder_fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder_fd >= 0 && write_synced(draft, pieces, path) && !rename(draft, path) &&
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
    /* Printed first, so that its tree and the file are not in memory together. */
    SCOPED(entries_clear) LedgerEntries own = {0};
    if (ledger && !entries_print(&own, ledger, error))
        return false;
    SCOPED(close_if_open) int held = lock(path, deadline, error);
    SCOPED(entries_clear) LedgerEntries stored = {0};
    if (held < 0 || !read_entries(path, &stored, error))
        return false;
    const LedgerEntry *old = entries_get(&stored, key);
    if (!ledger && !old)
        return true;
    AUTO_FREE char *revision = old ? entry_revision(old) : nullptr;
    if (ledger && !text_equal(ledger->revision, revision))
        return error_set(error, ERROR_CONFLICT, "%s has changed since it was read", path);
    Pieces pieces = entries_join(&stored, old, own.list.items);
    bool written = write_file(path, &pieces, error);
    vec_clear(&pieces);
    if (written && ledger)
        text_replace(&ledger->revision, entry_revision(own.list.items));
    return written;
}

static Ledger *load(const LedgerStore *store, LedgerKey key, Deadline deadline, Error *error) {
    (void)deadline;
    SCOPED(entries_clear) LedgerEntries stored = {0};
    if (!read_entries(store->path, &stored, error))
        return nullptr;
    const LedgerEntry *found = entries_get(&stored, key);
    Ledger *ledger = found ? entries_read(&stored, found, error) : ledger_new(key);
    if (!ledger)
        error_add_context(error, "%s", store->path);
    return ledger;
}

static bool save(const LedgerStore *store, Ledger *ledger, Deadline deadline, Error *error) {
    return replace(store, ledger->key, ledger, deadline, error);
}

static bool remove_one(const LedgerStore *store, LedgerKey key, Deadline deadline, Error *error) {
    return replace(store, key, nullptr, deadline, error);
}

static bool list(const LedgerStore *store, const char *group, Ledgers *ledgers, Strings *faults,
                 Deadline deadline, Error *error) {
    (void)faults, (void)deadline;
    SCOPED(entries_clear) LedgerEntries stored = {0};
    if (!read_entries(store->path, &stored, error))
        return false;
    vec_foreach (entry, &stored.list) {
        if (group && !text_equal(entry->head->key.group, group))
            continue;
        Ledger *ledger = entries_read(&stored, entry, error);
        if (!ledger)
            return error_prefix(error, "%s", store->path);
        vec_push(ledgers, ledger);
    }
    return true;
}

const LedgerBackend file_backend = {load, save, remove_one, list};
