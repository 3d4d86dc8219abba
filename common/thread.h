/* Threads and locks. */
#pragma once

#include <pthread.h>

#include "common/error.h"
#include "common/memory.h"

/* Aborts if the system has no room for a thread, as when memory runs out. `name` is what top and
 * gdb show, 15 bytes at most. The caller joins the thread. */
pthread_t thread_start(const char *name, void *(*run)(void *), void *argument);

/* Runs `here` on this thread and `aside` on a new one, and returns when both have ended. If both
 * fail, the error is that of `aside`. */
typedef bool ThreadJob(void *context, Error *error);
[[nodiscard]] bool thread_run_both(ThreadJob *here, ThreadJob *aside, void *context, Error *error);

static inline void thread_unlock(pthread_mutex_t **mutex) {
    pthread_mutex_unlock(*mutex);
}

/* Holds the mutex until the end of the scope. */
#define LOCKED(mutex) \
    SCOPED(thread_unlock) __attribute__((unused)) pthread_mutex_t *locked_ = (mutex); \
    pthread_mutex_lock(locked_)
