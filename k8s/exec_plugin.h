/* Credentials from a kubeconfig's exec plugin, kept until they expire or are refused. Any thread
 * may use a plugin, and only one runs it at a time. Private to k8s/. */
#pragma once

#include "common/deadline.h"
#include "common/json.h"
#include "k8s/credentials.h"

/* Long enough to log in through a browser. */
constexpr int EXEC_PLUGIN_LIMIT_MS = 300000;

typedef struct ExecPlugin ExecPlugin;

/* Borrows the kubeconfig's `exec` and `cluster` entries. */
[[nodiscard]] ExecPlugin *exec_plugin_new(const json_t *exec, const json_t *cluster, Error *error);
void exec_plugin_free(ExecPlugin *plugin);

/* Sets the token, certificate and key. A plugin that asks for it is shown the authority. */
[[nodiscard]] bool exec_plugin_credentials(ExecPlugin *plugin, Deadline deadline,
                                           K8sCredentials *credentials, Error *error);
/* The next call runs the plugin again, unless it has already replaced these. */
void exec_plugin_forget(ExecPlugin *plugin, const K8sCredentials *refused);
