/* MirrorMaker 2's mirrors, which are found by their topics of offset syncs. */
#pragma once

#include "controller/model/facts.h"
#include "controller/observe/observer.h"

/* Reads on from where `last`, which may be null, stopped. Call it before the logs' ends are read,
 * so that no sync is past them. It fails only if Kafka cannot be reached. */
[[nodiscard]] bool mirrors_read(const Observer *observer, const Facts *last, Facts *facts,
                                Error *error);
/* Adds each to the groups, once the facts have the logs' ends and the time. */
void mirrors_add(const Policy *policy, Facts *facts);
