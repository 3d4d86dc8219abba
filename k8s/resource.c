#include "k8s/resource.h"

#include <curl/curl.h>

const K8sResource K8S_CONFIG_MAPS = {"v1", "ConfigMap", "configmaps"};
const K8sResource K8S_SECRETS = {"v1", "Secret", "secrets"};
const K8sResource K8S_CLAIMS = {"v1", "PersistentVolumeClaim", "persistentvolumeclaims"};
const K8sResource K8S_PODS = {"v1", "Pod", "pods"};
const K8sResource K8S_LEASES = {"coordination.k8s.io/v1", "Lease", "leases"};
const K8sResource K8S_EVENTS = {"events.k8s.io/v1", "Event", "events"};

static void append_escaped(Buffer *path, const char *prefix, const char *text) {
    char *escaped = memory_check(curl_easy_escape(nullptr, text, 0));
    buffer_printf(path, "%s%s", prefix, escaped);
    curl_free(escaped);
}

static bool check_segment(const char *name, Error *error) {
    if (name && strlen(name) > K8S_NAME_LIMIT_BYTES)
        return error_set(error, ERROR_INVALID, "a name is longer than the limit of %d bytes",
                         K8S_NAME_LIMIT_BYTES);
    /* The server decodes an escaped slash before it routes the request. */
    if (name && (!*name || text_equal(name, ".") || text_equal(name, "..") || strchr(name, '/')))
        return error_set(error, ERROR_INVALID, "\"%s\" is not a valid name in Kubernetes", name);
    return true;
}

bool k8s_path(K8sRef ref, Buffer *path, Error *error) {
    if (!check_segment(ref.ns, error) || !check_segment(ref.name, error))
        return false;
    const char *version = ref.resource->api_version;
    buffer_printf(path, "/%s/%s", strchr(version, '/') ? "apis" : "api", version);
    if (ref.ns)
        append_escaped(path, "/namespaces/", ref.ns);
    buffer_printf(path, "/%s", ref.resource->plural);
    if (ref.name)
        append_escaped(path, "/", ref.name);
    if (ref.subresource)
        buffer_printf(path, "/%s", ref.subresource);
    return true;
}

void k8s_path_add_query(Buffer *path, const char *key, const char *value) {
    if (!value || !*value)
        return;
    append_escaped(path, path->data && strchr(path->data, '?') ? "&" : "?", key);
    append_escaped(path, "=", value);
}
