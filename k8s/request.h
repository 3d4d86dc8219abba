/* What a caller gives the client for a request. */
#pragma once

#include "common/json.h"

typedef struct {
    const char *method;       /* null is GET */
    const char *path;         /* from the server's root, with its query, already escaped */
    const json_t *body;       /* may be null */
    const char *content_type; /* null is application/json */
    bool metadata_only;       /* as in K8sRef */
} K8sRequest;

/* Asked just before each attempt at a request other than GET. If it fails, nothing is sent and the
 * call fails with its error. */
typedef bool K8sWriteCheck(void *context, Error *error);

/* Takes the next bytes of a successful response. Failing ends the request with that error. */
typedef bool K8sReceiver(void *context, const char *bytes, size_t length, Error *error);
