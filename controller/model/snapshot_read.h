/* A snapshot from JSON. Fields that this version does not know are ignored. */
#pragma once

#include "controller/model/snapshot.h"

/* Errors are ERROR_INVALID, and name the field. */
[[nodiscard]] Snapshot *snapshot_from_json(const json_t *json, Error *error);
/* The same from JSON text, in a fraction of the memory. */
[[nodiscard]] Snapshot *snapshot_from_text(const char *text, size_t length, Error *error);
