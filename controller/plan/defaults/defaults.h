/* The brokers' cluster-wide defaults. A default reaches every topic that inherits it, so it changes
 * only where that is safe for all of them.
 *
 * A snapshot's `defaults` maps a broker's key to these fields, each of which may be absent:
 *
 *     cluster    the dynamic cluster-wide value
 *     value      the one in force
 *     fallback   what a broker has without a dynamic value
 *     readOnly   it takes a restart
 *     shadowed   a broker has a dynamic value of its own, which wins
 *     original   `cluster` before our first write; null if there was none
 *     setBy      the policy that sets it, if it is another */
#pragma once

#include "controller/model/plan.h"

/* Every key that a policy can ask for. Ends with null. */
extern const char *const DEFAULT_KEYS[];

/* The planner's step. It runs after the topics' changes are decided, and may add to them. */
void defaults_decide(Plan *plan);

/* The change, why it is held, or the value in force. The caller frees it. */
char *default_plan_text(const DefaultPlan *item);
json_t *defaults_to_json(const Plan *plan);
