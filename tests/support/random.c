#include "tests/support/random.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/number.h"

/* SplitMix64. */
uint64_t random_next(Random *random) {
    uint64_t mixed = random->state += 0x9e3779b97f4a7c15ULL;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9ULL;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111ebULL;
    return mixed ^ (mixed >> 31);
}

int64_t random_between(Random *random, int64_t low, int64_t high) {
    return low + (int64_t)(random_next(random) % ((uint64_t)(high - low) + 1));
}

double random_unit(Random *random) {
    return (double)(random_next(random) >> 11) / (double)(1ULL << 53);
}

bool random_chance(Random *random, double probability) {
    return random_unit(random) < probability;
}

uint64_t random_seed(void) {
    int64_t seed = 0;
    number_parse(getenv("TEST_SEED"), &seed);
    printf("TEST_SEED=%" PRId64 "\n", seed);
    return (uint64_t)seed;
}
