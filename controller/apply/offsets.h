/* Keeps idle groups' positions, and the state's record of that. */
#pragma once

#include "controller/apply/pass.h"
#include "controller/plan/offsets/offsets.h"
#include "controller/state/extensions.h"

/* Keeps idle groups' positions, and assesses the plan again. Fails if the state cannot be saved. */
[[nodiscard]] bool offsets_keep(Pass *pass, Error *error);
