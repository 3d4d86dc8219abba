/* The brokers' cluster-wide defaults, for a snapshot. */
#pragma once

#include "controller/observe/observe.h"

/* Fills the snapshot's `defaults`, or says in `defaults_error` why they cannot be read. */
void defaults_observe(const Observer *observer, Snapshot *snapshot);
