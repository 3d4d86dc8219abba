#include "common/background.h"

#include <stdatomic.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "common/thread.h"

/* Ample for a cleanup that does not block, and little beside any deadline. */
constexpr long PATIENCE_NS = 50'000'000;
constexpr long SECOND_NS = 1'000'000'000;

typedef struct {
    void (*cleanup)(void *);
    void *argument;
} Job;

static atomic_int unfinished;

static void *run_job(void *argument) {
    Job job = *(Job *)argument;
    free(argument);
    job.cleanup(job.argument);
    unfinished--;
    return nullptr;
}

/* The libraries' own exit handlers, which come after this one, free what a job may yet use. */
static void exit_early(int status, void *) {
    if (!unfinished)
        return;
    fflush(nullptr);
    _exit(status);
}

static void guard_exit(void) {
    on_exit(exit_early, nullptr);
}

void background_finish(void (*cleanup)(void *), void *argument) {
    Job *job = NEW(Job);
    *job = (Job){cleanup, argument};
    unfinished++;
    pthread_t thread = thread_start("cleanup", run_job, job);
    struct timespec until = {0};
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += (until.tv_nsec + PATIENCE_NS) / SECOND_NS;
    until.tv_nsec = (until.tv_nsec + PATIENCE_NS) % SECOND_NS;
    if (!pthread_timedjoin_np(thread, nullptr, &until))
        return;
    pthread_detach(thread);
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, guard_exit);
}
