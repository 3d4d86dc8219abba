/* Help, from the commands' tables. */
#pragma once

#include "controller/cli/options/command.h"
#include "controller/cli/screens/terminal.h"

/* That of the call's command. With none, it lists the commands under the call's operands. */
void help_print(const Call *call, const Terminal *terminal);
