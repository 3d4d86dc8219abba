#include <signal.h>

#include "controller/cli/cli.h"

int main(int count, char **words) {
    (void)count;
    /* A peer that hangs up must give an error, not end the process. */
    (void)signal(SIGPIPE, SIG_IGN);
    return (int)cli_run(all_commands, (const char *const *)words);
}
