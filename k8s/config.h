/* Where the API server is and how to log in: from a kubeconfig, or from a pod's service account.
 * One config serves every thread, and must outlive the clients made from it. */
#pragma once

#include "common/error.h"

typedef struct K8sConfig K8sConfig;

/* As kubectl does, takes the first of: `path`, the files listed in KUBECONFIG, ~/.kube/config and
 * the pod's service account. `path` and `context` may be NULL. With none of them the error is
 * ERROR_NOT_FOUND. It does not talk to the server, but at a terminal it runs a credential plugin.
 */
K8sConfig *k8s_config_load(const char *path, const char *context, Error *error);
void k8s_config_free(K8sConfig *config);
DEFINE_AUTO(K8sConfig, k8s_config_free)

/* The context's or the pod's namespace, or "default". The config owns both strings. */
const char *k8s_config_namespace(const K8sConfig *config);
const char *k8s_config_server(const K8sConfig *config);
