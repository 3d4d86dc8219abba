/* The JSON form of offsets_watch.h, for the snapshot and the controller's state. Readers take what
 * is absent or malformed as unknown. */
#pragma once

#include "controller/plan/snapshot.h"

/* [lifeMs, untilMs, dueMs, extended, inLedger] */
json_t *kept_to_json(const Kept *kept);
Kept kept_from_json(const json_t *json);

json_t *offset_facts_to_json(const OffsetFacts *facts);
/* Leaves alone what the JSON lacks. */
void offset_facts_from_json(const json_t *json, OffsetFacts *facts);

/* These add to, and read from, the JSON of a whole snapshot whose groups are in place. */
void offsets_watch_write(const Snapshot *snapshot, json_t *json);
void offsets_watch_read(const json_t *json, Snapshot *snapshot);
