/* A plan as a diff, with the volumes and the verdict last, where a terminal leaves them in view. */
#pragma once

#include "controller/cli/screens/view.h"

void plan_screen_print(const Terminal *terminal, const Plan *plan);
