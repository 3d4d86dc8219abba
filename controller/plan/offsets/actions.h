/* The actions that keep idle groups' positions: extensions, and ledgers where those do not hold. */
#pragma once

#include "controller/model/plan.h"

void offsets_list_actions(Plan *plan);
