/* What libFuzzer calls. Its own limits are on the wall clock, which says little on a busy machine,
 * so these are on CPU time. */
#include <signal.h>
#include <sys/time.h>
#include <time.h>

#include "common/number.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/mutate.h"

constexpr int INPUT_LIMIT_CPU_SECONDS = 5;

// NOLINTBEGIN(readability-identifier-naming,readability-non-const-parameter)
int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

static void give_up(int signal_number) {
    (void)signal_number;
    abort(); /* libFuzzer prints the stack and keeps the input */
}

int LLVMFuzzerInitialize(int *count, char ***arguments) {
    (void)count, (void)arguments;
    require(signal(SIGPROF, give_up) != SIG_ERR);
    int64_t seconds = 0;
    timer_t timer = nullptr;
    /* libFuzzer takes this signal as a request to print its figures and stop. */
    struct sigevent stop = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1};
    if (number_parse(getenv("FUZZ_SECONDS"), &seconds))
        require(timer_create(CLOCK_PROCESS_CPUTIME_ID, &stop, &timer) == 0 &&
                timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_sec = seconds},
                              nullptr) == 0);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = INPUT_LIMIT_CPU_SECONDS},
              nullptr);
    AUTO_FREE char *input = memcpy(memory_alloc(size + 1, 1), data, size);
    fuzz_one(input, size);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    Random random = {seed};
    AUTO_FREE char *text = random_chance(&random, 0.8)
                               ? mutate_json((char *)data, size, &random, LLVMFuzzerMutate)
                               : nullptr;
    if (!text || strlen(text) > capacity)
        return LLVMFuzzerMutate(data, size, capacity);
    size = strlen(text);
    memcpy(data, text, size);
    return size;
}
// NOLINTEND(readability-identifier-naming,readability-non-const-parameter)
