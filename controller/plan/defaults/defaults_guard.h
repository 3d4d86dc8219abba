/* Whether a change to a default is safe for every topic that inherits it. */
#pragma once

#include "controller/model/plan.h"

/* Gives the item a reason to be held, if there is one. Where a managed topic only happens to
 * inherit the limit that its rule asks for, this plans an override that keeps it so. */
void defaults_guard(Plan *plan, DefaultPlan *item);
