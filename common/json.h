/* Conveniences over Jansson. Lookups take null and return borrowed values. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "common/error.h"

#define AUTO_JSON json_auto_t

/* Three bytes of JSON can take 200 once parsed, so a limit on a text's size is not enough. */
constexpr size_t JSON_LIMIT_VALUES = (size_t)10000000;

/* The value at a path of keys, or null: `json_at(pod, "metadata", "name")`. */
#define json_at(root, ...) json_at_path((root), (const char *const[]){__VA_ARGS__, nullptr})
/* The string at a path of keys, or null. */
#define json_text_at(root, ...) json_string_value(json_at((root), __VA_ARGS__))
json_t *json_at_path(const json_t *root, const char *const *keys);

/* Declares `item` and points it to each element. Anything but an array has none. */
#define json_foreach(item, array) \
    for (size_t item##_index = 0, item##_go = 1; item##_go; item##_go = 0) \
        for (json_t *item##_array = (json_t *)(array), *item = nullptr; \
             (item = json_array_get(item##_array, item##_index)); item##_index++)

/* Declares `key` and `value` and points them to each member, in order of insertion. */
#define json_foreach_member(key, value, object) \
    for (json_t *value##_object = (json_t *)(object), *value = nullptr; value##_object; \
         value##_object = nullptr) \
        for (const char *key = json_object_iter_key(json_object_iter(value##_object)); \
             key && (value = json_object_iter_value(json_object_key_to_iter(key))); \
             key = json_object_iter_key( \
                 json_object_iter_next(value##_object, json_object_key_to_iter(key))))

/* The first item of a list whose `key` is that string, or null. */
json_t *json_find(const json_t *list, const char *key, const char *text);
/* An integer, or a string of digits; `fallback` for anything else. */
int64_t json_integer_or(const json_t *value, int64_t fallback);
/* The object under `key`, which is added if absent. */
json_t *json_ensure_object(json_t *parent, const char *key);

/* Appends to the list under `key`, which is added if absent. The reference is taken. */
void json_append_at(json_t *object, const char *key, json_t *item);

/* These leave out a flag that is false, and a list or object that is empty. The reference is taken.
 */
void json_put_flag(json_t *object, const char *key, bool flag);
void json_put_if_any(json_t *object, const char *key, json_t *collection);

/* New strings. Unlike json_string they survive bad UTF-8. Null gives null. */
json_t *json_text(const char *text);
json_t *json_textf(const char *format, ...) PRINTF_LIKE(1, 2);

/* Counts without parsing. Too many is ERROR_INVALID. */
[[nodiscard]] bool json_check_values(const char *text, size_t length, Error *error);
/* Skips a byte order mark, and refuses duplicate keys and trailing junk with ERROR_INVALID. */
[[nodiscard]] json_t *json_parse(const char *text, size_t length, Error *error);
/* For a file that may be JSON or something else. */
bool json_starts_object(const char *text);
/* The caller frees the text. */
char *json_print(const json_t *value);
char *json_print_indented(const json_t *value);
/* As json_print, in a form that a YAML parser reads as the same value. */
char *json_print_for_yaml(const json_t *value);
