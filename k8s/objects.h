/* Reading and writing objects, as generic JSON. The caller owns each object returned, which after a
 * write is the one that the server stored. See k8s/client.h for the kinds of error. */
#pragma once

#include "k8s/client.h"
#include "k8s/resource.h"

constexpr int K8S_LIST_LIMIT_ITEMS = 100000;

[[nodiscard]] json_t *k8s_get(K8sClient *client, K8sRef ref, Deadline deadline, Error *error);
/* The name comes from the object, not from `ref`. One that exists is ERROR_CONFLICT. */
[[nodiscard]] json_t *k8s_create(K8sClient *client, K8sRef ref, const json_t *object,
                                 Deadline deadline, Error *error);
/* ERROR_CONFLICT unless the object's metadata.resourceVersion is the latest. */
[[nodiscard]] json_t *k8s_update(K8sClient *client, K8sRef ref, const json_t *object,
                                 Deadline deadline, Error *error);
[[nodiscard]] bool k8s_delete(K8sClient *client, K8sRef ref, Deadline deadline, Error *error);
/* RFC 7386: null removes a key. A metadata.resourceVersion in the patch makes it conditional. */
[[nodiscard]] json_t *k8s_merge_patch(K8sClient *client, K8sRef ref, const json_t *patch,
                                      Deadline deadline, Error *error);
/* Server-side apply as the field manager `manager`; for status, give `ref` that subresource.
 * apiVersion, kind and metadata.name are filled in from `ref`. A metadata.uid in `fields` keeps the
 * write from reaching a re-created object. Without `force`, a field that another manager owns is
 * ERROR_CONFLICT. */
[[nodiscard]] json_t *k8s_apply(K8sClient *client, K8sRef ref, const json_t *fields,
                                const char *manager, bool force, Deadline deadline, Error *error);

typedef struct {
    const char *labels, *fields; /* selectors as text; null selects all */
} K8sFilter;

/* Reads every page, and returns one list: {"metadata": {"resourceVersion": ...}, "items": [...]}.
 * Each item has its apiVersion and kind, and no metadata.managedFields. */
[[nodiscard]] json_t *k8s_list(K8sClient *client, K8sRef ref, K8sFilter filter, Deadline deadline,
                               Error *error);

/* The items of each of those namespaces, as one array. With none, those of all. */
[[nodiscard]] json_t *k8s_list_in(K8sClient *client, const K8sResource *resource,
                                  const Strings *namespaces, K8sFilter filter, Deadline deadline,
                                  Error *error);

/* The decoded value of one key of a Secret, appended to `value`, whose data is then not null. A
 * missing Secret or key is ERROR_NOT_FOUND. */
[[nodiscard]] bool k8s_read_secret(K8sClient *client, const char *ns, const char *name,
                                   const char *key, Deadline deadline, Buffer *value, Error *error);
