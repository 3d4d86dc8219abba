/* Durations, Kubernetes quantities and globs: reading them, and writing them for people. Errors
 * are ERROR_INVALID and name the fix. The caller frees every string returned. */
#pragma once

#include <stdint.h>

#include "common/clock.h"
#include "common/error.h"
#include "common/text.h"

constexpr int64_t KIB = 1024;
constexpr int64_t MIB = 1024 * KIB;
constexpr int64_t GIB = 1024 * MIB;

/* Anything longer counts as "for ever". */
constexpr int64_t LONGEST_DURATION_MS = 3650 * DAY_MS;

/* Numbers with the units d, h, m, s and ms, in that order: "1d12h". */
[[nodiscard]] bool duration_parse(const char *text, int64_t *duration_ms, Error *error);
/* The two largest units: "1d12h", "45s". */
char *duration_format(int64_t duration_ms);

/* Any Kubernetes quantity that is not negative, rounded down to whole bytes. */
[[nodiscard]] bool quantity_parse(const char *text, int64_t *bytes, Error *error);
/* Three or four figures in binary units: "1.50Gi", "512B". */
char *quantity_format(int64_t bytes);

/* `*` matches any run of characters and `?` any one byte. All else stands for itself. */
bool glob_matches(const char *glob, const char *name);
bool globs_match(const Strings *globs, const char *name);

/* For use as an argument: the text lives until the end of the enclosing block. */
#define DURATION_TEXT(duration_ms) units_keep((char[32]){0}, duration_format(duration_ms))
#define QUANTITY_TEXT(bytes) units_keep((char[32]){0}, quantity_format(bytes))
const char *units_keep(char storage[static 32], char *owned);
