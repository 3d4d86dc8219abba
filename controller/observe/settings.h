/* The settings of the brokers and of a snapshot's topics. */
#pragma once

#include "controller/observe/observer.h"

/* It touches no partition or group, so another thread may read those meanwhile. */
[[nodiscard]] bool settings_add(const Observer *observer, Snapshot *snapshot, Error *error);
