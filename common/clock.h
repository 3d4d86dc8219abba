/* Time. Every duration and instant in the program is in milliseconds. */
#pragma once

#include <stdint.h>

constexpr int64_t SECOND_MS = 1000;
constexpr int64_t MINUTE_MS = 60 * SECOND_MS;
constexpr int64_t HOUR_MS = 60 * MINUTE_MS;
constexpr int64_t DAY_MS = 24 * HOUR_MS;

/* Never goes back, and counts time that the machine spent suspended. */
int64_t clock_steady_ms(void);
/* Since the Unix epoch. */
int64_t clock_wall_ms(void);

/* RFC 3339 in UTC, with 0, 3 or 6 decimals. The caller frees it. */
char *clock_format(int64_t wall_ms, int decimals);
/* Reads RFC 3339 with any decimals and zone. Null is not a time. */
bool clock_parse(const char *text, int64_t *wall_ms);
