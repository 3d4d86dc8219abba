/* The settings of the brokers and of their topics. */
#pragma once

#include "controller/observe/observer.h"

/* It touches no partition or group, so another thread may read those meanwhile. */
[[nodiscard]] bool settings_add(const Observer *observer, Facts *facts, Error *error);
