#include "k8s/config.h"

#include <pthread.h>
#include <unistd.h>

#include "common/base64.h"
#include "common/file.h"
#include "k8s/exec_plugin.h"
#include "k8s/kubeconfig.h"
#include "k8s/locate.h"

struct K8sConfig {
    Strings paths; /* of the kubeconfig; none in a pod */
    json_t *first; /* as locate_config gives it; never changes */
    char *server;
    ExecPlugin *plugin; /* may be null */
    pthread_mutex_t lock;
    json_t *latest;    /* `first`, with the credentials that the kubeconfig has now */
    json_t *last_read; /* a file's path to its last good content */
};

static bool check_entries(K8sConfig *config, Error *error) {
    const char *server = json_text_at(config->first, "cluster", "server");
    if (!server || !*server)
        return error_set(error, ERROR_INVALID, "the kubeconfig's cluster has no server");
    config->server = text_format("%s%s", strstr(server, "://") ? "" : "https://", server);
    while (text_ends_with(config->server, "/"))
        config->server[strlen(config->server) - 1] = '\0';
    if (!text_starts_with(config->server, "https://") &&
        !text_starts_with(config->server, "http://"))
        return error_set(error, ERROR_INVALID, "the kubeconfig's server must start with https://");
    if (json_is_object(json_at(config->first, "user", "auth-provider")))
        return error_set(error, ERROR_INVALID,
                         "the kubeconfig's user has an auth-provider, which is not supported: use "
                         "an exec plugin");
    return true;
}

K8sConfig *k8s_config_load(const char *path, const char *context, Error *error) {
    AUTO(K8sConfig) *config = NEW(K8sConfig);
    pthread_mutex_init(&config->lock, nullptr);
    config->last_read = json_object();
    config->first = locate_config(path, context, &config->paths, error);
    if (!config->first || !check_entries(config, error))
        return nullptr;
    config->latest = json_deep_copy(config->first);
    const json_t *exec = json_at(config->first, "user", "exec");
    if (!json_is_object(exec))
        return TAKE(config);
    config->plugin = exec_plugin_new(exec, k8s_config_cluster(config), error);
    /* A person who logs in through a browser takes longer than a request may. */
    SCOPED(k8s_credentials_clear) K8sCredentials first = {0};
    if (!config->plugin ||
        (isatty(STDERR_FILENO) &&
         !k8s_config_credentials(config, deadline_never(nullptr), &first, error)))
        return nullptr;
    return TAKE(config);
}

void k8s_config_free(K8sConfig *config) {
    if (!config)
        return;
    exec_plugin_free(config->plugin);
    strings_clear(&config->paths);
    json_decref(config->first);
    json_decref(config->latest);
    json_decref(config->last_read);
    free(config->server);
    pthread_mutex_destroy(&config->lock);
    free(config);
}

const char *k8s_config_namespace(const K8sConfig *config) {
    return json_text_at(config->first, "namespace");
}

const char *k8s_config_server(const K8sConfig *config) {
    return config->server;
}

const json_t *k8s_config_cluster(const K8sConfig *config) {
    return json_at(config->first, "cluster");
}

const json_t *k8s_config_user(const K8sConfig *config) {
    return json_at(config->first, "user");
}

/* A file can be missing or empty for a moment while it is replaced. Its last content then holds. */
static bool read_rotating(K8sConfig *config, const char *path, char **content, Error *error) {
    if (!path || !*path)
        return true;
    AUTO_ERROR(failure);
    AUTO_FREE char *text = file_read_text(path, K8S_CREDENTIAL_LIMIT_BYTES, &failure);
    AUTO_FREE char *trimmed = text_trimmed(text);
    if (trimmed)
        json_object_set_new_nocheck(config->last_read, path, json_string_nocheck(trimmed));
    *content = text_copy(json_text_at(config->last_read, path));
    if (*content)
        return true;
    return text ? error_set(error, ERROR_DENIED, "%s is empty", path)
                : error_set(error, ERROR_DENIED, "%s", failure.message);
}

/* The embedded KEY-data, or else the file that KEY names. */
static bool read_pem(K8sConfig *config, const char *section, const char *key, char **pem,
                     Error *error) {
    AUTO_FREE char *data_key = text_format("%s-data", key);
    const char *data = json_text_at(config->latest, section, data_key);
    if (!data || !*data)
        return read_rotating(config, json_text_at(config->latest, section, key), pem, error);
    SCOPED(buffer_clear) Buffer decoded = {0};
    if (!base64_decode(data, &decoded))
        return error_set(error, ERROR_INVALID, "the kubeconfig's %s is not base64", data_key);
    *pem = buffer_take(&decoded);
    return true;
}

static bool read_stored(K8sConfig *config, K8sCredentials *found, Error *error) {
    const json_t *user = json_at(config->latest, "user");
    AUTO_FREE char *given = text_trimmed(json_text_at(user, "token"));
    if (!read_rotating(config, json_text_at(user, "tokenFile"), &found->token,
                       given ? nullptr : error) &&
        !given)
        return false;
    if (!found->token)
        found->token = TAKE(given);
    return read_pem(config, "cluster", "certificate-authority", &found->authority, error) &&
           read_pem(config, "user", "client-certificate", &found->certificate, error) &&
           read_pem(config, "user", "client-key", &found->key, error);
}

bool k8s_config_credentials(K8sConfig *config, Deadline deadline, K8sCredentials *credentials,
                            Error *error) {
    SCOPED(k8s_credentials_clear) K8sCredentials found = {0};
    pthread_mutex_lock(&config->lock);
    bool read = read_stored(config, &found, error);
    pthread_mutex_unlock(&config->lock);
    if (!read)
        return false;
    if (config->plugin && !found.token && !found.certificate &&
        !exec_plugin_credentials(config->plugin, deadline, &found, error))
        return false;
    *credentials = found;
    found = (K8sCredentials){0};
    return true;
}

void k8s_config_refused(K8sConfig *config, const K8sCredentials *credentials) {
    if (config->plugin)
        exec_plugin_forget(config->plugin, credentials);
    /* The context and the server stay: `kubectl config use-context` must not move a running
     * process, nor send one cluster's credentials to another. */
    AUTO_JSON *loaded =
        kubeconfig_load(&config->paths, json_text_at(config->first, "context"), nullptr);
    if (!json_equal(json_at(loaded, "cluster", "server"),
                    json_at(config->first, "cluster", "server")))
        return;
    pthread_mutex_lock(&config->lock);
    json_decref(config->latest);
    config->latest = TAKE(loaded);
    pthread_mutex_unlock(&config->lock);
}
