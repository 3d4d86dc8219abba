/* Reading a command line by the commands' tables. For the frame, help and completion. */
#pragma once

#include "controller/cli/command.h"

/* -h or --help, which every command has, and which alone has no environment variable. */
extern const Option help_option;

/* Makes `command` the call's, and lists its options, with no values yet. */
void call_declare(Call *call, const Command *command);
void call_clear(Call *call);
/* NULL if the call does not have it. */
OptionValue *call_find(const Call *call, const char *name);

/* The caller frees it. */
char *option_variable(const Option *option);
/* A copy of a list that ends with NULL, or of NULL. The caller clears it. */
Strings choices_copy(const char *const *choices);

/* `words` ends with NULL. Finds the command among them, and reads the rest as its flags and
 * operands. Where they only start a name, as "offsets" does, `call->command` stays NULL and
 * `call->operands` has that start. `*pending` gets a last flag that lacks its value; if `pending`
 * is NULL, that is an error. */
bool arguments_read(Call *call, const char *const *words, const Option **pending, Error *error);
/* Adds values from the environment and defaults, and checks all values and operands. */
bool arguments_check(Call *call, Error *error);

/* Whether the command's name starts with the words of `start`, and has more. */
bool command_is_under(const Command *command, const Strings *start);
/* The words that can follow `start` in a command's name. The caller clears them. */
Strings command_next_words(const Call *call, const Strings *start);
