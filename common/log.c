#include "common/log.h"

#include <stdatomic.h>
#include <stdio.h>

#include "common/clock.h"
#include "common/json.h"
#include "common/text.h"

static const char *const LEVEL_NAMES[] = {"debug", "info", "warn", "error"};
static _Atomic LogLevel lowest_level = LOG_LEVEL_INFO;
static _Thread_local LogField context;

static void add_field(json_t *line, const LogField *field) {
    if (field->is_number)
        json_object_set_new(line, field->key, json_integer(field->number));
    else if (field->text)
        json_object_set_new(line, field->key, json_text(field->text));
}

void log_write(LogLevel level, const char *message, const LogField *fields) {
    if (level < lowest_level)
        return;
    AUTO_FREE char *time = clock_format(clock_wall_ms(), 3);
    AUTO_JSON *line = json_pack("{s:s,s:s,s:o}", "time", time, "level", LEVEL_NAMES[level], "msg",
                                json_text(message));
    add_field(line, &context);
    for (; fields->key; fields++)
        add_field(line, fields);
    /* One write, so that lines of different threads do not mix. */
    AUTO_FREE char *printed = json_print(line);
    AUTO_FREE char *terminated = text_format("%s\n", printed);
    (void)fputs(terminated, stderr);
}

void log_set_level(LogLevel level) {
    lowest_level = level;
}

bool log_parse_level(const char *name, LogLevel *level) {
    for (size_t i = 0; i < COUNT_OF(LEVEL_NAMES); i++) {
        if (text_equal(name, LEVEL_NAMES[i])) {
            *level = (LogLevel)i;
            return true;
        }
    }
    return false;
}

void log_set_context(const char *key, const char *text) {
    context = (LogField)LOG_TEXT(key, text);
}

LogField log_context(void) {
    return context;
}
