/* Consumer groups of any protocol, and those whose expired commits a ledger is to put back. */
#pragma once

#include "controller/model/plan.h"

void groups_add_readers(Plan *plan);
