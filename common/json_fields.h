/* A struct's JSON form as one table, which reads it, writes it and frees it. What is unknown, zero,
 * false or empty is left out, and a reader ignores the keys that it does not know. */
#pragma once

#include "common/json.h"
#include "common/text.h"

/* Far above any real size, offset or time, and low enough that sums of a few cannot overflow. */
constexpr int64_t JSON_LARGEST_NUMBER = INT64_C(1) << 60;

typedef enum : uint8_t {
    FIELD_TEXT,
    FIELD_TEXTS,
    FIELD_NUMBER, /* each of the three kinds of number is never below -1 */
    FIELD_INT32,
    FIELD_REAL,
    FIELD_FLAG,
    FIELD_NAME, /* an enum of one byte; a name that it does not have is read as 0 */
    FIELD_JSON, /* an object, as it is */
    FIELD_OBJECT,
    FIELD_LIST,
} FieldType;

/* A table of these ends with a zeroed one. */
typedef struct Field {
    const char *key;
    size_t offset;
    FieldType type;
    bool unknown;                       /* a number that is left out is -1, and so 0 is written */
    bool always;                        /* it is written even if it is zero or empty */
    bool required;                      /* the same, and reading fails without it */
    const char *(*name)(uint8_t value); /* null for a value that has none */
    const struct Field *fields;         /* of an object, or of each item of a list */
    size_t item_bytes;
} Field;

#define FIELD(Type, member, json_key, ...) \
    {.key = json_key, \
     offsetof(Type, member), \
     _Generic((Type){}.member, \
         char *: FIELD_TEXT, \
         Strings: FIELD_TEXTS, \
         int64_t: FIELD_NUMBER, \
         int32_t: FIELD_INT32, \
         double: FIELD_REAL, \
         bool: FIELD_FLAG, \
         uint8_t: FIELD_NAME, \
         json_t *: FIELD_JSON, \
         default: FIELD_OBJECT), \
     __VA_ARGS__}
/* For a VEC of structs. */
#define LIST_FIELD(Type, member, json_key, item_fields, ...) \
    {json_key, \
     offsetof(Type, member), \
     FIELD_LIST, \
     .fields = (item_fields), \
     .item_bytes = sizeof(*(Type){}.member.items), \
     __VA_ARGS__}

/* Adds the struct's members to the object, and returns that. */
json_t *fields_write(const Field *fields, const void *value, json_t *object);
/* Sets every member of the table, which must own nothing yet. `failure` keeps its first error,
 * which is ERROR_INVALID and names the key, so that many reads can be checked once. */
void fields_read(const Field *fields, const json_t *object, void *value, Error *failure);
void fields_clear(const Field *fields, void *value);

/* For what no table can describe. Absent, null and negative numbers are all -1. */
int64_t field_number(const json_t *value, const char *name, Error *failure);
double field_real(const json_t *value, const char *name, Error *failure);
/* The member if it is an object, a list or a string, as asked; null if it is absent. */
const json_t *field_typed(const json_t *object, const char *key, json_type type, Error *failure);
#define field_fail(failure, ...) \
    ((failure)->kind ? (void)0 : error_store((failure), ERROR_INVALID, __VA_ARGS__))
