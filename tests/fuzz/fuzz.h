/* A fuzz target is one file in targets/. hack/fuzz links it with libFuzzer, and the ordinary build
 * with replay.c, which runs its seeds. Targets run in the root of the repository. */
#pragma once

#include <stdio.h>

#include "controller/model/plan.h"

/* Each target defines this. There is a NUL after the input, and there may be more inside. Returns
 * whether the parser took it. */
bool fuzz_one(const char *input, size_t length);

#define require(condition) \
    do { \
        if (!(condition)) { \
            (void)fprintf(stderr, "%s:%d: not true: %s\n", __FILE__, __LINE__, #condition); \
            abort(); \
        } \
    } while (0)

/* Gives false, after making sure that the refusal says why. */
bool fuzz_refused(const Error *error);
/* Plans, checks what must hold of any plan, and prints it in each form. */
void fuzz_plan(const Policy *policy, History *history);
