/* Label selectors. */
#pragma once

#include "common/json.h"

/* A LabelSelector (matchLabels, matchExpressions) in the syntax of `kubectl -l`. An empty one gives
 * "", which selects all. A key or value that is no valid label is ERROR_INVALID, so none can add
 * terms of its own. The caller frees the text. */
[[nodiscard]] char *k8s_selector_text(const json_t *selector, Error *error);
