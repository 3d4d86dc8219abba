/* RecordsSafe: whether a limit has reached unread records, or is about to. */
#pragma once

#include "controller/model/plan.h"

void assess_records(Plan *plan);
