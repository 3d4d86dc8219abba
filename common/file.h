/* Whole files. Errors name the path. */
#pragma once

#include "common/error.h"
#include "common/text.h"

/* Appends the file, or standard input for "-", to `content`, whose data is then not null. A missing
 * file is ERROR_NOT_FOUND, and one over `limit_bytes` is ERROR_INVALID. */
[[nodiscard]] bool file_read(const char *path, size_t limit_bytes, Buffer *content, Error *error);
/* The same, as a string that the caller frees. */
[[nodiscard]] char *file_read_text(const char *path, size_t limit_bytes, Error *error);
