/* A command is one table, which gives its flags, their environment variables, its help and its
 * completion. To add one, define a Command in a file of its own and list it in commands.c:
 *
 *     const Command pause_command = {
 *         .name = "pause",
 *         .summary = "Keep the controller's hands off for a while",
 *         .operands = "[TOPIC]",
 *         .most_operands = 1,
 *         .examples = EXAMPLES({"Leave one topic alone", "pause orders --for 2h"}),
 *         .options = OPTIONS({"for", .type = OPTION_DURATION, .required = true, .help = "..."}),
 *         .shared = {&kubernetes_options},
 *         .run = run,
 *     };
 */
#pragma once

#include <stdint.h>

#include "common/error.h"
#include "common/text.h"

typedef enum : uint8_t {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,
    EXIT_BAD_INPUT = 2,
    EXIT_CHECK_FAILED = 3,
} ExitCode;

typedef enum : uint8_t {
    OPTION_TEXT,
    OPTION_FILE,  /* text that completes as a path */
    OPTION_LIST,  /* repeatable. Its variable holds a value per line, or one line with commas */
    OPTION_PAIRS, /* repeatable KEY=VALUE, never shown in errors. Its variable holds one per line */
    OPTION_BOOL,
    OPTION_DURATION,
    OPTION_SIZE,
    OPTION_CHOICE,
} OptionType;

/* `--save-interval` is also KAFKA_RETENTION_SAVE_INTERVAL. Kubernetes itself sets the variables of
 * "port" and "service-host" beside a Service named kafka-retention, so avoid those names. */
typedef struct {
    const char *name;
    char letter; /* the short form, or 0 */
    OptionType type;
    const char *placeholder; /* for the value in help; the type gives a default */
    const char *help;
    const char *fallback; /* the default, as a user would write it */
    const char *const *choices;
    bool required;
} Option;

typedef struct {
    const char *title;
    const Option *options;
} OptionGroup;

typedef struct {
    const char *purpose;
    const char *arguments; /* without the program's name */
} Example;

#define OPTIONS(...) ((const Option[]){__VA_ARGS__, {0}})
#define EXAMPLES(...) ((const Example[]){__VA_ARGS__, {0}})
#define CHOICES(...) ((const char *const[]){__VA_ARGS__, nullptr})

typedef struct Command Command;

typedef struct {
    const Option *option;
    const char *group_title;
    Strings values; /* from the flags, or else the environment, or else the default */
    bool given;     /* not the default */
} OptionValue;

/* One run of a command, with its arguments read and checked. */
typedef struct {
    const char *program;            /* "kafka-retention" or "kubectl kafka-retention", for hints */
    const Command *const *commands; /* all of them, ending with null */
    const Command *command;
    Strings operands;
    VEC(OptionValue) options;
    bool check_failed; /* set by a command that ran to its end, to exit with EXIT_CHECK_FAILED */
} Call;

enum { MOST_SHARED_GROUPS = 6 };

struct Command {
    const char *name;        /* "status", or "offsets show" for a subcommand */
    const char *summary;     /* up to 58 columns, with no full stop */
    const char *description; /* may be null; a line break starts a paragraph */
    const char *operands;    /* as help shows them */
    size_t fewest_operands, most_operands;
    const char *const *operand_choices; /* null allows any */
    const Example *examples;
    const Option *options;
    const OptionGroup *shared[MOST_SHARED_GROUPS]; /* see shared_options.h */
    /* The frame prints the error. ERROR_INVALID exits with EXIT_BAD_INPUT, and any other kind, or a
     * failed write to standard output, with EXIT_FAILED. */
    bool (*run)(Call *call, Error *error);
};

/* These take an option's long name, and abort if the command does not declare it. The call owns
 * what they return. An option with no value and no default gives null, an empty list, false or 0.
 */
const char *call_text(const Call *call, const char *name);
const Strings *call_list(const Call *call, const char *name);
bool call_bool(const Call *call, const char *name);
int64_t call_duration_ms(const Call *call, const char *name);
int64_t call_bytes(const Call *call, const char *name);
/* Whether a flag or the environment set it. */
bool call_given(const Call *call, const char *name);
/* For code that several commands share. */
bool call_declares(const Call *call, const char *name);
/* Null past the last. */
const char *call_operand(const Call *call, size_t index);

/* The rest is for the frame, help and completion. */

/* -h or --help, which every command has, and which alone has no environment variable. */
extern const Option help_option;

/* Makes `command` the call's, and lists its options, with no values yet. */
void call_declare(Call *call, const Command *command);
void call_clear(Call *call);
/* Null if the call does not have it. */
OptionValue *call_find(const Call *call, const char *name);

/* The caller frees it. */
char *option_variable(const Option *option);
/* A copy of a list that ends with null, or of null. The caller clears it. */
Strings choices_copy(const char *const *choices);

/* Adds values from the environment and defaults, and checks all values and operands. */
[[nodiscard]] bool call_check(Call *call, Error *error);
