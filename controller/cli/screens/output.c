#include "controller/cli/screens/output.h"

#include <stdio.h>

#include "common/yaml.h"

constexpr int ITEMS_AT_ONCE = 64;

/* A document of one member is printed whole, and then cut to what the whole document has of it. */
typedef struct {
    char *(*print)(const json_t *value);
    const char *opening, *between, *closing; /* the document's */
    const char *list_closing, *end;
} Format;

static const Format JSON_FORMAT = {json_print_indented, "{\n", ",\n", "\n}", "\n  ]", "\n"};
static const Format YAML_FORMAT = {yaml_print, "", "", "", "", ""};

static const Format *format_of(const Call *call) {
    return text_equal(call_text(call, "output"), "yaml") ? &YAML_FORMAT : &JSON_FORMAT;
}

bool output_is_structured(const Call *call) {
    return !text_equal(call_text(call, "output"), "text");
}

void output_print(const Call *call, const json_t *value) {
    const Format *format = format_of(call);
    AUTO_FREE char *text = format->print(value);
    printf("%s%s", text, format->end);
}

static char *member_text(const Format *format, const char *key, const json_t *value) {
    AUTO_JSON *document = json_pack("{s:O}", key, value);
    AUTO_FREE char *text = format->print(document);
    size_t frame = strlen(format->opening) + strlen(format->closing);
    return text_copy_n(text + strlen(format->opening), strlen(text) - frame);
}

/* Returns whether the list has any items. If not, it prints nothing. */
static bool print_list(const Format *format, const LongList *list, const void *context) {
    bool begun = false;
    for (size_t next = 0; next < list->count;) {
        AUTO_JSON *items = json_array();
        while (next < list->count && json_array_size(items) < ITEMS_AT_ONCE)
            json_array_append_new(items, list->item(context, next++));
        if (!json_array_size(items))
            break;
        AUTO_FREE char *text = member_text(format, list->key, items);
        text[strlen(text) - strlen(format->list_closing)] = '\0';
        /* The first line has the key. */
        printf("%s%s", begun ? format->between : "", begun ? strchr(text, '\n') + 1 : text);
        begun = true;
    }
    printf("%s", begun ? format->list_closing : "");
    return begun;
}

void output_print_long(const Call *call, const json_t *outline, const LongList *lists,
                       const void *context) {
    const Format *format = format_of(call);
    const char *before = format->opening;
    json_foreach_member (key, value, outline) {
        const LongList *list = lists;
        while (list->key && !text_equal(list->key, key))
            list++;
        printf("%s", before);
        before = format->between;
        if (print_list(format, list, context))
            continue;
        AUTO_FREE char *text = member_text(format, key, value);
        printf("%s", text);
    }
    printf("%s%s", format->closing, format->end);
}
