/* One policy's screen: what fills the disks, who is behind, what happens next, how to stop it. */
#pragma once

#include "controller/cli/inquiry.h"

void status_screen_print(const Inquiry *inquiry, const Call *call, const Terminal *terminal);
