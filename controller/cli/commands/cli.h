/* The frame: from a command line to an exit code. */
#pragma once

#include "controller/cli/options/command.h"

/* The program's commands in the order of its help, ending with null. */
extern const Command *const all_commands[];

/* `words` is argv. Errors go to standard error. */
ExitCode cli_run(const Command *const *commands, const char *const *words);
