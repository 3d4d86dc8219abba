#include "common/deadline.h"

#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/random.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/number.h"

struct Flag {
    int fd;
};

Flag *flag_new(void) {
    Flag *flag = NEW(Flag);
    flag->fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (flag->fd < 0) {
        perror("kafka-retention: eventfd");
        abort();
    }
    return flag;
}

void flag_free(Flag *flag) {
    if (!flag)
        return;
    close(flag->fd);
    free(flag);
}

void flag_raise(Flag *flag) {
    eventfd_write(flag->fd, 1);
}

void flag_lower(Flag *flag) {
    eventfd_t count = 0;
    eventfd_read(flag->fd, &count);
}

bool flag_raised(const Flag *flag) {
    return flag && poll(&(struct pollfd){.fd = flag->fd, .events = POLLIN}, 1, 0) > 0;
}

int flag_fd(const Flag *flag) {
    return flag ? flag->fd : -1;
}

Deadline deadline_after(int64_t timeout_ms, const Flag *cancel) {
    return (Deadline){add_saturating(clock_steady_ms(), timeout_ms), cancel};
}

Deadline deadline_never(const Flag *cancel) {
    return (Deadline){INT64_MAX, cancel};
}

Deadline deadline_within(Deadline deadline, int64_t timeout_ms) {
    deadline.at_ms = min64(deadline.at_ms, add_saturating(clock_steady_ms(), timeout_ms));
    return deadline;
}

int deadline_left_ms(Deadline deadline) {
    if (flag_raised(deadline.cancel))
        return 0;
    return (int)min64(max64(deadline.at_ms - clock_steady_ms(), 0), INT_MAX);
}

bool deadline_check(Deadline deadline, Error *error) {
    if (flag_raised(deadline.cancel))
        return error_set(error, ERROR_CANCELLED, "cancelled");
    if (clock_steady_ms() >= deadline.at_ms)
        return error_set(error, ERROR_TIMEOUT, "timed out");
    return true;
}

void deadline_wait(Deadline deadline, const Flag *wake) {
    struct pollfd flags[] = {{.fd = flag_fd(deadline.cancel), .events = POLLIN},
                             {.fd = flag_fd(wake), .events = POLLIN}};
    for (int left_ms = 0; (left_ms = deadline_left_ms(deadline)) > 0;)
        if (poll(flags, COUNT_OF(flags), left_ms) > 0)
            return;
}

bool deadline_sleep(Deadline deadline, int64_t duration_ms) {
    deadline_wait(deadline_within(deadline, duration_ms), nullptr);
    return deadline_check(deadline, nullptr);
}

int64_t jitter_ms(int64_t limit_ms) {
    uint64_t random = 0;
    if (limit_ms <= 0 || getrandom(&random, sizeof(random), GRND_NONBLOCK) < 0)
        return 0;
    return (int64_t)(random % (uint64_t)limit_ms);
}

int64_t backoff_ms(int failures, int64_t first_ms, int64_t longest_ms) {
    int64_t pause_ms = first_ms;
    for (int i = 1; i < failures && pause_ms < longest_ms; i++)
        pause_ms *= 2;
    pause_ms = min64(pause_ms, longest_ms);
    return pause_ms - jitter_ms(pause_ms / 4);
}
