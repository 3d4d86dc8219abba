#include "k8s/credentials.h"

#include <stdlib.h>

void k8s_credentials_clear(K8sCredentials *credentials) {
    free(credentials->token);
    free(credentials->authority);
    free(credentials->certificate);
    free(credentials->key);
    *credentials = (K8sCredentials){0};
}
