/* YAML, and so JSON, to Jansson and back. Values get the types that kubectl gives them: `yes` and
 * `off` are booleans, `010` is 8, `6.048e+08` is an integer, and a date is a string. Every error is
 * ERROR_INVALID, and starts with "line N: " where there is a line to blame. The caller owns all
 * that is returned. */
#pragma once

#include "common/json.h"

/* The limits on bytes and on values hold for the whole stream, with its aliases expanded. */
constexpr size_t YAML_LIMIT_BYTES = (size_t)16 << 20;
constexpr size_t YAML_LIMIT_VALUES = (size_t)500000;
constexpr int YAML_LIMIT_DEPTH = 100;

/* An array of the stream's documents, less the empty ones. `lines` may be null; otherwise it gets a
 * value for yaml_line. */
[[nodiscard]] json_t *yaml_parse_all(const char *text, size_t length, json_t **lines, Error *error);
/* The only document, or a JSON null if there is none. */
[[nodiscard]] json_t *yaml_parse(const char *text, size_t length, Error *error);

/* The line of a path into the array of documents, such as "[0].spec.topics[2].retention". Of a path
 * that leads nowhere, the part that exists counts. 0 if unknown. */
int yaml_line(const json_t *lines, const char *path);

/* One document in block style, ending in a line break. */
char *yaml_print(const json_t *value);
