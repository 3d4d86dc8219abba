#include "common/json.h"

#include "common/number.h"
#include "common/text.h"

/* Enough for any measured figure, and few enough that 0.1 prints as 0.1. */
constexpr size_t PRINT_FLAGS = JSON_ENCODE_ANY | JSON_REAL_PRECISION(15);

static void *allocate(size_t size) {
    return memory_check(malloc(size));
}

/* With this, Jansson returns null only for bad input, so no caller checks for a lack of memory. */
__attribute__((constructor)) static void abort_when_memory_runs_out(void) {
    json_set_alloc_funcs(allocate, free);
    json_object_seed(0);
}

json_t *json_at_path(const json_t *root, const char *const *keys) {
    for (; *keys; keys++)
        root = json_object_get(root, *keys);
    return (json_t *)root;
}

int64_t json_integer_or(const json_t *value, int64_t fallback) {
    if (json_is_integer(value))
        return json_integer_value(value);
    number_parse(json_string_value(value), &fallback);
    return fallback;
}

json_t *json_ensure_object(json_t *parent, const char *key) {
    if (!json_is_object(json_object_get(parent, key)))
        json_object_set_new(parent, key, json_object());
    return json_object_get(parent, key);
}

json_t *json_find(const json_t *list, const char *key, const char *text) {
    json_foreach (item, list)
        if (text_equal(json_text_at(item, key), text))
            return item;
    return nullptr;
}

void json_append_at(json_t *object, const char *key, json_t *item) {
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_array());
    json_array_append_new(json_object_get(object, key), item);
}

void json_put_flag(json_t *object, const char *key, bool flag) {
    if (flag)
        json_object_set_new(object, key, json_true());
}

void json_put_if_any(json_t *object, const char *key, json_t *collection) {
    if (json_array_size(collection) || json_object_size(collection))
        json_object_set(object, key, collection);
    json_decref(collection);
}

json_t *json_text(const char *text) {
    json_t *string = json_string(text);
    if (string || !text)
        return string;
    AUTO_FREE char *valid = text_valid_utf8(text, SIZE_MAX);
    return json_string(valid);
}

json_t *json_textf(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = text_vformat(format, arguments);
    va_end(arguments);
    return json_text(text);
}

static size_t count_bytes(const char *text, size_t length, char byte) {
    size_t count = 0;
    for (const char *at = text; (at = memchr(at, byte, length - (size_t)(at - text))); at++)
        count++;
    return count;
}

bool json_check_values(const char *text, size_t length, Error *error) {
    /* Minding the quotes is slow, and can only lower the count. */
    if (length <= JSON_LIMIT_VALUES || count_bytes(text, length, ',') +
                                               count_bytes(text, length, '[') +
                                               count_bytes(text, length, '{') <
                                           JSON_LIMIT_VALUES)
        return true;
    size_t values = 1;
    bool quoted = false;
    for (size_t i = 0; i < length; i += text[i] == '\\' ? 2 : 1) {
        quoted ^= text[i] == '"';
        values += !quoted && (text[i] == ',' || text[i] == '[' || text[i] == '{');
    }
    return values <= JSON_LIMIT_VALUES ||
           error_set(error, ERROR_INVALID, "more than the limit of %zu values", JSON_LIMIT_VALUES);
}

json_t *json_parse(const char *text, size_t length, Error *error) {
    if (!json_check_values(text, length, error))
        return nullptr;
    size_t skip = length >= 3 ? (size_t)(text_skip_mark(text) - text) : 0;
    json_error_t failure;
    json_t *value = json_loadb(length ? text + skip : "", length - skip,
                               JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &failure);
    if (!value)
        error_store(error, ERROR_INVALID, "line %d: not valid JSON: %s", failure.line,
                    failure.text);
    return value;
}

bool json_starts_object(const char *text) {
    text = text_skip_mark(text);
    return text[strspn(text, " \t\r\n")] == '{';
}

char *json_print(const json_t *value) {
    return memory_check(json_dumps(value, PRINT_FLAGS | JSON_COMPACT));
}

char *json_print_indented(const json_t *value) {
    return memory_check(json_dumps(value, PRINT_FLAGS | JSON_INDENT(2)));
}

/* JSON allows these raw. YAML refuses them, or takes them for line breaks. */
static bool is_special_to_yaml(uint32_t code) {
    return (code >= 0x7f && code <= 0x9f) || code == 0x2028 || code == 0x2029 || code == 0xfeff ||
           code == 0xfffe || code == 0xffff;
}

/* JSON_ENSURE_ASCII will not do, since YAML refuses its surrogate pairs. */
char *json_print_for_yaml(const json_t *value) {
    AUTO_FREE char *text = json_print(value);
    Buffer escaped = {0};
    const char *copied = text;
    for (const char *at = text; *at;) {
        const char *start = at;
        uint32_t code = (unsigned char)*at++;
        if (code >= 0xc0)
            code &= code >= 0xf0 ? 0x07 : code >= 0xe0 ? 0x0f : 0x1f;
        while (((unsigned char)*at & 0xc0) == 0x80)
            code = code << 6 | ((unsigned char)*at++ & 0x3f);
        if (!is_special_to_yaml(code))
            continue;
        buffer_printf(&escaped, "%.*s\\u%04x", (int)(start - copied), copied, code);
        copied = at;
    }
    buffer_append(&escaped, copied, strlen(copied));
    return buffer_take(&escaped);
}
