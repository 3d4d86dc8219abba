/* A typed, growing array. A zeroed one is empty. It owns its storage, not what items point to. */
#pragma once

#include <string.h>

#include "common/memory.h"

#define VEC(Type) \
    struct { \
        Type *items; \
        size_t count, capacity; \
    }

/* Appends a value and returns its address, which the next push may invalidate. */
#define vec_push(vec, ...) \
    ({ \
        auto vec_ = (vec); \
        typeof(*vec_->items) pushed_ = __VA_ARGS__; \
        if (vec_->count == vec_->capacity) { \
            vec_->capacity = vec_->capacity ? vec_->capacity * 2 : 2; \
            vec_->items = memory_resize(vec_->items, vec_->capacity, sizeof(pushed_)); \
        } \
        vec_->items[vec_->count] = pushed_; \
        &vec_->items[vec_->count++]; \
    })

/* Makes room for that many items in all, so that a long list takes no more than it needs. */
#define vec_reserve(vec, wanted) \
    do { \
        auto reserved_ = (vec); \
        size_t wanted_ = (wanted); \
        if (wanted_ > reserved_->capacity) { \
            reserved_->items = \
                memory_resize(reserved_->items, wanted_, sizeof(*reserved_->items)); \
            reserved_->capacity = wanted_; \
        } \
    } while (0)

/* `item` points to each element in turn. */
#define vec_foreach(item, vec) \
    for (typeof(*(vec)->items) *item = (vec)->items; item && item < (vec)->items + (vec)->count; \
         item++)

#define vec_sort(vec, compare) \
    do { \
        if ((vec)->count > 1) \
            qsort((vec)->items, (vec)->count, sizeof(*(vec)->items), compare); \
    } while (0)

/* In a sorted one: the item that `compare` finds equal to the key, or null. */
#define vec_search(vec, key, compare) \
    ((vec)->count ? (typeof((vec)->items))bsearch((key), (vec)->items, (vec)->count, \
                                                  sizeof(*(vec)->items), compare) \
                  : nullptr)
/* For those two functions' `compare`. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Declares `item`, and keeps the items for which `condition` holds, in their order. */
#define vec_keep(item, vec, condition) \
    do { \
        size_t kept_ = 0; \
        vec_foreach (item, vec) \
            if (condition) \
                (vec)->items[kept_++] = *item; \
        (vec)->count = kept_; \
    } while (0)

#define vec_clear(vec) \
    do { \
        free((vec)->items); \
        memset((vec), 0, sizeof(*(vec))); \
    } while (0)
