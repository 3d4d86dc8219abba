/* The Kafka protocol's types. From some version on a message is "flexible": its lengths are
 * varints, and each of its structs ends in tagged fields. */
#pragma once

#include <stdint.h>

#include "common/text.h"

/* The protocol's own limit. */
constexpr int WIRE_STRING_LIMIT = INT16_MAX;
constexpr int WIRE_UUID_BYTES = 16;
/* Structs in one answer, over all its arrays. Each takes far more memory than it does bytes. */
constexpr size_t WIRE_ITEMS_LIMIT = (size_t)5000000;

/* The only code that touches a broker's bytes. A read past the end sets `failed`, after which every
 * read gives zero, so a parser checks once, when it is done. */
typedef struct {
    const uint8_t *at;
    size_t left;
    bool flexible, failed;
    size_t items; /* announced so far */
} WireReader;

/* Borrowed, or null if there are too few. */
const uint8_t *read_raw(WireReader *reader, size_t length);
int8_t read_i8(WireReader *reader);
int16_t read_i16(WireReader *reader);
int32_t read_i32(WireReader *reader);
int64_t read_i64(WireReader *reader);
/* An array's length, which is never more than the bytes left. A null array is empty. */
size_t read_count(WireReader *reader);
/* The same for an array of structs, which counts towards WIRE_ITEMS_LIMIT. */
size_t read_items(WireReader *reader);
WireReader read_bytes(WireReader *reader);
/* The caller frees it. A NUL inside becomes C0 80, which write_text turns back. */
char *read_optional_text(WireReader *reader);
/* The same, with "" for null. */
char *read_text(WireReader *reader);
void skip_text(WireReader *reader);
void skip_array(WireReader *reader, size_t element_bytes);
void skip_tags(WireReader *reader);

/* Runs once for each struct of an array, and skips the tagged fields at its end. */
#define read_each(left, reader) \
    for (size_t left = read_items(reader); left > 0 && !(reader)->failed; left--, skip_tags(reader))

typedef struct {
    Buffer bytes;
    bool flexible;
    bool failed; /* a string was too long */
} Writer;

void write_i8(Writer *writer, int8_t value);
void write_i16(Writer *writer, int16_t value);
void write_i32(Writer *writer, int32_t value);
void write_i64(Writer *writer, int64_t value);
void write_count(Writer *writer, size_t count);
void write_null_array(Writer *writer);
void write_bytes(Writer *writer, const void *bytes, size_t length);
/* Takes null. */
void write_text(Writer *writer, const char *text);
void write_tags(Writer *writer);
void writer_clear(Writer *writer);
