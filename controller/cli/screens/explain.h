/* The steps from a claim to one topic's limits, from the figures that the planner recorded. */
#pragma once

#include "controller/cli/screens/view.h"

/* `topic` is one of the report's. */
void explain_screen_print(const Terminal *terminal, const char *program, const json_t *policy,
                          const Figures *report, const TopicFigures *topic);
