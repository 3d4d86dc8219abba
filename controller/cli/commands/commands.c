#include "controller/cli/commands/cli.h"

/* A line per command, in the order of the help. */
#define EACH_COMMAND(X) \
    X(status_command) \
    X(explain_command) \
    X(plan_command) \
    X(snapshot_command) \
    X(pause_command) \
    X(release_command) \
    X(init_command) \
    X(doctor_command) \
    X(offsets_show_command) \
    X(offsets_export_command) \
    X(offsets_import_command) \
    X(offsets_forget_command) \
    X(controller_command) \
    X(sidecar_command) \
    X(completion_command) \
    X(version_command) \
    X(help_command)

#define DECLARE(command) extern const Command command;
EACH_COMMAND(DECLARE)

#define LIST(command) &(command),
const Command *const all_commands[] = {EACH_COMMAND(LIST) nullptr};
