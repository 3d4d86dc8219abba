/* What a client needs of its config for one request. */
#pragma once

#include <stddef.h>

constexpr size_t K8S_CREDENTIAL_LIMIT_BYTES = (size_t)1 << 20;

/* Each is owned, and null if absent. The last three are PEM. */
typedef struct {
    char *token, *authority, *certificate, *key;
} K8sCredentials;

void k8s_credentials_clear(K8sCredentials *credentials);
