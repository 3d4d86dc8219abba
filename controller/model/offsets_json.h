/* The JSON form of offsets_watch.h, for the snapshot and the controller's state. Readers take what
 * is absent or malformed as unknown. */
#pragma once

#include "controller/model/snapshot.h"

/* [lifeMs, untilMs, dueMs, extended, inLedger] */
json_t *kept_to_json(const Kept *kept);
Kept kept_from_json(const json_t *json);

json_t *offset_facts_to_json(const OffsetFacts *facts);
/* Leaves alone what the JSON lacks. */
void offset_facts_from_json(const json_t *json, OffsetFacts *facts);

json_t *group_watch_to_json(const Snapshot *snapshot, const Group *group);
/* The group has its positions already. */
void group_watch_from_json(const json_t *json, const Snapshot *snapshot, Group *group);
