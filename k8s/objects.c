#include "k8s/objects.h"

#include "common/base64.h"
#include "k8s/response.h"

#define PAGE_ITEMS "250"
/* So many of the largest objects that etcd takes fit one response, even if escapes double them. */
#define SMALL_PAGE_ITEMS "16"
/* A list starts again when the server has compacted away the version that its pages came from. */
constexpr int LIST_ATTEMPTS = 3;

/* Without a name, a request meant for one object would reach its whole collection. */
static bool object_path(K8sRef ref, Buffer *path, Error *error) {
    if (!ref.name)
        return error_set(error, ERROR_INVALID, "the %s has no name", ref.resource->kind);
    return k8s_path(ref, path, error);
}

static json_t *request_object(K8sClient *client, K8sRef ref, K8sRequest request, Deadline deadline,
                              Error *error) {
    SCOPED(buffer_clear) Buffer path = {0};
    if (!object_path(ref, &path, error))
        return nullptr;
    request.path = path.data;
    request.metadata_only = ref.metadata_only;
    return k8s_request_json(client, &request, deadline, error);
}

json_t *k8s_get(K8sClient *client, K8sRef ref, Deadline deadline, Error *error) {
    return request_object(client, ref, (K8sRequest){0}, deadline, error);
}

json_t *k8s_create(K8sClient *client, K8sRef ref, const json_t *object, Deadline deadline,
                   Error *error) {
    SCOPED(buffer_clear) Buffer path = {0};
    if (!k8s_path(K8S_REF(ref.resource, ref.ns, nullptr), &path, error))
        return nullptr;
    K8sRequest request = {
        .method = "POST", .path = path.data, .body = object, .metadata_only = ref.metadata_only};
    return k8s_request_json(client, &request, deadline, error);
}

json_t *k8s_update(K8sClient *client, K8sRef ref, const json_t *object, Deadline deadline,
                   Error *error) {
    return request_object(client, ref, (K8sRequest){.method = "PUT", .body = object}, deadline,
                          error);
}

bool k8s_delete(K8sClient *client, K8sRef ref, Deadline deadline, Error *error) {
    AUTO_JSON *status =
        request_object(client, ref, (K8sRequest){.method = "DELETE"}, deadline, error);
    return status != nullptr;
}

json_t *k8s_merge_patch(K8sClient *client, K8sRef ref, const json_t *patch, Deadline deadline,
                        Error *error) {
    K8sRequest request = {
        .method = "PATCH", .body = patch, .content_type = "application/merge-patch+json"};
    return request_object(client, ref, request, deadline, error);
}

static void set_type(json_t *object, const K8sResource *resource) {
    json_object_set_new(object, "apiVersion", json_text(resource->api_version));
    json_object_set_new(object, "kind", json_text(resource->kind));
}

json_t *k8s_apply(K8sClient *client, K8sRef ref, const json_t *fields, const char *manager,
                  bool force, Deadline deadline, Error *error) {
    SCOPED(buffer_clear) Buffer path = {0};
    if (!object_path(ref, &path, error))
        return nullptr;
    k8s_path_add_query(&path, "fieldManager", manager);
    k8s_path_add_query(&path, "force", force ? "true" : nullptr);
    AUTO_JSON *object = json_deep_copy(fields);
    set_type(object, ref.resource);
    json_object_set_new(json_ensure_object(object, "metadata"), "name", json_text(ref.name));
    K8sRequest request = {.method = "PATCH",
                          .path = path.data,
                          .body = object,
                          .content_type = "application/apply-patch+yaml"};
    return k8s_request_json(client, &request, deadline, error);
}

