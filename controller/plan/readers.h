/* Who has yet to read what. Whatever cannot be read counts as unread. */
#pragma once

#include "controller/model/plan.h"

/* Finds each partition's slowest reader, each group's lag, and what was lost. */
void readers_find(Plan *plan);
