/* Where the API server is and how to log in: from a kubeconfig, or from a pod's service account.
 * One config serves every thread, and must outlive the clients made from it. */
#pragma once

#include "common/deadline.h"
#include "common/json.h"
#include "k8s/credentials.h"

typedef struct K8sConfig K8sConfig;

/* As kubectl does, takes the first of: `path`, the files listed in KUBECONFIG, ~/.kube/config and
 * the pod's service account. `path` and `context` may be null. With none of them the error is
 * ERROR_NOT_FOUND. It does not talk to the server, but at a terminal it runs a credential plugin.
 */
[[nodiscard]] K8sConfig *k8s_config_load(const char *path, const char *context, Error *error);
void k8s_config_free(K8sConfig *config);
DEFINE_AUTO(K8sConfig, k8s_config_free)

/* The context's or the pod's namespace, or "default". The config owns both strings. */
const char *k8s_config_namespace(const K8sConfig *config);
const char *k8s_config_server(const K8sConfig *config);

/* The rest is for the client, and private to k8s/. */

/* The credentials of this moment. Files are read each time, which costs far less than the request
 * does, so a rotation takes effect at once. */
[[nodiscard]] bool k8s_config_credentials(K8sConfig *config, Deadline deadline,
                                          K8sCredentials *credentials, Error *error);
/* For when the server or TLS refused these: reads the kubeconfig again, and forgets them if a
 * plugin gave them. */
void k8s_config_refused(K8sConfig *config, const K8sCredentials *credentials);

/* The kubeconfig's entries as first loaded, for the settings that do not rotate. Borrowed. */
const json_t *k8s_config_cluster(const K8sConfig *config);
const json_t *k8s_config_user(const K8sConfig *config);
