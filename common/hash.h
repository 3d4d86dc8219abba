/* FNV-1a, for tables and for noticing that something has changed. It is no digest. */
#pragma once

#include <stdint.h>

constexpr uint64_t HASH_START = 0xcbf29ce484222325;

static inline uint64_t hash_byte(uint64_t hash, unsigned char byte) {
    return (hash ^ byte) * UINT64_C(0x100000001b3);
}

static inline uint64_t hash_text(uint64_t hash, const char *text) {
    for (; *text; text++)
        hash = hash_byte(hash, (unsigned char)*text);
    return hash_byte(hash, 0);
}

static inline uint64_t hash_number(uint64_t hash, int64_t number) {
    for (int shift = 0; shift < 64; shift += 8)
        hash = hash_byte(hash, (unsigned char)((uint64_t)number >> shift));
    return hash;
}
