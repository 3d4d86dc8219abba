#include "common/memory.h"

#include <stdio.h>

void *memory_check(void *allocated) {
    if (!allocated) {
        (void)fputs("kafka-retention: out of memory\n", stderr);
        abort();
    }
    return allocated;
}

void *memory_alloc(size_t count, size_t size) {
    return memory_check(calloc(count ? count : 1, size));
}

void *memory_resize(void *memory, size_t count, size_t size) {
    return memory_check(reallocarray(memory, count ? count : 1, size));
}
