#include "common/yaml_input.h"

#include <ctype.h>

/* The number in a "\uXXXX", or 0. */
static unsigned long read_escape(const char *text) {
    if (!text_starts_with(text, "\\u"))
        return 0;
    AUTO_FREE char *digits = text_copy_n(text + 2, 4);
    return strspn(digits, "0123456789abcdefABCDEF") == 4 ? strtoul(digits, nullptr, 16) : 0;
}

/* Copies a little of JSON, and returns the bytes read. A character past U+FFFF is two escapes there
 * and one in YAML, which also wants an escape for U+007F to U+009F and for Unicode's line breaks.
 */
static size_t copy_json(const char *text, Buffer *prepared) {
    const unsigned char *bytes = (const unsigned char *)text;
    bool is_delete = bytes[0] == 0x7f;
    if (is_delete || (bytes[0] == 0xc2 && (bytes[1] & 0xe0) == 0x80)) {
        buffer_printf(prepared, "\\x%02x", bytes[!is_delete]);
        return is_delete ? 1 : 2;
    }
    if (text_starts_with(text, "\u2028") || text_starts_with(text, "\u2029")) {
        buffer_printf(prepared, bytes[2] == 0xa8 ? "\\L" : "\\P");
        return 3;
    }
    unsigned long high = read_escape(text);
    unsigned long low = (high & 0xfc00) == 0xd800 ? read_escape(text + 6) : 0;
    if ((low & 0xfc00) == 0xdc00) {
        buffer_printf(prepared, "\\U%08lx", 0x10000 + ((high & 0x3ff) << 10) + (low & 0x3ff));
        return 12;
    }
    size_t length = text_starts_with(text, "\\\\") ? 2 : 1;
    buffer_append(prepared, text, length);
    return length;
}

Buffer yaml_input_prepare(const char *text, size_t length) {
    SCOPED(buffer_clear) Buffer terminated = {0};
    buffer_append(&terminated, text, length);
    Buffer prepared = {0};
    buffer_append(&prepared, "", 0);
    char first = '\0'; /* these two pass over white space */
    char last = '\0';
    for (const char *at = terminated.data; at < terminated.data + length;) {
        bool starts_line = !prepared.length || prepared.data[prepared.length - 1] == '\n';
        /* Files that were joined keep a mark each, which would become part of a key. */
        if (starts_line && text_skip_mark(at) != at) {
            at = text_skip_mark(at);
            continue;
        }
        /* One JSON object after another, as jq prints them. */
        if (first == '{' && last == '}' && starts_line && *at == '{')
            buffer_printf(&prepared, "--- ");
        if (!isspace((unsigned char)*at)) {
            last = *at;
            if (!first)
                first = *at;
        }
        if (first == '{')
            at += copy_json(at, &prepared);
        else
            buffer_append(&prepared, at++, 1);
    }
    return prepared;
}
