#include "controller/cli/options/help.h"

#include "common/number.h"
#include "common/suggest.h"
#include "controller/cli/options/arguments.h"
#include "controller/cli/screens/table.h"

/* A flag that is wider than this has its help on the next line. */
enum { WIDEST_FLAG = 32 };

static void print_heading(const Terminal *terminal, const char *title) {
    terminal_end_line(terminal);
    terminal_line(terminal, STYLE_BOLD, "%s:", title);
}

static void print_commands(const Call *call, const Terminal *terminal) {
    terminal_paragraph(terminal, STYLE_PLAIN, "",
                       "Keeps Kafka's disks from filling up, and unread records and consumer "
                       "offsets from being lost.");
    print_heading(terminal, "Usage");
    terminal_line(terminal, STYLE_PLAIN, "  %s COMMAND [flags]", call->program);
    print_heading(terminal, "Commands");
    AUTO(Table) *table = TABLE("", "");
    for (const Command *const *command = call->commands; *command; command++) {
        if (command_is_under(*command, &call->operands)) {
            table_cell(table, STYLE_PLAIN, "%s", (*command)->name);
            table_cell(table, STYLE_PLAIN, "%s", (*command)->summary);
        }
    }
    table_print(table, terminal, 2);
    print_heading(terminal, "Exit codes");
    terminal_paragraph(
        terminal, STYLE_PLAIN, "  ",
        "%d success, %d failure, %d wrong usage or bad input, %d a check that failed", EXIT_DONE,
        EXIT_FAILED, EXIT_BAD_INPUT, EXIT_CHECK_FAILED);
    terminal_end_line(terminal);
    terminal_paragraph(terminal, STYLE_PLAIN, "",
                       "Run \"%s help COMMAND\" for its flags and examples.", call->program);
}

static char *flag_synopsis(const Option *option) {
    static const char *const placeholders[] = {
        [OPTION_TEXT] = "TEXT",       [OPTION_FILE] = "FILE",  [OPTION_LIST] = "NAME",
        [OPTION_PAIRS] = "KEY=VALUE", [OPTION_BOOL] = "",      [OPTION_DURATION] = "DURATION",
        [OPTION_SIZE] = "SIZE",       [OPTION_CHOICE] = "NAME"};
    const char *placeholder =
        option->placeholder ? option->placeholder : placeholders[option->type];
    const char letter[] = {'-', option->letter, ',', '\0'};
    return text_format("  %3s --%s%s%s", option->letter ? letter : "", option->name,
                       *placeholder ? " " : "", placeholder);
}

static char *flag_help(const Option *option) {
    Buffer help = {0};
    buffer_printf(&help, "%s", option->help);
    if (option->choices) {
        SCOPED(strings_clear) Strings choices = choices_copy(option->choices);
        AUTO_FREE char *list = suggest_list(&choices);
        buffer_printf(&help, ": %s", list);
    }
    if (option->type == OPTION_LIST || option->type == OPTION_PAIRS)
        buffer_printf(&help, "; may be repeated");
    if (option->fallback)
        buffer_printf(&help, " (default %s)", option->fallback);
    if (option->required)
        buffer_printf(&help, " (required)");
    return buffer_take(&help);
}

static void print_flags(const Call *call, const Terminal *terminal) {
    int64_t width = 0;
    vec_foreach (value, &call->options) {
        AUTO_FREE char *synopsis = flag_synopsis(value->option);
        width = min64(max64(width, (int64_t)strlen(synopsis)), WIDEST_FLAG);
    }
    const char *title = nullptr;
    vec_foreach (value, &call->options) {
        if (!text_equal(title, value->group_title))
            print_heading(terminal, value->group_title);
        title = value->group_title;
        AUTO_FREE char *synopsis = flag_synopsis(value->option);
        bool apart = (int64_t)strlen(synopsis) > width;
        if (apart)
            terminal_line(terminal, STYLE_PLAIN, "%s", synopsis);
        AUTO_FREE char *lead = text_format("%-*s  ", (int)width, apart ? "" : synopsis);
        AUTO_FREE char *help = flag_help(value->option);
        terminal_paragraph(terminal, STYLE_PLAIN, lead, "%s", help);
    }
}

