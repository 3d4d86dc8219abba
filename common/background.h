/* For a cleanup that is nearly always quick, but may block for long and cannot be cancelled. */
#pragma once

/* Runs it on a thread of its own, and waits only a moment. If it takes longer, it ends by itself
 * later, so it must own `argument`. It does not hold up the process's exit either. */
void background_finish(void (*cleanup)(void *), void *argument);
