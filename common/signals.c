#include "common/signals.h"

#include <errno.h>
#include <signal.h>

static Flag *stop;

static void handle(int number, void (*handler)(int)) {
    sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART}, nullptr);
}

static void on_stop(int) {
    int saved_errno = errno;
    handle(SIGTERM, SIG_DFL);
    handle(SIGINT, SIG_DFL);
    flag_raise(stop);
    errno = saved_errno;
}

const Flag *signals_catch(void) {
    if (stop)
        return stop;
    stop = flag_new();
    handle(SIGTERM, on_stop);
    handle(SIGINT, on_stop);
    handle(SIGPIPE, SIG_IGN);
    return stop;
}
