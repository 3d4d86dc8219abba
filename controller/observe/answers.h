/* Puts the planner's questions to the brokers. */
#pragma once

#include "controller/observe/observer.h"
#include "controller/plan/questions.h"

/* Fills in each answer. It fails only if Kafka cannot be reached. */
[[nodiscard]] bool answers_ask(const Observer *observer, Questions *questions, Error *error);
