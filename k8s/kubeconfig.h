/* Reads kubeconfig files by kubectl's rules. Private to k8s/. */
#pragma once

#include "common/json.h"
#include "common/text.h"

constexpr size_t KUBECONFIG_LIMIT_BYTES = (size_t)8 << 20;

/* Merges the files, of which the first to define a name wins, and picks a context: the named one,
 * or for null the current one. The caller owns the result, in which every path is absolute:
 *
 *     {"context": NAME, "namespace": NAME, "cluster": {...}, "user": {...}}
 *
 * The namespace may be absent. Missing files are skipped. If no file defines anything, the error is
 * ERROR_NOT_FOUND. */
[[nodiscard]] json_t *kubeconfig_load(const Strings *paths, const char *context, Error *error);
