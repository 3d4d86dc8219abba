/* Reading a -F file. Java and librdkafka (as kcat reads it) both use name=value lines. */
#include "common/file.h"
#include "controller/kafka/settings/java.h"

/* Room for a key and a long chain of certificates inline. */
constexpr size_t FILE_LIMIT_BYTES = (size_t)2 * 1024 * 1024;
constexpr int PROPERTY_LIMIT = 1000;
#define BLANKS " \t\f"

static void skip_line_end(const char **at, int *line) {
    *at += text_starts_with(*at, "\r\n") ? 2 : **at != '\0';
    ++*line;
}

/* Joins lines that end in an odd number of backslashes. */
static char *take_logical_line(const char **at, int *line) {
    Buffer text = {0};
    for (bool continued = true; continued;) {
        *at += strspn(*at, BLANKS);
        size_t length = strcspn(*at, "\r\n"), backslashes = 0;
        while (backslashes < length && (*at)[length - 1 - backslashes] == '\\')
            backslashes++;
        bool comment = !text.length && (**at == '#' || **at == '!');
        continued = backslashes % 2 && !comment;
        buffer_append(&text, *at, comment ? 0 : length - continued);
        *at += length;
        skip_line_end(at, line);
    }
    while (text.length > 0 && strchr(BLANKS, text.data[text.length - 1]) &&
           !(text.length > 1 && text.data[text.length - 2] == '\\'))
        text.data[--text.length] = '\0';
    return buffer_take(&text);
}

static bool split(const char *text, FileLine *line, Error *error) {
    size_t length = strcspn(text, "=:" BLANKS);
    const char *value = text + length + strspn(text + length, BLANKS);
    if (length == 0 || !text[length])
        return error_set(error, ERROR_INVALID, "expected name=value");
    value += *value == '=' || *value == ':';
    line->name = text_copy_n(text, length);
    line->value = text_copy(value + strspn(value, BLANKS));
    return true;
}

static void lines_clear(FileLines *lines) {
    vec_foreach (line, lines) {
        free(line->name);
        free(line->value);
    }
    vec_clear(lines);
}

static bool read_lines(const char *at, FileLines *lines, Error *error) {
    for (int number = 1; *at;) {
        FileLine line = {.number = number};
        AUTO_FREE char *text = take_logical_line(&at, &number);
        if (!*text)
            continue;
        if (lines->count == PROPERTY_LIMIT)
            return error_set(error, ERROR_INVALID, "more than %d properties", PROPERTY_LIMIT);
        if (!split(text, &line, error))
            return error_prefix(error, "line %d", line.number);
        vec_push(lines, line);
    }
    return true;
}

bool kafka_settings_read_text(KafkaSettings *settings, const char *text, size_t length,
                              Error *error) {
    if (memchr(text, 0, length))
        return error_set(error, ERROR_INVALID, "it is not UTF-8 text");
    AUTO_FREE char *copy = text_copy_n(text, length);
    SCOPED(lines_clear) FileLines lines = {0};
    if (!read_lines(copy + (text_skip_mark(copy) - copy), &lines, error))
        return false;

    SCOPED(kafka_settings_clear) KafkaSettings found = {0};
    if (!java_translate(&lines, &found, error))
        return false;
    vec_foreach (property, &found)
        kafka_settings_set(settings, property->name, property->value);
    return true;
}

bool kafka_settings_read_file(KafkaSettings *settings, const char *path, Error *error) {
    SCOPED(buffer_clear) Buffer content = {0};
    if (!file_read(path, FILE_LIMIT_BYTES, &content, error))
        return false;
    return kafka_settings_read_text(settings, content.data, content.length, error) ||
           error_prefix(error, "%s", path);
}
