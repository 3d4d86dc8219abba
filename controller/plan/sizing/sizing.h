/* Gives each topic its share of the volumes, in stages. Each stage is one fill. */
#pragma once

#include "controller/model/plan.h"

void sizing_allot(Plan *plan);
