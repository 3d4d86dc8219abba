#include "common/thread.h"

#include <errno.h>
#include <stdio.h>

pthread_t thread_start(const char *name, void *(*run)(void *), void *argument) {
    pthread_t thread = 0;
    int code = pthread_create(&thread, NULL, run, argument);
    if (code) {
        errno = code;
        perror("kafka-retention: cannot start a thread");
        abort();
    }
    pthread_setname_np(thread, name);
    return thread;
}
