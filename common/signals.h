/* Turns signals into a Flag. */
#pragma once

#include "common/deadline.h"

/* From now on SIGTERM and SIGINT raise the flag returned, and SIGPIPE is ignored. A second SIGTERM
 * or SIGINT ends the process at once. Call it from the main thread. The flag lasts as long as the
 * process. */
const Flag *signals_catch(void);
