#include "tests/support/unit.h"

#include <sys/mman.h>
#include <unistd.h>

#include "common/file.h"
#include "controller/cli/commands/cli.h"
#include "controller/cli/options/arguments.h"
#include "controller/cli/screens/terminal.h"
#include "controller/model/policy/units.h"

static bool print_call(Call *call, Error *error) {
    const char *operand = call_operand(call, 0);
    if (text_equal(operand, "invalid") || text_equal(operand, "denied"))
        return error_set(error, *operand == 'i' ? ERROR_INVALID : ERROR_DENIED, "no\x1b[2J");
    call->check_failed = call_bool(call, "check");
    AUTO_FREE char *groups = strings_join(call_list(call, "group"), "|");
    AUTO_FREE char *pairs = strings_join(call_list(call, "set"), "|");
    printf("%s %s %s%s %s [%s] [%s]", operand ?: "-", call_text(call, "namespace") ?: "-",
           DURATION_TEXT(call_duration_ms(call, "save-interval")),
           call_given(call, "save-interval") ? "!" : "",
           QUANTITY_TEXT(call_bytes(call, "capacity")), groups, pairs);
    return true;
}

static const Command show = {
    .name = "offsets show",
    .summary = "Show them",
    .operands = "[TOPIC]",
    .most_operands = 1,
    .options = OPTIONS(
        {"namespace", 'n', OPTION_TEXT, .help = "Where"},
        {"check", 'c', OPTION_BOOL, .help = "Check"}, {"group", 'g', OPTION_LIST, .help = "Who"},
        {"set", 'X', OPTION_PAIRS, .help = "What"}, {"file", 'f', OPTION_FILE, .help = "From"},
        {"capacity", .type = OPTION_SIZE, .help = "How much"},
        {"format", .type = OPTION_CHOICE, .help = "How", .choices = CHOICES("json", "csv")},
        {"save-interval", .type = OPTION_DURATION, .help = "When", .fallback = "30s"}),
    .run = print_call,
};

static const Command forget = {
    .name = "offsets forget",
    .summary = "Forget them",
    .operands = "GROUP",
    .fewest_operands = 1,
    .most_operands = 1,
    .options = OPTIONS({"for", .type = OPTION_DURATION, .help = "How long", .required = true}),
};

static char *printed;

/* Runs a line of words, and leaves both output streams in `printed`. */
static ExitCode run_line(const Command *const *commands, const char *line) {
    AUTO_FREE char *copy = text_format("kafka-retention %s", line);
    const char *words[16] = {0};
    size_t count = 0;
    for (char *rest = copy; rest;)
        words[count++] = strsep(&rest, " ");
    assert_int_equal(fflush(stdout), 0);
    int file = memfd_create("output", 0);
    int output = dup(STDOUT_FILENO);
    int errors = dup(STDERR_FILENO);
    if (file < 0 || output < 0 || errors < 0)
        abort();
    dup2(file, STDOUT_FILENO);
    dup2(file, STDERR_FILENO);
    ExitCode code = cli_run(commands, words);
    dup2(output, STDOUT_FILENO);
    dup2(errors, STDERR_FILENO);
    AUTO_FREE char *path = text_format("/proc/self/fd/%d", file);
    text_replace(&printed, file_read_text(path, MIB, nullptr));
    close(file);
    close(output);
    close(errors);
    return code;
}

static void assert_runs(const char *line, ExitCode code, const char *part) {
    ExitCode given = run_line((const Command *const[]){&show, &forget, nullptr}, line);
    assert_contains(printed, part);
    assert_int_equal(given, code);
}

static void flags_take_every_form_that_kubectl_does(UNUSED_STATE) {
    const char *const lines[] = {
        "offsets show orders -n kafka", "offsets show --namespace=kafka orders",
        "-n kafka offsets show orders", "offsets -nkafka show --check=false orders",
        "offsets show -n other -n=kafka -- orders"};
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        assert_runs(lines[i], EXIT_DONE, "orders kafka 30s 0B [] []");
    assert_runs("offsets show -g a,b --group c -X k=v=w --capacity 1.5Gi --save-interval 90m",
                EXIT_DONE, "- - 1h30m! 1.50Gi [a,b|c] [k=v=w]");
    assert_runs("offsets show -f - -- --help", EXIT_DONE, "--help - 30s");
    assert_runs("offsets show -cn kafka", EXIT_CHECK_FAILED, "- kafka");
}

static void the_environment_stands_in_for_flags(UNUSED_STATE) {
    setenv("KAFKA_RETENTION_SAVE_INTERVAL", "5s", 1);
    setenv("KAFKA_RETENTION_GROUP", "a, b c ,", 1);
    setenv("KAFKA_RETENTION_SET", "k=1,2", 1);
    setenv("KAFKA_RETENTION_NAMESPACE", "", 1);
    assert_runs("offsets show", EXIT_DONE, "- - 5s! 0B [a|b c] [k=1,2]");
    setenv("KAFKA_RETENTION_GROUP", "a,b\r\nc\n", 1);
    assert_runs("offsets show", EXIT_DONE, "[a,b|c]");
    setenv("KAFKA_RETENTION_SAVE_INTERVAL", "5", 1);
    assert_runs("offsets show", EXIT_BAD_INPUT, "KAFKA_RETENTION_SAVE_INTERVAL: \"5\" is not a");
    assert_runs("offsets show --save-interval 1s -g z", EXIT_DONE, "1s! 0B [z]");
    clearenv();
}

