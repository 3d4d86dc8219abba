/* A connection to the API server, for one thread. It keeps the connection between calls, picks up
 * rotated credentials, waits when the server says Retry-After, and repeats a read that was cut off.
 *
 * If a kept connection closes with no answer, the request is sent once more on a new one. So a
 * create or update that fails with ERROR_CONFLICT may have met its own first attempt.
 *
 * HTTP status to error: 401 and 403 ERROR_DENIED, 404 ERROR_NOT_FOUND, 409 and 410 ERROR_CONFLICT,
 * 400, 413 and 422 ERROR_INVALID, 405, 406 and 415 ERROR_UNSUPPORTED, any other ERROR_FAILED. The
 * message keeps the server's words. Objects are read and written through k8s/objects.h. */
#pragma once

#include "common/deadline.h"
#include "common/json.h"
#include "common/text.h"
#include "k8s/config.h"
#include "k8s/request.h"

/* etcd holds objects of 1.5 MiB at most, and lists come in pages. */
constexpr size_t K8S_RESPONSE_LIMIT_BYTES = (size_t)64 << 20;
/* A call with a later deadline still ends after this, since a connection can go silent. */
constexpr int K8S_REQUEST_LIMIT_MS = 60000;

typedef struct K8sClient K8sClient;

K8sClient *k8s_client_new(K8sConfig *config);
void k8s_client_free(K8sClient *client);
DEFINE_AUTO(K8sClient, k8s_client_free)

void k8s_client_check_writes(K8sClient *client, K8sWriteCheck *check, void *context);

/* Appends the response's body to `response`, whose data is then not null. */
[[nodiscard]] bool k8s_request(K8sClient *client, const K8sRequest *request, Deadline deadline,
                               Buffer *response, Error *error);
/* The same, for a response in JSON. The caller owns it. A NUL in a string is read as U+FFFD, here
 * and in k8s/objects.h, so store bytes that may hold one as base64. */
[[nodiscard]] json_t *k8s_request_json(K8sClient *client, const K8sRequest *request,
                                       Deadline deadline, Error *error);
/* A GET whose response may go on until the deadline. It fails with ERROR_TIMEOUT once no byte has
 * come for `silence_ms`. */
[[nodiscard]] bool k8s_stream(K8sClient *client, const char *path, int64_t silence_ms,
                              K8sReceiver *receive, void *context, Deadline deadline, Error *error);
