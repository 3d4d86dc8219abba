#include "common/thread.h"

#include <errno.h>
#include <stdio.h>

#include "common/log.h"

pthread_t thread_start(const char *name, void *(*run)(void *), void *argument) {
    pthread_t thread = 0;
    int code = pthread_create(&thread, nullptr, run, argument);
    if (code) {
        errno = code;
        perror("kafka-retention: cannot start a thread");
        abort();
    }
    pthread_setname_np(thread, name);
    return thread;
}

typedef struct {
    ThreadJob *job;
    void *context;
    LogField log_context;
    bool succeeded;
    Error error;
} Aside;

static void *run_aside(void *argument) {
    Aside *aside = argument;
    log_set_context(aside->log_context.key, aside->log_context.text);
    aside->succeeded = aside->job(aside->context, &aside->error);
    return nullptr;
}

bool thread_run_both(ThreadJob *here, ThreadJob *aside, void *context, Error *error) {
    Aside other = {aside, context, log_context(), .succeeded = false};
    pthread_t thread = thread_start("aside", run_aside, &other);
    bool succeeded = here(context, error);
    pthread_join(thread, nullptr);
    succeeded &= other.succeeded || error_copy(error, &other.error);
    error_clear(&other.error);
    return succeeded;
}
