/* The one way to write. The clients check the lease right before each request that it sends. */
#pragma once

#include "controller/apply/applier.h"

/* Gives a result for each of the plan's actions that does not wait. */
Results apply_actions(const Applier *applier);
