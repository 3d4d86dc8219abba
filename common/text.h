/* Strings: owned copies, lists and a growing buffer. The caller frees every `char *` returned. */
#pragma once

#include <stdarg.h>

#include "common/vec.h"

/* Null gives null. */
char *text_copy(const char *text);
char *text_copy_n(const char *text, size_t length);
char *text_format(const char *format, ...) PRINTF_LIKE(1, 2);
char *text_vformat(const char *format, va_list arguments) PRINTF_LIKE(1, 0);
/* Frees what `*slot` held, and gives it `owned`. */
void text_replace(char **slot, char *owned);
/* A copy without the space around it; null if nothing is left, and for null. */
char *text_trimmed(const char *text);
/* Null equals only null. */
bool text_equal(const char *a, const char *b);
bool text_starts_with(const char *text, const char *prefix);
/* Past the byte order mark that some editors put first, if it is there. */
const char *text_skip_mark(const char *text);
bool text_ends_with(const char *text, const char *suffix);
/* Valid UTF-8 of at most `limit_bytes`: bad bytes become "?", and a cut ends in "...". */
char *text_valid_utf8(const char *text, size_t limit_bytes);
/* The start of its SHA-256, in hex: twice as many digits as `bytes`, which is 32 at most. */
char *text_digest(const char *text, size_t bytes);
/* A name that must stay apart from all others, as valid UTF-8 of at most `limit_bytes` (32 or
 * more). One that had to be changed ends in "~" and a digest. */
char *text_distinct_utf8(const char *text, size_t limit_bytes);
/* Safe to show on a terminal: control characters and bad bytes are written as escapes. */
char *text_printable(const char *text);

/* A list that owns its strings. */
typedef VEC(char *) Strings;
void strings_add(Strings *strings, const char *text);
bool strings_contain(const Strings *strings, const char *text);
void strings_sort(Strings *strings);
char *strings_join(const Strings *strings, const char *separator);
void strings_clear(Strings *strings);

/* Growing bytes. `data` is null while nothing was added, and NUL-terminated afterwards. */
typedef struct {
    char *data;
    size_t length, capacity;
} Buffer;
void buffer_append(Buffer *buffer, const void *bytes, size_t length);
void buffer_printf(Buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
/* Empties the buffer and returns its text, never null. */
char *buffer_take(Buffer *buffer);
void buffer_clear(Buffer *buffer);
