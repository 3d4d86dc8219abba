#include "k8s/locate.h"

#include <unistd.h>

#include "common/file.h"
#include "k8s/credentials.h"
#include "k8s/kubeconfig.h"

#define SERVICE_ACCOUNT_DIR "/var/run/secrets/kubernetes.io/serviceaccount"

static const char *environment(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : nullptr;
}

static char *account_path(const char *name) {
    return text_format(
        "%s/%s", environment("KAFKA_RETENTION_SERVICE_ACCOUNT_DIR") ?: SERVICE_ACCOUNT_DIR, name);
}

static bool check_in_pod(Error *error) {
    if (!environment("KUBERNETES_SERVICE_HOST") || !environment("KUBERNETES_SERVICE_PORT"))
        return error_set(error, ERROR_NOT_FOUND,
                         "no kubeconfig was found and this is not a pod: pass --kubeconfig or set "
                         "KUBECONFIG");
    AUTO_FREE char *token_path = account_path("token");
    return !access(token_path, R_OK) ||
           error_set(error, ERROR_NOT_FOUND,
                     "%s: %m: the pod needs automountServiceAccountToken or a projected token",
                     token_path);
}

static json_t *load_in_pod(Error *error) {
    if (!check_in_pod(error))
        return nullptr;
    const char *host = environment("KUBERNETES_SERVICE_HOST") ?: "";
    json_t *server = json_textf(strchr(host, ':') ? "https://[%s]:%s" : "https://%s:%s", host,
                                environment("KUBERNETES_SERVICE_PORT") ?: "");
    AUTO_FREE char *authority_path = account_path("ca.crt");
    AUTO_FREE char *token_path = account_path("token");
    return json_pack("{s:{s:o,s:o},s:{s:o}}", "cluster", "server", server, "certificate-authority",
                     json_text(authority_path), "user", "tokenFile", json_text(token_path));
}

/* In a pod this holds for a kubeconfig too, if its context names none. */
static json_t *default_namespace(void) {
    if (!check_in_pod(nullptr))
        return json_string("default");
    AUTO_FREE char *path = account_path("namespace");
    AUTO_FREE char *text = file_read_text(path, K8S_CREDENTIAL_LIMIT_BYTES, nullptr);
    AUTO_FREE char *ns = text_trimmed(text);
    return json_text(environment("POD_NAMESPACE") ?: ns ?: "default");
}

static void find_kubeconfigs(Strings *paths) {
    AUTO_FREE char *list = text_copy(environment("KUBECONFIG"));
    const char *home = environment("HOME");
    if (!list && home)
        vec_push(paths, text_format("%s/.kube/config", home));
    for (char *rest = list, *path = nullptr; (path = strsep(&rest, ":"));)
        if (*path)
            strings_add(paths, path);
}

static json_t *load(const char *path, const char *context, Strings *paths, Error *error) {
    bool named = path && *path;
    if (named && access(path, R_OK)) {
        error_store(error, ERROR_INVALID, "kubeconfig %s: %m", path);
        return nullptr;
    }
    if (named)
        strings_add(paths, path);
    else
        find_kubeconfigs(paths);
    AUTO_ERROR(failure);
    json_t *loaded = kubeconfig_load(paths, context, &failure);
    if (loaded)
        return loaded;
    if (failure.kind != ERROR_NOT_FOUND)
        error_store(error, failure.kind, "%s", failure.message);
    else if (named)
        error_store(error, ERROR_INVALID, "kubeconfig %s has no clusters", path);
    else {
        strings_clear(paths);
        return load_in_pod(error);
    }
    return nullptr;
}

json_t *locate_config(const char *path, const char *context, Strings *paths, Error *error) {
    json_t *loaded = load(path, context, paths, error);
    if (loaded && !json_at(loaded, "namespace"))
        json_object_set_new(loaded, "namespace", default_namespace());
    return loaded;
}
