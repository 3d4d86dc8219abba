/* The bounds within which a topic's segment size follows its share. */
#pragma once

#include "controller/model/plan.h"

void segments_bound(Plan *plan);
