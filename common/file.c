#include "common/file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static bool read_all(int fd, size_t limit_bytes, Buffer *content, Error *error) {
    char chunk[16384];
    for (size_t total = 0;;) {
        ssize_t length = read(fd, chunk, sizeof(chunk));
        if (length < 0 && errno == EINTR)
            continue;
        if (length < 0)
            return error_set(error, ERROR_FAILED, "%m");
        total += (size_t)length;
        if (total > limit_bytes)
            return error_set(error, ERROR_INVALID, "larger than the limit of %zu bytes",
                             limit_bytes);
        buffer_append(content, chunk, (size_t)length);
        if (length == 0)
            return true;
    }
}

bool file_read(const char *path, size_t limit_bytes, Buffer *content, Error *error) {
    if (text_equal(path, "-"))
        return read_all(STDIN_FILENO, limit_bytes, content, error) ||
               error_prefix(error, "standard input");
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_set(error, errno == ENOENT ? ERROR_NOT_FOUND : ERROR_FAILED, "%s: %m", path);
    bool complete = read_all(fd, limit_bytes, content, error);
    close(fd);
    return complete || error_prefix(error, "%s", path);
}

char *file_read_text(const char *path, size_t limit_bytes, Error *error) {
    SCOPED(buffer_clear) Buffer content = {0};
    return file_read(path, limit_bytes, &content, error) ? buffer_take(&content) : nullptr;
}
