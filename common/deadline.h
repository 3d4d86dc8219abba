/* Every blocking call takes a Deadline: a time to give up, and a Flag that cancels it sooner. */
#pragma once

#include <stdint.h>

#include "common/error.h"

/* A boolean that any thread can raise and that poll(2) can wait for. */
typedef struct Flag Flag;
Flag *flag_new(void);
void flag_free(Flag *flag);
DEFINE_AUTO(Flag, flag_free)
void flag_raise(Flag *flag);
/* Only the thread that waits for a flag lowers it. */
void flag_lower(Flag *flag);
/* Null is never raised. */
bool flag_raised(const Flag *flag);
/* Readable while the flag is raised. -1, which poll ignores, for null. */
int flag_fd(const Flag *flag);

typedef struct {
    int64_t at_ms;      /* on the steady clock */
    const Flag *cancel; /* may be null */
} Deadline;

Deadline deadline_after(int64_t timeout_ms, const Flag *cancel);
Deadline deadline_never(const Flag *cancel);
/* The same deadline, but no later than `timeout_ms` from now. */
Deadline deadline_within(Deadline deadline, int64_t timeout_ms);
/* 0 once it has passed or was cancelled. Fits the timeout of poll(2). */
int deadline_left_ms(Deadline deadline);
/* Fails with ERROR_CANCELLED or ERROR_TIMEOUT once the deadline is over. */
[[nodiscard]] bool deadline_check(Deadline deadline, Error *error);
/* Blocks until the deadline is over or `wake`, which may be null, is raised. */
void deadline_wait(Deadline deadline, const Flag *wake);
/* Returns false if the deadline ended the sleep early. */
bool deadline_sleep(Deadline deadline, int64_t duration_ms);

/* The pause before a retry: doubles from `first_ms` with each failure, with up to 25% taken off
 * at random so that clients do not retry in step. */
int64_t backoff_ms(int failures, int64_t first_ms, int64_t longest_ms);
/* At random, in [0, limit_ms). */
int64_t jitter_ms(int64_t limit_ms);
