/* A history and its facts as a snapshot file. The caller owns each result. */
#pragma once

#include "controller/model/history.h"

/* Its `topics` and `groups` are empty, for the caller to fill in or to print one at a time. */
json_t *snapshot_outline_to_json(const History *history);
json_t *snapshot_topic_to_json(const void *history, size_t index);
json_t *snapshot_group_to_json(const void *history, size_t index);
