/* One policy's screen: what fills the disks, who is behind, what happens next, how to stop it. */
#pragma once

#include "controller/cli/commands/report_request.h"

void status_screen_print(const ReportRequest *request, const Call *call, const Terminal *terminal);
