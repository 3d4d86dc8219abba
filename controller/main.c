#include <malloc.h>
#include <signal.h>

#include "controller/cli/commands/cli.h"

int main(int count, char **words) {
    (void)count;
    /* A peer that hangs up must give an error, not end the process. */
    (void)signal(SIGPIPE, SIG_IGN);
    /* Our threads mostly wait, and with an arena each they would keep what they once freed. */
    mallopt(M_ARENA_MAX, 1);
    return (int)cli_run(all_commands, (const char *const *)words);
}
