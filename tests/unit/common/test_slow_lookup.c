/* A name lookup cannot be cancelled, and libcurl's cleanup waits for it. */
#include <netdb.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/text.h"
#include "controller/kafka/auth/transfer.h"
#include "k8s/client.h"
#include "tests/support/unit.h"

constexpr int64_t LOOKUP_LIMIT_MS = 30 * SECOND_MS;
constexpr int POLL_MS = 5;

static atomic_int lookups;
static atomic_bool released;
static Flag *lookup_started;

/* libcurl calls this one in place of the C library's, so nothing is sent anywhere. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int getaddrinfo(const char *, const char *, const struct addrinfo *, struct addrinfo **) {
    lookups++;
    flag_raise(lookup_started);
    Deadline limit = deadline_after(LOOKUP_LIMIT_MS, nullptr);
    while (!released && deadline_sleep(limit, POLL_MS))
        continue;
    lookups--;
    return EAI_AGAIN;
}

static void call_broker(Deadline deadline, Error *error) {
    AUTO(Transfer) *transfer = transfer_new("http://slow.invalid:9092");
    (void)transfer_run(transfer, deadline, error);
}

static void call_api_server(Deadline deadline, Error *error) {
    FILE *file = memory_check(tmpfile());
    fputs("{current-context: a, contexts: [{name: a, context: {cluster: c}}],"
          " clusters: [{name: c, cluster: {server: 'http://slow.invalid'}}]}",
          file);
    fflush(file);
    AUTO_FREE char *path = text_format("/dev/fd/%d", fileno(file));
    AUTO(K8sConfig) *config = memory_check(k8s_config_load(path, nullptr, error));
    fclose(file);
    AUTO(K8sClient) *client = k8s_client_new(config);
    json_decref(k8s_request_json(client, &(K8sRequest){.path = "/version"}, deadline, error));
}

typedef void Caller(Deadline deadline, Error *error);

/* Whether the call is cancelled, and returns, while its lookup goes on. */
static bool leaves_its_lookup_behind(Caller *call) {
    lookup_started = flag_new();
    AUTO_ERROR(error);
    call(deadline_after(LOOKUP_LIMIT_MS, lookup_started), &error);
    return error.kind == ERROR_CANCELLED && lookups > 0;
}

static int count_threads(void) {
    FILE *status = memory_check(fopen("/proc/self/status", "r"));
    char line[256] = "";
    while (fgets(line, sizeof(line), status) && !text_starts_with(line, "Threads:"))
        continue;
    fclose(status);
    return (int)strtol(line + strlen("Threads:"), nullptr, 10);
}

/* LeakSanitizer sees to the memory. */
static void a_cancelled_call_does_not_wait_and_leaves_nothing_behind(UNUSED_STATE) {
    Caller *const callers[] = {call_broker, call_api_server};
    int threads = count_threads();
    for (size_t i = 0; i < COUNT_OF(callers); i++) {
        released = false;
        assert_true(leaves_its_lookup_behind(callers[i]));
        released = true;
        Deadline limit = deadline_after(LOOKUP_LIMIT_MS, nullptr);
        while (count_threads() > threads)
            assert_true(deadline_sleep(limit, POLL_MS));
        flag_free(lookup_started);
    }
}

static void a_lookup_does_not_hold_up_the_exit(UNUSED_STATE) {
    enum { OWN_CODE = 7 };
    int64_t started_ms = clock_steady_ms();
    released = false;
    fflush(nullptr);
    pid_t child = fork();
    if (!child)
        exit(leaves_its_lookup_behind(call_broker) ? OWN_CODE : 1);
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(WEXITSTATUS(status), OWN_CODE);
    assert_true(clock_steady_ms() - started_ms < LOOKUP_LIMIT_MS);
}

int main(void) {
    setenv("no_proxy", "*", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cancelled_call_does_not_wait_and_leaves_nothing_behind),
        cmocka_unit_test(a_lookup_does_not_hold_up_the_exit),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
