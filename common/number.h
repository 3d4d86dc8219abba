/* Integer arithmetic that cannot overflow: Kafka's settings go up to 2^63-1. */
#pragma once

#include <stdckdint.h>
#include <stdint.h>

static inline int64_t min64(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t max64(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t add_saturating(int64_t a, int64_t b) {
    int64_t sum = 0;
    if (ckd_add(&sum, a, b))
        return a > 0 ? INT64_MAX : INT64_MIN;
    return sum;
}

/* Rounds towards zero. NaN gives 0. */
int64_t number_from_double(double value);

/* Takes decimal digits with an optional minus sign, and nothing else. Null is not a number. */
bool number_parse(const char *text, int64_t *number);