static void mistakes_name_their_fix(UNUSED_STATE) {
    const char *const cases[][2] = {
        {"ofsets show", "unknown command \"ofsets\": did you mean offsets?"},
        {"offsets list", "unknown command \"list\": use show or forget"},
        {"offsets", "offsets forget  Forget them"},
        {"offsets show --namspace x", "unknown flag --namspace: did you mean --namespace?"},
        {"offsets show -namespace x", "unknown flag -namespace: did you mean --namespace?"},
        {"--for 1h offsets show", "unknown flag --for"},
        {"offsets show -z", "unknown flag -z\nSee \"kafka-retention offsets show --help\".\n"},
        {"offsets show --format jsno", "--format: \"jsno\" is not a choice: did you mean json?"},
        {"offsets show --check=maybe", "use true or false"},
        {"offsets show --capacity 25GB", "--capacity: \"25GB\" is not a size"},
        {"offsets show -n", "--namespace needs a value"},
        {"offsets show -g --check", "--group needs a value"},
        {"offsets show --namespace=", "--namespace: the value is empty"},
        {"offsets show ", "an argument is empty"},
        {"offsets show -f a -f b", "--file takes one file"},
        {"offsets show a b", "too many arguments: offsets show takes [TOPIC]"},
        {"offsets forget a", "--for is required"},
        {"offsets forget --for 1h", "offsets forget needs GROUP"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_runs(cases[i][0], EXIT_BAD_INPUT, cases[i][1]);
}

static void a_mistake_does_not_show_a_secret(UNUSED_STATE) {
    const char *const lines[] = {"offsets show -X password:hunter2",
                                 "offsets show --password=hunter2",
                                 "offsets show a -X password= hunter2"};
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        assert_runs(lines[i], EXIT_BAD_INPUT, "error: ");
        assert_null(strstr(printed, "hunter2"));
    }
}

static void the_kind_of_error_gives_the_exit_code(UNUSED_STATE) {
    assert_runs("offsets show invalid", EXIT_BAD_INPUT, "error: no\\u001b[2J\n");
    assert_runs("offsets show denied", EXIT_FAILED, "error: no\\u001b[2J\n");
}

static void help_and_completion_come_from_the_table(UNUSED_STATE) {
    assert_runs("offsets show --wrong -h", EXIT_DONE,
                "--save-interval DURATION  When (default 30s)");
    assert_runs("offsets forget --help", EXIT_DONE, "How long (required)");
    assert_runs("__complete of", EXIT_DONE, "offsets\n:4\n");
    assert_runs("__complete -n x offsets ", EXIT_DONE,
                "show\tShow them\nforget\tForget them\n:4\n");
    assert_runs("__complete offsets show --c", EXIT_DONE, "--check\tCheck\n--capacity\tHow much\n");
    assert_runs("__complete offsets show --format ", EXIT_DONE, "json\ncsv\n:4\n");
    assert_runs("__complete offsets show -f ", EXIT_DONE, ":0\n");
}

static void assert_fits(const char *line) {
    assert_int_equal(run_line(all_commands, line), EXIT_DONE);
    for (char *rest = printed; rest;) {
        const char *row = strsep(&rest, "\n");
        if (strlen(row) > 80)
            fail_msg("wider than 80 columns: %s", row);
    }
}

static void every_real_command_has_sound_flags_and_help(UNUSED_STATE) {
    assert_fits("--help");
    for (const Command *const *command = all_commands; *command; command++) {
        AUTO_FREE char *line = text_format("help %s", (*command)->name);
        assert_fits(line);
        assert_non_null((*command)->examples);
        SCOPED(call_clear) Call call = {0};
        call_declare(&call, *command);
        bool letters[128] = {0};
        vec_foreach (value, &call.options) {
            unsigned char letter = (unsigned char)value->option->letter;
            assert_ptr_equal(call_find(&call, value->option->name), value);
            assert_non_null(value->option->help);
            assert_false(letter && letters[letter]);
            letters[letter] = true;
        }
    }
}

int main(void) {
    clearenv();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flags_take_every_form_that_kubectl_does),
        cmocka_unit_test(the_environment_stands_in_for_flags),
        cmocka_unit_test(mistakes_name_their_fix),
        cmocka_unit_test(a_mistake_does_not_show_a_secret),
        cmocka_unit_test(the_kind_of_error_gives_the_exit_code),
        cmocka_unit_test(help_and_completion_come_from_the_table),
        cmocka_unit_test(every_real_command_has_sound_flags_and_help),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
