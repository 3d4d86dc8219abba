/* Consumer groups of any protocol, and those that are remembered after their commits expired. */
#pragma once

#include "controller/model/plan.h"

void groups_add_readers(Plan *plan);
/* For one of the facts' groups. It adds none that the policy excludes. */
void groups_add_reader(Plan *plan, const Group *group);
