/* Reading a command line by the commands' tables. For the frame, help and completion. */
#pragma once

#include "controller/cli/options/command.h"

/* `words` ends with null. Finds the command among them, and reads the rest as its flags and
 * operands. Where they only start a name, as "offsets" does, `call->command` stays null and
 * `call->operands` has that start. `*pending` gets a last flag that lacks its value; if `pending`
 * is null, that is an error. */
[[nodiscard]] bool arguments_read(Call *call, const char *const *words, const Option **pending,
                                  Error *error);

/* Whether the command's name starts with the words of `start`, and has more. */
bool command_is_under(const Command *command, const Strings *start);
/* The words that can follow `start` in a command's name. The caller clears them. */
Strings command_next_words(const Call *call, const Strings *start);
