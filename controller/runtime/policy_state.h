/* Keeps a policy's state, which its reporter holds, in step with the ConfigMaps. */
#pragma once

#include "controller/report/reporter.h"

/* Reads the state, or what has changed of it, and writes again what others have deleted. */
[[nodiscard]] bool policy_state_load(Reporter *reporter, Error *error);
/* Before any write to Kafka: puts on record what the plan is about to replace, and saves. */
[[nodiscard]] bool policy_state_save_originals(Reporter *reporter, const Plan *plan, Error *error);
