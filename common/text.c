#include "common/text.h"

#include <openssl/sha.h>
#include <stdint.h>
#include <stdio.h>

char *text_copy(const char *text) {
    return text ? memory_check(strdup(text)) : nullptr;
}

char *text_copy_n(const char *text, size_t length) {
    return memory_check(strndup(text, length));
}

char *text_vformat(const char *format, va_list arguments) {
    char *text = nullptr;
    return memory_check(vasprintf(&text, format, arguments) < 0 ? nullptr : text);
}

char *text_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = text_vformat(format, arguments);
    va_end(arguments);
    return text;
}

void text_replace(char **slot, char *owned) {
    free(*slot);
    *slot = owned;
}

char *text_trimmed(const char *text) {
    static const char space[] = " \t\r\n";
    text = text ? text + strspn(text, space) : "";
    size_t length = strlen(text);
    while (length && strchr(space, text[length - 1]))
        length--;
    return length ? text_copy_n(text, length) : nullptr;
}

bool text_equal(const char *a, const char *b) {
    return a == b || (a && b && strcmp(a, b) == 0);
}

bool text_starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

const char *text_skip_mark(const char *text) {
    static const char mark[] = "\xef\xbb\xbf";
    return text + (text_starts_with(text, mark) ? strlen(mark) : 0);
}

bool text_ends_with(const char *text, const char *suffix) {
    size_t length = strlen(text);
    size_t suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

/* The length of the character at `text`, or 0 if it is not valid UTF-8. */
static size_t decode_character(const char *text, uint32_t *code) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    *code = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return 0;
    size_t length = 2 + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    *code &= 0xffU >> (length + 1);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3f);
    }
    bool surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code < smallest[length] || *code > 0x10ffff || surrogate ? 0 : length;
}

char *text_valid_utf8(const char *text, size_t limit_bytes) {
    static const char ellipsis[] = "...";
    bool cut = strlen(text) > limit_bytes;
    Buffer valid = {0};
    while (*text) {
        uint32_t code = 0;
        size_t length = decode_character(text, &code);
        size_t step = length ? length : 1;
        if (cut && valid.length + step + strlen(ellipsis) > limit_bytes)
            break;
        buffer_append(&valid, length ? text : "?", step);
        text += step;
    }
    if (cut && limit_bytes >= strlen(ellipsis))
        buffer_append(&valid, ellipsis, strlen(ellipsis));
    return buffer_take(&valid);
}

char *text_digest(const char *text, size_t bytes) {
    unsigned char hash[SHA256_DIGEST_LENGTH];
    SHA256((const unsigned char *)text, strlen(text), hash);
    Buffer digest = {0};
    for (size_t i = 0; i < bytes; i++)
        buffer_printf(&digest, "%02x", hash[i]);
    return buffer_take(&digest);
}

char *text_distinct_utf8(const char *text, size_t limit_bytes) {
    AUTO_FREE char *valid = text_valid_utf8(text, limit_bytes);
    if (text_equal(valid, text))
        return TAKE(valid);
    AUTO_FREE char *digest = text_digest(text, 8);
    AUTO_FREE char *start = text_valid_utf8(text, limit_bytes - strlen(digest) - 1);
    return text_format("%s~%s", start, digest);
}

static bool moves_the_cursor(uint32_t code) {
    bool reorders = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || reorders;
}

char *text_printable(const char *text) {
    Buffer printable = {0};
    while (*text) {
        uint32_t code = 0;
        size_t length = decode_character(text, &code);
        if (!length)
            buffer_printf(&printable, "\\x%02x", (unsigned char)*text);
        else if (code == '\n')
            buffer_printf(&printable, "\\n");
        else if (moves_the_cursor(code))
            buffer_printf(&printable, "\\u%04x", code);
        else
            buffer_append(&printable, text, length);
        text += length ? length : 1;
    }
    return buffer_take(&printable);
}

void strings_add(Strings *strings, const char *text) {
    vec_push(strings, text_copy(text));
}

bool strings_contain(const Strings *strings, const char *text) {
    vec_foreach (item, strings)
        if (text_equal(*item, text))
            return true;
    return false;
}

static int compare_strings(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void strings_sort(Strings *strings) {
    vec_sort(strings, compare_strings);
}

char *strings_join(const Strings *strings, const char *separator) {
    Buffer joined = {0};
    vec_foreach (item, strings)
        buffer_printf(&joined, "%s%s", item == strings->items ? "" : separator, *item);
    return buffer_take(&joined);
}

void strings_clear(Strings *strings) {
    vec_foreach (item, strings)
        free(*item);
    vec_clear(strings);
}

void buffer_append(Buffer *buffer, const void *bytes, size_t length) {
    size_t needed = buffer->length + length + 1;
    if (!buffer->data || needed > buffer->capacity) {
        buffer->capacity = needed + needed / 2 + 32;
        buffer->data = memory_resize(buffer->data, buffer->capacity, 1);
    }
    if (length)
        memcpy(buffer->data + buffer->length, bytes, length);
    buffer->length += length;
    buffer->data[buffer->length] = '\0';
}

void buffer_printf(Buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = text_vformat(format, arguments);
    va_end(arguments);
    buffer_append(buffer, text, strlen(text));
}

char *buffer_take(Buffer *buffer) {
    char *text = buffer->data ? buffer->data : text_copy("");
    *buffer = (Buffer){0};
    return text;
}

void buffer_clear(Buffer *buffer) {
    free(buffer->data);
    *buffer = (Buffer){0};
}
