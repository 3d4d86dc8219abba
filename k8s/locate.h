/* Finds the settings where kubectl would: in kubeconfig files, or in the pod. Private to k8s/. */
#pragma once

#include "common/json.h"
#include "common/text.h"

/* Takes the arguments of k8s_config_load, and gives what kubeconfig_load does, always with a
 * namespace. Adds the files that it looked in to `paths`, or none if it took the pod's account. */
[[nodiscard]] json_t *locate_config(const char *path, const char *context, Strings *paths,
                                    Error *error);