static json_t *read_page(K8sClient *client, K8sRef ref, K8sFilter filter, const char *position,
                         bool small, Deadline deadline, Error *error) {
    SCOPED(buffer_clear) Buffer path = {0};
    if (!k8s_path(K8S_REF(ref.resource, ref.ns, nullptr), &path, error))
        return nullptr;
    k8s_path_add_query(&path, "limit", small ? SMALL_PAGE_ITEMS : PAGE_ITEMS);
    k8s_path_add_query(&path, "labelSelector", filter.labels);
    k8s_path_add_query(&path, "fieldSelector", filter.fields);
    k8s_path_add_query(&path, "continue", position);
    AUTO_JSON *page = k8s_request_json(client, &(K8sRequest){.path = path.data}, deadline, error);
    if (!page || (json_at(page, "items") && json_is_object(json_at(page, "metadata"))))
        return TAKE(page);
    /* Taking it for an empty list would read as "everything was deleted". */
    error_store(error, ERROR_FAILED, "the API server's response is not a list");
    return nullptr;
}

static json_t *read_pages(K8sClient *client, K8sRef ref, K8sFilter filter, Deadline deadline,
                          Error *error) {
    AUTO_JSON *items = json_array();
    AUTO_FREE char *position = nullptr;
    bool small = false;
    for (int pages = 1;; pages++) {
        AUTO_ERROR(failure);
        AUTO_JSON *page = read_page(client, ref, filter, position, small, deadline, &failure);
        if (!page && !small && failure.kind == ERROR_INVALID) {
            small = true; /* it may have been too large */
            continue;
        }
        if (!page) {
            error_store(error, failure.kind, "%s", failure.message);
            return nullptr;
        }
        json_foreach (item, json_at(page, "items")) {
            set_type(item, ref.resource);
            response_trim(item);
            json_array_append(items, item);
        }
        if (json_array_size(items) > K8S_LIST_LIMIT_ITEMS || pages > K8S_LIST_LIMIT_ITEMS) {
            error_store(error, ERROR_INVALID, "there are more %s than the limit of %d",
                        ref.resource->plural, K8S_LIST_LIMIT_ITEMS);
            return nullptr;
        }
        text_replace(&position, text_copy(json_text_at(page, "metadata", "continue")));
        if (!position || !*position)
            return json_pack("{s:O,s:O}", "metadata", json_at(page, "metadata"), "items", items);
    }
}

json_t *k8s_list(K8sClient *client, K8sRef ref, K8sFilter filter, Deadline deadline, Error *error) {
    for (int attempts = 1;; attempts++) {
        AUTO_ERROR(failure);
        json_t *list = read_pages(client, ref, filter, deadline, &failure);
        if (list)
            return list;
        if (failure.kind != ERROR_CONFLICT || attempts == LIST_ATTEMPTS) {
            error_store(error, failure.kind, "%s", failure.message);
            return nullptr;
        }
    }
}

json_t *k8s_list_in(K8sClient *client, const K8sResource *resource, const Strings *namespaces,
                    K8sFilter filter, Deadline deadline, Error *error) {
    AUTO_JSON *items = json_array();
    for (size_t i = 0; i < (namespaces->count ?: 1); i++) {
        const char *ns = namespaces->count ? namespaces->items[i] : nullptr;
        AUTO_JSON *list = k8s_list(client, K8S_REF(resource, ns, nullptr), filter, deadline, error);
        if (!list)
            return nullptr;
        json_array_extend(items, json_at(list, "items"));
    }
    return TAKE(items);
}

bool k8s_read_secret(K8sClient *client, const char *ns, const char *name, const char *key,
                     Deadline deadline, Buffer *value, Error *error) {
    AUTO_JSON *secret = k8s_get(client, K8S_REF(&K8S_SECRETS, ns, name), deadline, error);
    if (!secret)
        return false;
    const char *encoded = json_string_value(json_object_get(json_at(secret, "data"), key));
    if (!encoded) {
        SCOPED(strings_clear) Strings keys = {0};
        json_foreach_member (present, unused, json_at(secret, "data"))
            strings_add(&keys, present);
        AUTO_FREE char *listed = strings_join(&keys, ", ");
        return error_set(error, ERROR_NOT_FOUND, "Secret %s/%s has no key \"%s\" (it has: %s)", ns,
                         name, key, keys.count ? listed : "none");
    }
    return base64_decode(encoded, value) ||
           error_set(error, ERROR_FAILED, "Secret %s/%s: \"%s\" is not base64", ns, name, key);
}
