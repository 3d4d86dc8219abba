#include "k8s/client.h"

#include "common/clock.h"
#include "common/number.h"
#include "k8s/response.h"
#include "k8s/transport.h"

/* As in client-go. */
constexpr int THROTTLED_ATTEMPTS = 10;
/* Enough for a load balancer to drop an API server that is stopping. */
constexpr int CUT_OFF_ATTEMPTS = 3;
constexpr int CUT_OFF_PAUSE_MS = 250;
/* One wrong header must not stop a controller for hours. */
constexpr int64_t RETRY_AFTER_LIMIT_MS = MINUTE_MS;

struct K8sClient {
    K8sConfig *config;
    Transport *transport;
    K8sWriteCheck *check;
    void *check_context;
    int64_t quiet_until_ms; /* from Retry-After; it binds later calls too */
};

K8sClient *k8s_client_new(K8sConfig *config) {
    K8sClient *client = NEW(K8sClient);
    client->config = config;
    client->transport = transport_new(config);
    return client;
}

void k8s_client_free(K8sClient *client) {
    if (!client)
        return;
    transport_free(client->transport);
    free(client);
}

void k8s_client_check_writes(K8sClient *client, K8sWriteCheck *check, void *context) {
    client->check = check;
    client->check_context = context;
}

static bool refuse(Answer *answer, Error *error) {
    AUTO_JSON *status = response_parse(&answer->refusal, nullptr);
    const char *message = json_text_at(status, "message");
    return response_refusal(answer->status, message ? message : answer->refusal.data, error);
}

static bool wait_until_welcome(const K8sClient *client, Deadline deadline, Error *error) {
    int64_t wait_ms = client->quiet_until_ms - clock_steady_ms();
    if (wait_ms > 0 && client->quiet_until_ms >= deadline.at_ms)
        return error_set(error, ERROR_FAILED, "the API server is busy, and asked to retry later");
    if (wait_ms > 0)
        deadline_sleep(deadline, wait_ms);
    return deadline_check(deadline, error);
}

static bool note_throttling(K8sClient *client, const Answer *answer) {
    if (answer->status != 429 && !(answer->status >= 500 && answer->retry_after_ms))
        return false;
    int64_t wait_ms = answer->retry_after_ms ? answer->retry_after_ms : SECOND_MS;
    client->quiet_until_ms = clock_steady_ms() + min64(wait_ms, RETRY_AFTER_LIMIT_MS);
    return true;
}

/* Repeats a request that was throttled or refused for its credentials, and a read that was cut off.
 * `collected` is where its receiver keeps the response, or null for a stream. */
static bool send_request(K8sClient *client, Attempt attempt, Buffer *collected, Deadline deadline,
                         Error *error) {
    int64_t limit_ms = collected ? K8S_REQUEST_LIMIT_MS : INT64_MAX;
    bool repeatable = collected && text_equal(attempt.method, "GET");
    bool renewed = false;
    for (int attempts = 1; wait_until_welcome(client, deadline, error); attempts++) {
        SCOPED(k8s_credentials_clear) K8sCredentials credentials = {0};
        if (!k8s_config_credentials(client->config, deadline, &credentials, error))
            return false;
        attempt.credentials = &credentials;
        AUTO_ERROR(failure);
        SCOPED(answer_clear) Answer answer = {0};
        bool answered = transport_send(client->transport, &attempt,
                                       deadline_within(deadline, limit_ms), &answer, &failure);
        if (answered && answer.status / 100 == 2)
            return true;
        if (!renewed && (answer.status == 401 || answer.tls_failed)) {
            k8s_config_refused(client->config, &credentials);
            renewed = true;
            continue;
        }
        if (answer.cut_off && repeatable && attempts < CUT_OFF_ATTEMPTS &&
            deadline_sleep(deadline, CUT_OFF_PAUSE_MS)) {
            buffer_clear(collected);
            continue;
        }
        if (!answered)
            return error_set(error, failure.kind, "%s %.*s: %s", attempt.method,
                             (int)strcspn(attempt.path, "?"), attempt.path, failure.message);
        if (!note_throttling(client, &answer) || attempts >= THROTTLED_ATTEMPTS ||
            client->quiet_until_ms >= deadline.at_ms)
            return refuse(&answer, error);
    }
    return false;
}

static bool collect(void *context, const char *bytes, size_t length, Error *error) {
    Buffer *body = context;
    if (body->length + length > K8S_RESPONSE_LIMIT_BYTES)
        return error_set(error, ERROR_INVALID, "the response is larger than the limit of %zu bytes",
                         K8S_RESPONSE_LIMIT_BYTES);
    buffer_append(body, bytes, length);
    return true;
}

bool k8s_request(K8sClient *client, const K8sRequest *request, Deadline deadline, Buffer *response,
                 Error *error) {
    SCOPED(buffer_clear) Buffer received = {0};
    /* The API server parses the body of a server-side apply as YAML. */
    AUTO_FREE char *body = request->body ? json_print_for_yaml(request->body) : nullptr;
    Attempt attempt = {.method = request->method ? request->method : "GET",
                       .path = request->path,
                       .body = body,
                       .metadata_only = request->metadata_only,
                       .silence_ms = K8S_REQUEST_LIMIT_MS,
                       .receive = collect,
                       .receive_context = &received,
                       .check_context = client->check_context};
    if (body)
        attempt.content_type = request->content_type ? request->content_type : "application/json";
    if (!text_equal(attempt.method, "GET"))
        attempt.check = client->check;
    if (!send_request(client, attempt, &received, deadline, error))
        return false;
    buffer_append(response, received.data, received.length);
    return true;
}

json_t *k8s_request_json(K8sClient *client, const K8sRequest *request, Deadline deadline,
                         Error *error) {
    SCOPED(buffer_clear) Buffer response = {0};
    if (!k8s_request(client, request, deadline, &response, error))
        return nullptr;
    return response_parse(&response, error);
}

bool k8s_stream(K8sClient *client, const char *path, int64_t silence_ms, K8sReceiver *receive,
                void *context, Deadline deadline, Error *error) {
    Attempt attempt = {.method = "GET",
                       .path = path,
                       .silence_ms = silence_ms,
                       .receive = receive,
                       .receive_context = context};
    return send_request(client, attempt, nullptr, deadline, error);
}
