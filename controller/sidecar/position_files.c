#include "controller/sidecar/position_files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/file.h"
#include "common/number.h"
#include "controller/state/ledger/spark.h"

constexpr size_t OFFSET_FILE_LIMIT_BYTES = 64;
constexpr size_t SPARK_FILE_LIMIT_BYTES = (size_t)16 << 20;
/* As a position's metadata, so that its file comes back under the same name. */
#define NAMED_FOR_GROUP "file named for the group"

DEFINE_AUTO(DIR, closedir)

bool position_files_parse(const char *text, PositionFiles *files, Error *error) {
    files->kind = text_starts_with(text, "spark:") ? FILES_SPARK : FILES_LIBRDKAFKA;
    files->folder = text + strcspn(text, ":") + !!strchr(text, ':');
    return (*files->folder &&
            (files->kind == FILES_SPARK || text_starts_with(text, "librdkafka:"))) ||
           error_set(error, ERROR_INVALID, "write librdkafka:DIR or spark:DIR");
}

static bool list_folder(const char *path, Strings *names, Error *error) {
    AUTO(DIR) *folder = opendir(path);
    if (!folder)
        return error_set(error, errno == ENOENT ? ERROR_NOT_FOUND : ERROR_FAILED, "%s: %m", path);
    for (const struct dirent *entry; (entry = readdir(folder));)
        strings_add(names, entry->d_name);
    return true;
}

/* What follows TOPIC-PARTITION in the file's name, if the consumer has a group.id. */
static char *group_ending(const char *group) {
    Buffer ending = {};
    buffer_printf(&ending, "-");
    for (const char *at = group; *at; at++)
        buffer_printf(&ending, strchr("/:\\", *at) ? "%%%02X" : "%c", *at);
    buffer_printf(&ending, ".offset");
    return buffer_take(&ending);
}

static char *path_of(const PositionFiles *files, const KafkaPosition *position, bool for_group) {
    AUTO_FREE char *ending = for_group ? group_ending(files->group) : text_copy(".offset");
    return text_format("%s/%s-%d%s", files->folder, position->topic, position->partition, ending);
}

/* librdkafka writes over the old number and then cuts the file, so only one whole line counts. */
static bool read_offset_file(const PositionFiles *files, const char *name, Ledger *ledger,
                             Error *error) {
    AUTO_FREE char *ending = group_ending(files->group);
    bool for_group = text_ends_with(name, ending);
    if (!text_ends_with(name, ".offset"))
        return true;
    AUTO_FREE char *topic =
        text_copy_n(name, strlen(name) - strlen(for_group ? ending : ".offset"));
    char *dash = strrchr(topic, '-');
    int64_t partition = 0, offset = 0;
    if (!dash || !number_parse(dash + 1, &partition) || partition > INT32_MAX)
        return true;
    *dash = '\0';
    KafkaPosition position = {topic, (int32_t)partition, KAFKA_NO_EPOCH,
                              .metadata = for_group ? NAMED_FOR_GROUP : ""};
    AUTO_FREE char *path = path_of(files, &position, for_group);
    AUTO_FREE char *rival = path_of(files, &position, true);
    if (!topic_name_is_valid(topic) || !text_equal(strrchr(path, '/') + 1, name) ||
        (!for_group && !access(rival, F_OK)))
        return true;
    AUTO_ERROR(failure);
    AUTO_FREE char *text = file_read_text(path, OFFSET_FILE_LIMIT_BYTES, &failure);
    if (!text)
        return failure.kind == ERROR_INVALID || failure.kind == ERROR_NOT_FOUND ||
               error_copy(error, &failure);
    size_t digits = strspn(text, "0123456789");
    bool is_whole = text_equal(text + digits, "\n") || text_equal(text + digits, "\r\n");
    text[digits] = '\0';
    if (is_whole && number_parse(text, &offset)) {
        position.offset = offset;
        ledger_add(ledger, &position, nullptr);
    }
    return true;
}

/* A batch is finished once it has a file in commits/. The job creates both folders. */
static bool read_checkpoint(const PositionFiles *files, Ledger *ledger, Error *error) {
    AUTO_FREE char *commits = text_format("%s/commits", files->folder);
    SCOPED(strings_clear) Strings names = {};
    AUTO_ERROR(failure);
    if (!list_folder(commits, &names, &failure))
        return error_set(error, failure.kind, "no checkpoint yet: %s", failure.message);
    int64_t finished = -1, batch = 0;
    vec_foreach (name, &names) {
        AUTO_FREE char *path = text_format("%s/%s", commits, *name);
        struct stat status;
        if (number_parse(*name, &batch) && batch > finished && !stat(path, &status) &&
            status.st_size)
            finished = batch;
    }
    if (finished < 0)
        return true;
    AUTO_FREE char *path = text_format("%s/offsets/%" PRId64, files->folder, finished);
    AUTO_FREE char *text = file_read_text(path, SPARK_FILE_LIMIT_BYTES, error);
    return text && (spark_read_offsets(text, ledger, error) || error_prefix(error, "%s", path));
}

bool position_files_read(const PositionFiles *files, Ledger *ledger, Error *error) {
    if (files->kind == FILES_SPARK)
        return read_checkpoint(files, ledger, error);
    SCOPED(strings_clear) Strings names = {};
    if (!list_folder(files->folder, &names, error))
        return false;
    vec_foreach (name, &names)
        if (!read_offset_file(files, *name, ledger, error))
            return false;
    return ledger_sort(ledger, error);
}

bool position_files_restore(const PositionFiles *files, const KafkaPosition *position,
                            bool *written, Error *error) {
    AUTO_FREE char *path =
        path_of(files, position, text_equal(position->metadata, NAMED_FOR_GROUP));
    if (!access(path, F_OK))
        return true;
    AUTO_FREE char *draft = text_format("%s/.kafka-retention-XXXXXX", files->folder);
    int fd = mkostemp(draft, O_CLOEXEC);
    if (fd < 0)
        return error_set(error, ERROR_FAILED, "cannot write to %s: %m", files->folder);
    /* The consumer may run as another user. A link replaces nothing, and shows the file whole. */
    *written = dprintf(fd, "%" PRId64 "\n", position->offset) > 0 && !fchmod(fd, 0666) &&
               !fsync(fd) && !link(draft, path);
    bool fine =
        *written || errno == EEXIST || error_set(error, ERROR_FAILED, "cannot write %s: %m", path);
    close(fd);
    unlink(draft);
    return fine;
}
