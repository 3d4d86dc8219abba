/* Carries out a plan, and says what was done. */
#pragma once

#include "controller/apply/pass.h"

/* Writes the plan to Kafka, reads it back, and assesses the plan again by what is in force. */
[[nodiscard]] bool apply_plan(Pass *pass, Error *error);
