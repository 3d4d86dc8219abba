/* Keeps idle groups' positions, and the state's record of that. */
#pragma once

#include "controller/observe/extensions.h"
#include "controller/plan/offsets.h"
#include "controller/reconcile/pass.h"

/* Keeps idle groups' positions, and assesses the plan again. Fails if the state cannot be saved. */
bool offsets_keep(Pass *pass, Error *error);
