/* Structured logs: one JSON object per line on standard error.
 *
 *     log_info("restored positions", LOG_TEXT("group", name), LOG_NUMBER("partitions", count));
 *
 * The message is a constant, and whatever varies is a field. */
#pragma once

#include <stdint.h>

typedef enum : uint8_t {
    LOG_LEVEL_DEBUG,
    LOG_LEVEL_INFO,
    LOG_LEVEL_WARN,
    LOG_LEVEL_ERROR
} LogLevel;

typedef struct {
    const char *key;
    const char *text; /* a null text leaves the field out */
    int64_t number;
    bool is_number;
} LogField;

#define LOG_TEXT(name, value) {.key = (name), .text = (value)}
#define LOG_NUMBER(name, value) {.key = (name), .number = (int64_t)(value), .is_number = true}
#define LOG_CAUSE(error) LOG_TEXT("error", (error)->message)

#define log_at(level, message, ...) \
    log_write((level), (message), (const LogField[]){{0}, ##__VA_ARGS__, {0}} + 1)
#define log_debug(...) log_at(LOG_LEVEL_DEBUG, __VA_ARGS__)
#define log_info(...) log_at(LOG_LEVEL_INFO, __VA_ARGS__)
#define log_warn(...) log_at(LOG_LEVEL_WARN, __VA_ARGS__)
#define log_error(...) log_at(LOG_LEVEL_ERROR, __VA_ARGS__)

/* `fields` ends with a zeroed one. */
void log_write(LogLevel level, const char *message, const LogField *fields);
/* Lines below this level are dropped. The default is info. */
void log_set_level(LogLevel level);
/* Reads "debug", "info", "warn" or "error". */
bool log_parse_level(const char *name, LogLevel *level);
/* Adds a field to each line of the calling thread. The strings must outlive that use. */
void log_set_context(const char *key, const char *text);
LogField log_context(void);
