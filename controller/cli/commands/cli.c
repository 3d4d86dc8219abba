#include "controller/cli/commands/cli.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "common/log.h"
#include "controller/cli/options/arguments.h"
#include "controller/cli/options/completion.h"
#include "controller/cli/options/help.h"

static void print_error(const char *message) {
    Terminal terminal = terminal_open(stderr);
    if (terminal.interactive)
        terminal_paragraph(&terminal, STYLE_BAD, "error: ", "%s", message);
    else
        terminal_line(&terminal, STYLE_PLAIN, "error: %s", message);
}

static ExitCode refuse_usage(const Call *call, const Error *error) {
    print_error(error->message);
    Terminal terminal = terminal_open(stderr);
    terminal_line(&terminal, STYLE_DIM, "See \"%s%s%s --help\".", call->program,
                  call->command ? " " : "", call->command ? call->command->name : "");
    return EXIT_BAD_INPUT;
}

static bool asks_for_help(const char *const *words) {
    for (; *words && !text_equal(*words, "--"); words++)
        if (text_equal(*words, "--help") || text_equal(*words, "-h"))
            return true;
    return false;
}

static void apply_log_level(const Call *call) {
    LogLevel level = LOG_LEVEL_WARN;
    if (call_declares(call, "log-level"))
        log_parse_level(call_text(call, "log-level"), &level);
    log_set_level(level);
}

static ExitCode run_command(Call *call, const char *const *words) {
    AUTO_ERROR(error);
    bool understood = arguments_read(call, words, nullptr, &error);
    if (!understood && !(call->command && asks_for_help(words)))
        return refuse_usage(call, &error);
    bool asked = !*words || asks_for_help(words) || (call->command && call_bool(call, "help"));
    if (asked || !call->command) {
        Terminal terminal = terminal_open(asked ? stdout : stderr);
        help_print(call, &terminal);
        return asked ? EXIT_DONE : EXIT_BAD_INPUT;
    }
    if (!call_check(call, &error))
        return refuse_usage(call, &error);
    apply_log_level(call);
    bool succeeded = call->command->run(call, &error);
    progress_clear();
    if (succeeded)
        return call->check_failed ? EXIT_CHECK_FAILED : EXIT_DONE;
    (void)fflush(stdout);
    print_error(error.message ? error.message : "the command failed");
    return error.kind == ERROR_INVALID ? EXIT_BAD_INPUT : EXIT_FAILED;
}

static bool finish_output(void) {
    int cause = fflush(stdout) == 0 ? 0 : errno;
    if (!ferror(stdout))
        return true;
    /* A reader that has seen enough, such as head, needs no message. */
    struct pollfd output = {.fd = STDOUT_FILENO};
    if (poll(&output, 1, 0) == 1 && (output.revents & POLLERR))
        return false;
    AUTO_FREE char *message = text_format("cannot write to standard output%s%s", cause ? ": " : "",
                                          cause ? strerror(cause) : "");
    print_error(message);
    return false;
}

ExitCode cli_run(const Command *const *commands, const char *const *words) {
    static const char *const version_words[] = {"version", nullptr};
    const char *name = *words ? basename(*words++) : "";
    SCOPED(call_clear)
    Call call = {.commands = commands,
                 .program = text_starts_with(name, "kubectl-") ? "kubectl kafka-retention"
                                                               : "kafka-retention"};
    ExitCode code = EXIT_DONE;
    if (text_starts_with(name, "kubectl_complete-"))
        completion_print(commands, words);
    else if (text_equal(*words, "__complete"))
        completion_print(commands, words + 1);
    else
        code = run_command(&call, text_equal(*words, "--version") ? version_words : words);
    return finish_output() ? code : EXIT_FAILED;
}
