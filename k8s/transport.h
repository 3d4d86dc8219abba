/* One attempt at an HTTP request, over a connection that is kept. Private to k8s/. */
#pragma once

#include "common/text.h"
#include "k8s/config.h"
#include "k8s/request.h"

typedef struct {
    const char *method, *path;
    const char *body, *content_type; /* both or neither */
    bool metadata_only;
    const K8sCredentials *credentials;
    int64_t silence_ms;
    K8sReceiver *receive; /* gets the body of a 2xx response */
    void *receive_context;
    K8sWriteCheck *check; /* may be null; asked once connected, before anything is sent */
    void *check_context;
} Attempt;

typedef struct {
    long status;
    int64_t retry_after_ms; /* 0 if the server named none */
    Buffer refusal;         /* the start of the body of any response but 2xx */
    bool tls_failed;
    bool cut_off; /* the connection was made, and then closed or reset */
} Answer;

void answer_clear(Answer *answer);

typedef struct Transport Transport;

Transport *transport_new(const K8sConfig *config);
void transport_free(Transport *transport);

/* True if a whole response came, whatever its status. `answer` is filled in either way. */
[[nodiscard]] bool transport_send(Transport *transport, const Attempt *attempt, Deadline deadline,
                                  Answer *answer, Error *error);
