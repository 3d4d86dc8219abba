/* A snapshot as JSON. Whatever is unknown or has its default is left out. */
#pragma once

#include "controller/model/snapshot.h"

/* Its `topics` and `groups` are empty, for the caller to fill in or to print one at a time. */
json_t *snapshot_outline_to_json(const Snapshot *snapshot);
json_t *snapshot_topic_to_json(const Snapshot *snapshot, const Topic *topic);
json_t *snapshot_group_to_json(const Snapshot *snapshot, const Group *group);
