/* What a client needs of its config for one request. Private to k8s/. */
#pragma once

#include "common/deadline.h"
#include "common/json.h"
#include "k8s/config.h"

#define K8S_CREDENTIAL_LIMIT_BYTES ((size_t)1 << 20)

/* Each is owned, and NULL if absent. The last three are PEM. */
typedef struct {
    char *token, *authority, *certificate, *key;
} K8sCredentials;

void k8s_credentials_clear(K8sCredentials *credentials);

/* The credentials of this moment. Files are read each time, which costs far less than the request
 * does, so a rotation takes effect at once. */
bool k8s_config_credentials(K8sConfig *config, Deadline deadline, K8sCredentials *credentials,
                            Error *error);
/* For when the server or TLS refused these: reads the kubeconfig again, and forgets them if a
 * plugin gave them. */
void k8s_config_refused(K8sConfig *config, const K8sCredentials *credentials);

/* The kubeconfig's entries as first loaded, for the settings that do not rotate. Borrowed. */
const json_t *k8s_config_cluster(const K8sConfig *config);
const json_t *k8s_config_user(const K8sConfig *config);