static void print_variables(const Call *call, const Terminal *terminal) {
    const Option *example = nullptr;
    const Option *list = nullptr;
    vec_foreach (value, &call->options) {
        if (!example && value->option != &help_option)
            example = value->option;
        if (!list && value->option->type == OPTION_LIST)
            list = value->option;
    }
    if (!example)
        return;
    AUTO_FREE char *variable = option_variable(example);
    print_heading(terminal, "Environment");
    terminal_paragraph(terminal, STYLE_PLAIN, "  ",
                       "Each flag has a variable, such as %s for --%s. The flag wins.", variable,
                       example->name);
    if (list)
        terminal_paragraph(terminal, STYLE_PLAIN, "  ",
                           "The variable for --%s takes a value per line, or one line with commas.",
                           list->name);
}

/* An example that is too wide goes on, as a shell allows, before one of its flags. */
static void print_example(const Call *call, const Example *example, const Terminal *terminal) {
    terminal_line(terminal, STYLE_DIM, "  # %s", example->purpose);
    AUTO_FREE char *text = text_format("%s %s", call->program, example->arguments);
    const char *rest = text;
    size_t indent = 2;
    while (indent + strlen(rest) > terminal->columns) {
        const char *end = strstr(rest, " -");
        for (const char *at = end; at; at = strstr(at + 1, " -"))
            if (indent + (size_t)(at - rest) + strlen(" \\") <= terminal->columns)
                end = at;
        if (!end)
            break;
        terminal_line(terminal, STYLE_PLAIN, "%*s%.*s \\", (int)indent, "", (int)(end - rest),
                      rest);
        rest = end + 1;
        indent = 6;
    }
    terminal_line(terminal, STYLE_PLAIN, "%*s%s", (int)indent, "", rest);
}

static void print_command(const Call *call, const Terminal *terminal) {
    const Command *command = call->command;
    terminal_paragraph(terminal, STYLE_PLAIN, "", "%s.", command->summary);
    for (const char *text = command->description; text && *text; text += strspn(text, "\n")) {
        size_t length = strcspn(text, "\n");
        terminal_end_line(terminal);
        terminal_paragraph(terminal, STYLE_PLAIN, "", "%.*s", (int)length, text);
        text += length;
    }
    print_heading(terminal, "Usage");
    terminal_line(terminal, STYLE_PLAIN, "  %s %s%s%s [flags]", call->program, command->name,
                  command->operands ? " " : "", command->operands ? command->operands : "");
    for (const Example *example = command->examples; example && example->purpose; example++) {
        if (example == command->examples)
            print_heading(terminal, "Examples");
        else
            terminal_end_line(terminal);
        print_example(call, example, terminal);
    }
    print_flags(call, terminal);
    print_variables(call, terminal);
}

void help_print(const Call *call, const Terminal *terminal) {
    if (call->command)
        print_command(call, terminal);
    else
        print_commands(call, terminal);
}

static bool run(Call *call, Error *error) {
    SCOPED(call_clear) Call subject = {.program = call->program, .commands = call->commands};
    vec_push(&call->operands, nullptr);
    if (!arguments_read(&subject, (const char *const *)call->operands.items, nullptr, error))
        return false;
    Terminal terminal = terminal_open(stdout);
    help_print(&subject, &terminal);
    return true;
}

const Command help_command = {
    .name = "help",
    .summary = "Show a command's flags and examples",
    .operands = "[COMMAND]",
    .most_operands = 2,
    .examples = EXAMPLES({"Learn how to set up completion", "help completion"}),
    .run = run,
};
