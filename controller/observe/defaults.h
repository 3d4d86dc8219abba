/* The brokers' cluster-wide defaults. */
#pragma once

#include "controller/observe/observe.h"

/* Fills `defaults`, or says in `defaults_error` why they cannot be read. */
void defaults_observe(const Observer *observer, Facts *facts);
