/* Whole files. Errors name the path. */
#pragma once

#include "common/error.h"
#include "common/text.h"

/* Appends the file, or standard input for "-", to `content`, whose data is then not NULL. A missing
 * file is ERROR_NOT_FOUND, and one over `limit_bytes` is ERROR_INVALID. */
bool file_read(const char *path, size_t limit_bytes, Buffer *content, Error *error);
/* The same, as a string that the caller frees. */
char *file_read_text(const char *path, size_t limit_bytes, Error *error);
