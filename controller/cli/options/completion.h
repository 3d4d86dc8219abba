/* Shell completion. The scripts ask the program itself, so they never go out of date. */
#pragma once

#include "controller/cli/options/command.h"

/* Prints what the last of `words` could become, in the format that kubectl asks of a plugin: a word
 * per line, perhaps with a tab and a description, and then ":0" to offer files or ":4" not to. */
void completion_print(const Command *const *commands, const char *const *words);
