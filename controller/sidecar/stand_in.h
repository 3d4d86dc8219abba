/* For a consumer that keeps its positions in files: the group GROUP.positions, which has the same
 * positions in Kafka. The controller protects it, and a keeper saves and restores it, as any other.
 */
#pragma once

#include "controller/sidecar/keeper.h"
#include "controller/sidecar/position_files.h"

typedef struct {
    PositionFiles files;
    char *group;
    Ledger *first; /* what the files said when they were first committed; null until then */
} StandIn;

/* Writes the missing files of librdkafka's store. Call it once the keeper has restored the group.
 */
[[nodiscard]] bool stand_in_restore_files(const StandIn *stand_in, Keeper *keeper,
                                          const Round *round, Error *error);
/* Commits what the files say, where the group has something else. */
[[nodiscard]] bool stand_in_commit(StandIn *stand_in, const Round *round, Error *error);
void stand_in_clear(StandIn *stand_in);
