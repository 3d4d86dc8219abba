#include "controller/cli/options/command.h"

#include <ctype.h>
#include <stdio.h>

#include "common/suggest.h"
#include "controller/model/policy/units.h"

#define VARIABLE_PREFIX "KAFKA_RETENTION_"

const Option help_option = {"help", 'h', OPTION_BOOL, .help = "Show this help"};

static void declare_group(Call *call, const char *title, const Option *options) {
    for (; options && options->name; options++)
        vec_push(&call->options, {.option = options, .group_title = title});
}

void call_declare(Call *call, const Command *command) {
    call->command = command;
    declare_group(call, "Flags", command->options);
    vec_push(&call->options, {.option = &help_option, .group_title = "Flags"});
    for (size_t i = 0; i < MOST_SHARED_GROUPS && command->shared[i]; i++)
        declare_group(call, command->shared[i]->title, command->shared[i]->options);
}

void call_clear(Call *call) {
    vec_foreach (value, &call->options)
        strings_clear(&value->values);
    vec_clear(&call->options);
    strings_clear(&call->operands);
}

OptionValue *call_find(const Call *call, const char *name) {
    vec_foreach (value, &call->options)
        if (text_equal(value->option->name, name))
            return value;
    return nullptr;
}

char *option_variable(const Option *option) {
    char *variable = text_format(VARIABLE_PREFIX "%s", option->name);
    for (char *at = variable; *at; at++)
        *at = (char)(*at == '-' ? '_' : toupper((unsigned char)*at));
    return variable;
}

Strings choices_copy(const char *const *choices) {
    Strings copy = {0};
    for (; choices && *choices; choices++)
        strings_add(&copy, *choices);
    return copy;
}

static bool check_choice(const char *text, const char *const *choices, Error *error) {
    SCOPED(strings_clear) Strings known = choices_copy(choices);
    if (!choices || strings_contain(&known, text))
        return true;
    AUTO_FREE char *fix = suggest_fix(text, &known);
    return error_set(error, ERROR_INVALID, "\"%s\" is not a choice: %s", text, fix);
}

/* The spellings that kubectl's flags take. */
static bool parse_bool(const char *text, bool *value, Error *error) {
    *value = check_choice(text, CHOICES("true", "True", "TRUE", "t", "T", "1"), nullptr);
    return *value ||
           check_choice(text, CHOICES("false", "False", "FALSE", "f", "F", "0"), nullptr) ||
           error_set(error, ERROR_INVALID, "\"%s\" is not a choice: use true or false", text);
}

static bool check_value(const Option *option, const char *text, Error *error) {
    int64_t number = 0;
    bool truth = false;
    if (!*text)
        return error_set(error, ERROR_INVALID, "the value is empty");
    switch (option->type) {
    case OPTION_BOOL:
        return parse_bool(text, &truth, error);
    case OPTION_DURATION:
        return duration_parse(text, &number, error);
    case OPTION_SIZE:
        return quantity_parse(text, &number, error);
    case OPTION_PAIRS:
        return (*text != '=' && strchr(text, '=')) ||
               error_set(error, ERROR_INVALID, "write it as KEY=VALUE");
    default:
        return check_choice(text, option->choices, error);
    }
}

static void add_from_variable(OptionValue *value, const char *text) {
    OptionType type = value->option->type;
    if (type != OPTION_LIST && type != OPTION_PAIRS) {
        strings_add(&value->values, text);
        return;
    }
    bool by_commas = type == OPTION_LIST && !strchr(text, '\n');
    while (*text) {
        text += by_commas ? strspn(text, " ") : 0;
        size_t length = strcspn(text, by_commas ? "," : "\r\n");
        const char *next = text + length + (text[length] != '\0');
        while (by_commas && length && text[length - 1] == ' ')
            length--;
        if (length)
            vec_push(&value->values, text_copy_n(text, length));
        text = next;
    }
}

static bool settle_option(OptionValue *value, Error *error) {
    const Option *option = value->option;
    AUTO_FREE char *flag = text_format("--%s", option->name);
    AUTO_FREE char *variable = option_variable(option);
    const char *inherited = value->values.count ? nullptr : getenv(variable);
    if (inherited && *inherited)
        add_from_variable(value, inherited);
    value->given = value->values.count > 0;
    if (!value->given && option->fallback)
        strings_add(&value->values, option->fallback);
    if (!value->given && option->required)
        return error_set(error, ERROR_INVALID, "%s is required", flag);
    /* As in kubectl the last value wins, but kubectl would read both files. */
    if (option->type == OPTION_FILE && value->values.count > 1)
        return error_set(error, ERROR_INVALID, "%s takes one file", flag);
    vec_foreach (text, &value->values)
        if (!check_value(option, *text, error))
            return error_prefix(error, "%s", inherited ? variable : flag);
    return true;
}

bool call_check(Call *call, Error *error) {
    const Command *command = call->command;
    vec_foreach (value, &call->options)
        if (value->option != &help_option && !settle_option(value, error))
            return false;
    if (call->operands.count < command->fewest_operands)
        return error_set(error, ERROR_INVALID, "%s needs %s", command->name, command->operands);
    /* The surplus is not shown, since it may be the half of a secret that had a space in it. */
    if (call->operands.count > command->most_operands)
        return error_set(error, ERROR_INVALID, "too many arguments: %s takes %s", command->name,
                         command->most_operands ? command->operands : "only flags");
    vec_foreach (operand, &call->operands) {
        if (!**operand)
            return error_set(error, ERROR_INVALID, "an argument is empty");
        if (!check_choice(*operand, command->operand_choices, error))
            return false;
    }
    return true;
}

static const OptionValue *declared(const Call *call, const char *name) {
    const OptionValue *value = call_find(call, name);
    if (!value) {
        (void)fprintf(stderr, "bug: %s does not declare --%s\n", call->command->name, name);
        abort();
    }
    return value;
}

const Strings *call_list(const Call *call, const char *name) {
    return &declared(call, name)->values;
}

const char *call_text(const Call *call, const char *name) {
    const Strings *values = call_list(call, name);
    return values->count ? values->items[values->count - 1] : nullptr;
}

bool call_bool(const Call *call, const char *name) {
    const char *text = call_text(call, name);
    bool value = false;
    return text && parse_bool(text, &value, nullptr) && value;
}

int64_t call_duration_ms(const Call *call, const char *name) {
    const char *text = call_text(call, name);
    int64_t duration_ms = 0;
    return text && duration_parse(text, &duration_ms, nullptr) ? duration_ms : 0;
}

int64_t call_bytes(const Call *call, const char *name) {
    const char *text = call_text(call, name);
    int64_t bytes = 0;
    return text && quantity_parse(text, &bytes, nullptr) ? bytes : 0;
}

bool call_given(const Call *call, const char *name) {
    return declared(call, name)->given;
}

bool call_declares(const Call *call, const char *name) {
    return call_find(call, name) != nullptr;
}

const char *call_operand(const Call *call, size_t index) {
    return index < call->operands.count ? call->operands.items[index] : nullptr;
}
