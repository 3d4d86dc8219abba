#include "common/yaml.h"

#include <yaml.h>

#include "common/map.h"
#include "common/text.h"
#include "common/yaml_input.h"
#include "common/yaml_scalar.h"

/* A value, and what it costs to repeat it. `place` mirrors it as [line] or [line, children]. */
typedef struct {
    json_t *value, *place;
    size_t values, bytes;
    int height;
} Node;

typedef struct {
    yaml_parser_t parser;
    yaml_event_t event;
    const char *text;
    Map anchors; /* name to Node, once the node is complete: so no alias can make a cycle */
    size_t values, bytes;
    Error *error;
} Reader;

static void node_clear(Node *node) {
    json_decref(node->value);
    json_decref(node->place);
}

static void node_free(Node *node) {
    if (node)
        node_clear(node);
    free(node);
}

static void forget_anchors(Reader *reader) {
    map_foreach (slot, &reader->anchors)
        node_free(slot->value);
    map_clear(&reader->anchors);
}

static void reader_clear(Reader *reader) {
    forget_anchors(reader);
    yaml_event_delete(&reader->event);
    yaml_parser_delete(&reader->parser);
}

static int current_line(const Reader *reader) {
    return (int)reader->event.start_mark.line + 1;
}

#define refuse(reader, line, format, ...) \
    error_set((reader)->error, ERROR_INVALID, "line %d: " format, (line), ##__VA_ARGS__)

static int line_at(const Reader *reader, size_t offset) {
    int line = 1;
    for (size_t i = 0; i < offset; i++)
        line += reader->text[i] == '\n';
    return line;
}

/* libyaml's words, except for the usual mistakes, where they hide the cause. */
static bool refuse_syntax(const Reader *reader) {
    const yaml_parser_t *parser = &reader->parser;
    const char *problem = memory_check((void *)parser->problem);
    if (parser->error == YAML_READER_ERROR)
        return refuse(reader, line_at(reader, parser->problem_offset),
                      "%s: save the file as UTF-8 text", problem);
    int line = (int)parser->problem_mark.line + 1;
    const char *hard_space = strstr(reader->text, "\u00a0");
    int hard_space_line = hard_space ? line_at(reader, (size_t)(hard_space - reader->text)) : 0;
    if (hard_space && abs(line - hard_space_line) <= 1)
        return refuse(reader, hard_space_line,
                      "a no-break space, as from a web page, is not valid here: use a plain one");
    if (*parser->buffer.pointer == '\t')
        return refuse(reader, line, "a tab is not valid YAML here: indent with spaces");
    if (*parser->buffer.pointer == '`')
        return refuse(reader, line, "a backtick is not valid YAML here: remove Markdown's fences");
    if (strstr(problem, "expected alphabetic"))
        return refuse(reader, line, "a value that starts with * or & needs quotes, as in \"*\"");
    if (parser->context && parser->context_mark.line != parser->problem_mark.line)
        return refuse(reader, line, "not valid YAML: %s %s from line %zu", problem, parser->context,
                      parser->context_mark.line + 1);
    return refuse(reader, line, "not valid YAML: %s", problem);
}

static bool advance(Reader *reader) {
    yaml_event_delete(&reader->event);
    return yaml_parser_parse(&reader->parser, &reader->event) || refuse_syntax(reader);
}

static bool spend(Reader *reader, size_t values, size_t bytes, int depth) {
    reader->values += values;
    reader->bytes += bytes;
    if (depth > YAML_LIMIT_DEPTH)
        return refuse(reader, current_line(reader), "nested deeper than the limit of %d levels",
                      YAML_LIMIT_DEPTH);
    if (reader->values > YAML_LIMIT_VALUES || reader->bytes > YAML_LIMIT_BYTES)
        return refuse(reader, current_line(reader),
                      "past the limit of %zu values or %zu bytes, with aliases expanded",
                      YAML_LIMIT_VALUES, YAML_LIMIT_BYTES);
    return true;
}

static bool fits_tag(const json_t *value, const char *tag) {
    return (text_equal(tag, YAML_INT_TAG) && json_is_integer(value)) ||
           (text_equal(tag, YAML_FLOAT_TAG) && json_is_number(value)) ||
           (text_equal(tag, YAML_BOOL_TAG) && json_is_boolean(value)) ||
           (text_equal(tag, YAML_NULL_TAG) && json_is_null(value));
}

static bool read_scalar(Reader *reader, Node *node) {
    const char *text = (const char *)reader->event.data.scalar.value;
    const char *tag = (const char *)reader->event.data.scalar.tag;
    int line = current_line(reader);
    if (strlen(text) != reader->event.data.scalar.length)
        return refuse(reader, line, "a string has a NUL character: remove it");
    bool plain = reader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    bool is_string = tag ? text_equal(tag, YAML_STR_TAG) || text_equal(tag, "!") : !plain;
    node->value = is_string ? json_text(text) : yaml_scalar_resolve(text);
    node->place = json_pack("[i]", line);
    if (!node->value)
        return refuse(reader, line, "%s is not a finite number: put it in quotes", text);
    if (tag && !is_string && !fits_tag(node->value, tag))
        return refuse(reader, line, "the tag %s does not apply here: remove it", tag);
    return spend(reader, 0, strlen(text), 0);
}

static bool read_alias(Reader *reader, int depth, Node *node) {
    const char *name = (const char *)reader->event.data.alias.anchor;
    const Node *anchored = map_get(&reader->anchors, name);
    if (!anchored)
        return refuse(reader, current_line(reader),
                      "*%s has no complete anchor before it: if it is text, put it in quotes",
                      name);
    if (!spend(reader, anchored->values, anchored->bytes, depth + anchored->height))
        return false;
    *node = *anchored;
    /* A copy, so that a caller who changes one use does not change the others. */
    node->value = json_deep_copy(anchored->value);
    json_incref(node->place);
    return true;
}

static bool read_node(Reader *reader, int depth, Node *node);

static bool read_child(Reader *reader, int depth, Node *parent, Node *child) {
    if (!read_node(reader, depth + 1, child))
        return false;
    if (child->height >= parent->height)
        parent->height = child->height + 1;
    return true;
}

static json_t *children_of(const json_t *place) {
    return json_array_get(place, 1);
}

static int line_of(const json_t *place) {
    return (int)json_integer_value(json_array_get(place, 0));
}

static bool read_sequence(Reader *reader, int depth, Node *node) {
    node->value = json_array();
    node->place = json_pack("[i[]]", current_line(reader));
    while (advance(reader)) {
        if (reader->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        SCOPED(node_clear) Node item = {0};
        if (!read_child(reader, depth, node, &item))
            return false;
        json_array_append(node->value, item.value);
        json_array_append(children_of(node->place), item.place);
    }
    return false;
}

/* As in kubectl, and unlike the YAML specification, a merge replaces the keys written above it. */
static bool merge(Node *node, json_t *source, const json_t *place) {
    return json_object_update(node->value, source) == 0 &&
           json_object_update(children_of(node->place), children_of(place)) == 0;
}

static bool merge_all(Node *node, const Node *sources) {
    if (!json_is_array(sources->value))
        return merge(node, sources->value, sources->place);
    for (size_t i = json_array_size(sources->value); i-- > 0;)
        if (!merge(node, json_array_get(sources->value, i),
                   json_array_get(children_of(sources->place), i)))
            return false;
    return true;
}

/* `written` maps each key of the mapping itself, as opposed to a merged one, to its line. */
static bool read_member(Reader *reader, int depth, Node *node, json_t *written) {
    int line = current_line(reader);
    bool plain =
        reader->event.type == YAML_SCALAR_EVENT && reader->event.data.scalar.plain_implicit;
    SCOPED(node_clear) Node key = {0};
    SCOPED(node_clear) Node member = {0};
    if (!read_child(reader, depth, node, &key))
        return false;
    if (json_is_object(key.value) || json_is_array(key.value) || json_is_null(key.value))
        return refuse(reader, line, "a key must be text: if this is a template, render it first");
    if (!advance(reader) || !read_child(reader, depth, node, &member))
        return false;
    AUTO_FREE char *name =
        json_is_string(key.value) ? text_copy(json_string_value(key.value)) : json_print(key.value);
    if (plain && text_equal(name, "<<"))
        return merge_all(node, &member) ||
               refuse(reader, line, "<< takes a mapping or a list of mappings");
    const json_t *first = json_object_get(written, name);
    if (first)
        return refuse(reader, line, "duplicate key \"%s\", first on line %d: keep one of them",
                      name, (int)json_integer_value(first));
    json_object_set_new(written, name, json_integer(line));
    json_object_set(node->value, name, member.value);
    json_object_set_new(children_of(node->place), name,
                        json_pack("[iO*]", line, children_of(member.place)));
    return true;
}

static bool read_mapping(Reader *reader, int depth, Node *node) {
    node->value = json_object();
    node->place = json_pack("[i{}]", current_line(reader));
    AUTO_JSON *written = json_object();
    while (advance(reader)) {
        if (reader->event.type == YAML_MAPPING_END_EVENT)
            return true;
        if (!read_member(reader, depth, node, written))
            return false;
    }
    return false;
}

static char *copy_anchor(const yaml_event_t *event) {
    if (event->type == YAML_SCALAR_EVENT)
        return text_copy((const char *)event->data.scalar.anchor);
    if (event->type == YAML_SEQUENCE_START_EVENT)
        return text_copy((const char *)event->data.sequence_start.anchor);
    return text_copy((const char *)event->data.mapping_start.anchor);
}

/* Reads the node that starts at the current event, and stops on its last event. */
static bool read_node(Reader *reader, int depth, Node *node) {
    yaml_event_type_t type = reader->event.type;
    if (type == YAML_ALIAS_EVENT)
        return read_alias(reader, depth, node);
    AUTO_FREE char *anchor = copy_anchor(&reader->event);
    if (anchor)
        node_free(map_remove(&reader->anchors, anchor));
    size_t values_before = reader->values;
    size_t bytes_before = reader->bytes;
    if (!spend(reader, 1, 0, depth))
        return false;
    bool complete = type == YAML_SCALAR_EVENT           ? read_scalar(reader, node)
                    : type == YAML_SEQUENCE_START_EVENT ? read_sequence(reader, depth, node)
                                                        : read_mapping(reader, depth, node);
    node->values = reader->values - values_before;
    node->bytes = reader->bytes - bytes_before;
    if (complete && anchor) {
        Node *kept = NEW(Node);
        *kept = *node;
        json_incref(kept->value);
        json_incref(kept->place);
        node_free(map_put(&reader->anchors, anchor, kept));
    }
    return complete;
}

static bool read_stream(const Buffer *text, Node *stream, Error *error) {
    SCOPED(reader_clear) Reader reader = {.text = text->data, .error = error};
    memory_check(yaml_parser_initialize(&reader.parser) ? &reader : nullptr);
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)text->data, text->length);
    while (advance(&reader)) {
        if (reader.event.type == YAML_STREAM_END_EVENT)
            return true;
        if (reader.event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        SCOPED(node_clear) Node document = {0};
        if (!advance(&reader) || !read_node(&reader, 1, &document))
            return false;
        forget_anchors(&reader);
        if (!json_is_null(document.value)) {
            json_array_append(stream->value, document.value);
            json_array_append(children_of(stream->place), document.place);
        }
    }
    return false;
}

json_t *yaml_parse_all(const char *text, size_t length, json_t **lines, Error *error) {
    if (length > YAML_LIMIT_BYTES) {
        error_store(error, ERROR_INVALID, "larger than the limit of %zu bytes", YAML_LIMIT_BYTES);
        return nullptr;
    }
    SCOPED(buffer_clear) Buffer clean = yaml_input_prepare(text, length);
    SCOPED(node_clear) Node stream = {.value = json_array(), .place = json_pack("[i[]]", 0)};
    if (!read_stream(&clean, &stream, error))
        return nullptr;
    if (lines)
        *lines = TAKE(stream.place);
    return TAKE(stream.value);
}

json_t *yaml_parse(const char *text, size_t length, Error *error) {
    AUTO_JSON *lines = nullptr;
    AUTO_JSON *documents = yaml_parse_all(text, length, &lines, error);
    if (!documents)
        return nullptr;
    if (json_array_size(documents) > 1) {
        error_store(error, ERROR_INVALID, "line %d: a second document starts here: keep only one",
                    yaml_line(lines, "[1]"));
        return nullptr;
    }
    return json_array_size(documents) ? json_incref(json_array_get(documents, 0)) : json_null();
}

/* Keys may have dots in them, so the longest that fits is the one meant. */
static const json_t *step_into(const json_t *children, const char **path) {
    const char *name = *path + 1;
    if (json_is_array(children)) {
        char *end = nullptr;
        size_t index = strtoul(name, &end, 10);
        *path = end + (*end == ']');
        return *end == ']' ? json_array_get(children, index) : nullptr;
    }
    const json_t *found = nullptr;
    json_foreach_member (key, place, children) {
        const char *end = text_starts_with(name, key) ? name + strlen(key) : nullptr;
        if (end && end > *path && strchr(".[]:", *end)) {
            found = place;
            *path = end + (*end == ']');
        }
    }
    return found;
}

int yaml_line(const json_t *lines, const char *path) {
    while (*path == '.' || *path == '[') {
        const json_t *child = step_into(children_of(lines), &path);
        if (!child)
            break;
        lines = child;
    }
    return line_of(lines);
}
