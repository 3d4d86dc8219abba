#include "common/json_outline.h"

#include "common/text.h"

static bool is_space(char c) {
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

/* The closing quote of the string that opens at `at`, or the end. */
static size_t string_end(const JsonOutline *outline, size_t at) {
    for (at++; at < outline->length && outline->text[at] != '"'; at++)
        at += outline->text[at] == '\\';
    return at < outline->length ? at : outline->length;
}

/* It only follows the nesting. Whether the parts are JSON is Jansson's to say. */
static void find_bounds(JsonOutline *outline, const char *key) {
    const char *text = outline->text;
    bool named = false;
    bool inside = false;
    int64_t depth = 0;
    for (size_t at = 0; at < outline->length; at++) {
        if (text[at] == '"') {
            size_t first = at + 1;
            at = string_end(outline, at);
            if (depth == 1)
                named = at - first == strlen(key) && !memcmp(&text[first], key, at - first);
        } else if (text[at] == '[' || text[at] == '{') {
            if (++depth == 2 && named && text[at] == '[')
                inside = vec_push(&outline->bounds, at);
        } else if (text[at] == ',' && inside && depth == 2) {
            vec_push(&outline->bounds, at);
        } else if ((text[at] == ']' || text[at] == '}') && depth-- == 2 && inside) {
            vec_push(&outline->bounds, at);
            return;
        }
    }
    outline->bounds.count = 0;
}

static bool is_empty_list(const JsonOutline *outline) {
    size_t at = outline->bounds.items[0] + 1;
    while (is_space(outline->text[at]))
        at++;
    return at == outline->bounds.items[outline->bounds.count - 1];
}

/* A part's error would name the wrong line. */
static void explain(const JsonOutline *outline, Error *error) {
    error_store(error, ERROR_INVALID, "not valid JSON");
    json_decref(json_parse(outline->text, outline->length, error));
}

bool json_outline_parse(const char *text, size_t length, const char *key, JsonOutline *outline,
                        Error *error) {
    *outline = (JsonOutline){text, length, .rest = nullptr};
    if (!json_check_values(text, length, error))
        return false;
    find_bounds(outline, key);
    if (!outline->bounds.count || is_empty_list(outline)) {
        outline->bounds.count = 0;
        outline->rest = json_parse(text, length, error);
        return outline->rest != nullptr;
    }
    size_t close = outline->bounds.items[outline->bounds.count - 1];
    SCOPED(buffer_clear) Buffer rest = {0};
    buffer_append(&rest, text, outline->bounds.items[0] + 1);
    buffer_append(&rest, &text[close], length - close);
    outline->rest = json_parse(rest.data, rest.length, nullptr);
    if (!outline->rest)
        explain(outline, error);
    return outline->rest != nullptr;
}

void json_outline_clear(JsonOutline *outline) {
    json_decref(TAKE(outline->rest));
    vec_clear(&outline->bounds);
}

size_t json_outline_count(const JsonOutline *outline) {
    return outline->bounds.count ? outline->bounds.count - 1 : 0;
}

json_t *json_outline_item(const JsonOutline *outline, size_t index, Error *error) {
    size_t first = outline->bounds.items[index] + 1;
    json_t *item = json_loadb(&outline->text[first], outline->bounds.items[index + 1] - first,
                              JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, nullptr);
    if (!item)
        explain(outline, error);
    return item;
}
