/* Allocation that aborts when memory runs out, and cleanup at the end of a scope. */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(format_index, first_index) \
    __attribute__((format(printf, format_index, first_index)))

/* Gives a pointer away, so that the variable's cleanup leaves it alone. */
#define TAKE(pointer) \
    ({ \
        auto taken_ = (pointer); \
        (pointer) = nullptr; \
        taken_; \
    })

/* `DEFINE_AUTO(Thing, thing_free)` allows `AUTO(Thing) *thing = ...`. Destructors take null. */
#define DEFINE_AUTO(Type, destructor) \
    static inline __attribute__((unused)) void auto_free_##Type(Type **pointer) { \
        if (*pointer) \
            destructor(*pointer); \
    }
#define AUTO(Type) __attribute__((cleanup(auto_free_##Type))) Type

/* For a struct on the stack: `SCOPED(error_clear) Error error = {0}`. */
#define SCOPED(clear) __attribute__((cleanup(clear)))

/* For anything from malloc: `AUTO_FREE char *text = ...`. */
static inline void auto_free(void *pointer) {
    free(*(void **)pointer);
}
#define AUTO_FREE __attribute__((cleanup(auto_free)))

/* Returns its argument, or aborts if an allocation gave null. */
void *memory_check(void *allocated) __attribute__((returns_nonnull));
/* Zeroed. */
void *memory_alloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *memory_resize(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));

#define NEW(Type) ((Type *)memory_alloc(1, sizeof(Type)))
#define NEW_ARRAY(Type, count) ((Type *)memory_alloc((count), sizeof(Type)))
