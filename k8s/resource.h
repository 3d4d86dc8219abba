/* Kinds of object, and the URL paths that name them. */
#pragma once

#include "common/error.h"
#include "common/text.h"

/* Above the 253 of an object's name, to leave room for a scheme and port in a proxy's. */
constexpr int K8S_NAME_LIMIT_BYTES = 512;

typedef struct {
    const char *api_version; /* "v1" or "group/version" */
    const char *kind;
    const char *plural;
} K8sResource;

extern const K8sResource K8S_CONFIG_MAPS, K8S_SECRETS, K8S_CLAIMS, K8S_PODS, K8S_LEASES, K8S_EVENTS;

/* One object, or with no name a collection. It borrows its strings. */
typedef struct {
    const K8sResource *resource;
    const char *ns;          /* null for all namespaces, or for a kind that has none */
    const char *name;        /* null for the collection */
    const char *subresource; /* such as "status" or "proxy/metrics"; may be null; not escaped */
    bool
        metadata_only; /* of the object that a call returns, which spares the echo of a large one */
} K8sRef;

/* `K8S_REF(&K8S_SECRETS, "kafka", "password")`, with a subresource as an optional fourth. */
#define K8S_REF(kind, ns_name, ...) \
    ((K8sRef){.resource = (kind), .ns = (ns_name), .name = __VA_ARGS__})

/* Appends the escaped path. A name that cannot be a path segment ("", ".", ".." or one with a
 * slash) is ERROR_INVALID, since it would name something else. */
[[nodiscard]] bool k8s_path(K8sRef ref, Buffer *path, Error *error);
/* Appends "?key=value" or "&key=value", escaped. A null or empty value adds nothing. */
void k8s_path_add_query(Buffer *path, const char *key, const char *value);
