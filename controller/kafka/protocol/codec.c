#include "controller/kafka/protocol/codec.h"

/* Stands for NUL in our strings. It is not valid UTF-8, so no broker sends it. */
#define ESCAPED_NUL "\xC0\x80"

static void reader_fail(WireReader *reader) {
    reader->failed = true;
    reader->left = 0;
}

const uint8_t *read_raw(WireReader *reader, size_t length) {
    if (reader->failed || length > reader->left) {
        reader_fail(reader);
        return nullptr;
    }
    const uint8_t *bytes = reader->at;
    if (length > 0)
        reader->at += length;
    reader->left -= length;
    return bytes;
}

static uint64_t read_unsigned(WireReader *reader, size_t length) {
    const uint8_t *bytes = read_raw(reader, length);
    uint64_t value = 0;
    for (size_t i = 0; bytes && i < length; i++)
        value = value << 8 | bytes[i];
    return value;
}

int8_t read_i8(WireReader *reader) {
    return (int8_t)read_unsigned(reader, 1);
}

int16_t read_i16(WireReader *reader) {
    return (int16_t)read_unsigned(reader, 2);
}

int32_t read_i32(WireReader *reader) {
    return (int32_t)read_unsigned(reader, 4);
}

int64_t read_i64(WireReader *reader) {
    return (int64_t)read_unsigned(reader, 8);
}

static int64_t read_varint(WireReader *reader) {
    uint64_t value = 0;
    for (int shift = 0; shift < 35; shift += 7) {
        uint64_t byte = read_unsigned(reader, 1);
        value |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return (int64_t)value;
    }
    reader_fail(reader);
    return 0;
}

/* Returns false for null. `wide` is for arrays and bytes, whose plain length has 32 bits. */
static bool read_length(WireReader *reader, bool wide, size_t *length) {
    int64_t value = 0;
    if (reader->flexible)
        value = read_varint(reader) - 1;
    else
        value = wide ? read_i32(reader) : read_i16(reader);
    if (value < -1 || value > (int64_t)reader->left)
        reader_fail(reader);
    bool present = value >= 0 && !reader->failed;
    *length = present ? (size_t)value : 0;
    return present;
}

size_t read_count(WireReader *reader) {
    size_t count = 0;
    read_length(reader, true, &count);
    return count;
}

size_t read_items(WireReader *reader) {
    size_t count = read_count(reader);
    reader->items += count;
    if (reader->items > WIRE_ITEMS_LIMIT)
        reader_fail(reader);
    return reader->failed ? 0 : count;
}

WireReader read_bytes(WireReader *reader) {
    size_t length = read_count(reader);
    return (WireReader){.at = read_raw(reader, length), .left = length};
}

char *read_optional_text(WireReader *reader) {
    size_t length = 0;
    if (!read_length(reader, false, &length))
        return nullptr;
    const char *bytes = (const char *)read_raw(reader, length);
    if (!bytes)
        return nullptr;
    if (!memchr(bytes, 0, length))
        return text_copy_n(bytes, length);
    Buffer text = {0};
    for (size_t i = 0; i < length; i++)
        buffer_append(&text, bytes[i] ? &bytes[i] : ESCAPED_NUL, bytes[i] ? 1 : 2);
    return buffer_take(&text);
}

char *read_text(WireReader *reader) {
    char *text = read_optional_text(reader);
    return text ?: text_copy("");
}

void skip_text(WireReader *reader) {
    size_t length = 0;
    read_length(reader, false, &length);
    read_raw(reader, length);
}

void skip_array(WireReader *reader, size_t element_bytes) {
    read_raw(reader, read_count(reader) * element_bytes);
}

void skip_tags(WireReader *reader) {
    if (!reader->flexible)
        return;
    for (int64_t left = read_varint(reader); left > 0 && !reader->failed; left--) {
        read_varint(reader);
        read_raw(reader, (size_t)read_varint(reader));
    }
}

static void write_unsigned(Writer *writer, uint64_t value, size_t length) {
    uint8_t bytes[sizeof(value)];
    for (size_t i = length; i > 0; i--, value >>= 8)
        bytes[i - 1] = (uint8_t)value;
    buffer_append(&writer->bytes, bytes, length);
}

void write_i8(Writer *writer, int8_t value) {
    write_unsigned(writer, (uint8_t)value, 1);
}

void write_i16(Writer *writer, int16_t value) {
    write_unsigned(writer, (uint16_t)value, 2);
}

void write_i32(Writer *writer, int32_t value) {
    write_unsigned(writer, (uint32_t)value, 4);
}

void write_i64(Writer *writer, int64_t value) {
    write_unsigned(writer, (uint64_t)value, 8);
}

static void write_length(Writer *writer, bool wide, int64_t length) {
    if (!writer->flexible) {
        write_unsigned(writer, (uint64_t)length, wide ? 4 : 2);
        return;
    }
    uint64_t value = (uint64_t)(length + 1);
    for (; value >= 0x80; value >>= 7)
        write_unsigned(writer, value | 0x80, 1);
    write_unsigned(writer, value, 1);
}

void write_count(Writer *writer, size_t count) {
    write_length(writer, true, (int64_t)count);
}

void write_null_array(Writer *writer) {
    write_length(writer, true, -1);
}

void write_bytes(Writer *writer, const void *bytes, size_t length) {
    write_count(writer, length);
    buffer_append(&writer->bytes, bytes, length);
}

void write_text(Writer *writer, const char *text) {
    if (!text) {
        write_length(writer, false, -1);
        return;
    }
    size_t length = strlen(text);
    for (const char *nul = text; (nul = strstr(nul, ESCAPED_NUL)); nul += 2)
        length--;
    writer->failed |= length > WIRE_STRING_LIMIT;
    write_length(writer, false, (int64_t)length);
    for (const char *nul = nullptr; (nul = strstr(text, ESCAPED_NUL)); text = nul + 2) {
        buffer_append(&writer->bytes, text, (size_t)(nul - text));
        write_i8(writer, 0);
    }
    buffer_append(&writer->bytes, text, strlen(text));
}

void write_tags(Writer *writer) {
    if (writer->flexible)
        write_i8(writer, 0);
}

void writer_clear(Writer *writer) {
    buffer_clear(&writer->bytes);
}
