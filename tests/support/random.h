/* Seeded random numbers for property tests: the same seed gives the same run on every machine. */
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t state;
} Random;

uint64_t random_next(Random *random);
/* Both ends are included. */
int64_t random_between(Random *random, int64_t low, int64_t high);
/* In [0, 1). */
double random_unit(Random *random);
bool random_chance(Random *random, double probability);
/* TEST_SEED, which hack/test takes from the commit, or 0. It is printed, so that a failure can be
 * repeated. */
uint64_t random_seed(void);
