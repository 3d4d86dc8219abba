/* DiskSafe: whether each volume stays under its ceiling, with the limits that are in force. */
#pragma once

#include "controller/model/plan.h"

void assess_disk(Plan *plan);
