/* A snapshot file: facts and history, written out. docs/snapshot.md describes it. */
#pragma once

#include "controller/model/history.h"

constexpr int SNAPSHOT_VERSION = 1;

/* Fills an empty snapshot, and ignores the fields that this version does not know. Errors are
 * ERROR_INVALID, and name the field. */
[[nodiscard]] bool snapshot_from_json(const json_t *json, Snapshot *snapshot, Error *error);
