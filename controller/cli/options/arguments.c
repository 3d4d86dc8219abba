#include "controller/cli/options/arguments.h"

#include "common/suggest.h"

typedef struct {
    Call *call;
    const char *const *next;
    const Option *pending;
    bool flags_ended; /* by "--" */
} Scanner;

static bool refuse_flag(const Call *call, const char *flag, Error *error) {
    SCOPED(strings_clear) Strings names = {0};
    vec_foreach (value, &call->options)
        strings_add(&names, value->option->name);
    const char *nearest = suggest_nearest(flag + strspn(flag, "-"), &names);
    if (nearest)
        return error_set(error, ERROR_INVALID, "unknown flag %s: did you mean --%s?", flag,
                         nearest);
    return error_set(error, ERROR_INVALID, "unknown flag %s", flag);
}

/* `attached` is the value in the flag's own word, or null. */
static bool take_value(Scanner *scanner, OptionValue *value, const char *attached, Error *error) {
    const Option *option = value->option;
    if (attached || option->type == OPTION_BOOL)
        strings_add(&value->values, attached ?: "true");
    else if (!*scanner->next)
        scanner->pending = option;
    else if (text_starts_with(*scanner->next, "--"))
        return error_set(error, ERROR_INVALID, "--%s needs a value", option->name);
    else
        strings_add(&value->values, *scanner->next++);
    return true;
}

static bool read_long_flag(Scanner *scanner, const char *word, Error *error) {
    const char *equals = strchr(word, '=');
    AUTO_FREE char *flag = text_copy_n(word, strcspn(word, "="));
    OptionValue *value = call_find(scanner->call, flag + 2);
    return value ? take_value(scanner, value, equals ? equals + 1 : nullptr, error)
                 : refuse_flag(scanner->call, flag, error);
}

static OptionValue *find_letter(const Call *call, char letter) {
    vec_foreach (value, &call->options)
        if (value->option->letter == letter)
            return value;
    return nullptr;
}

/* -A, -Aw, -n kafka, -nkafka or -n=kafka. */
static bool read_letters(Scanner *scanner, const char *word, Error *error) {
    /* Otherwise -namespace would be -n with the value "amespace". */
    AUTO_FREE char *flag = text_copy_n(word, strcspn(word, "="));
    if (call_find(scanner->call, flag + 1))
        return refuse_flag(scanner->call, flag, error);
    for (const char *at = word + 1; *at; at++) {
        OptionValue *value = find_letter(scanner->call, *at);
        if (!value)
            return refuse_flag(scanner->call, (char[]){'-', *at, '\0'}, error);
        if (at[1] == '=')
            return take_value(scanner, value, at + 2, error);
        if (value->option->type != OPTION_BOOL)
            return take_value(scanner, value, at[1] ? at + 1 : nullptr, error);
        strings_add(&value->values, "true");
    }
    return true;
}

/* Reads flags up to the next operand. At the end, `*operand` is null. */
static bool next_operand(Scanner *scanner, const char **operand, Error *error) {
    while (*scanner->next) {
        const char *word = *scanner->next++;
        if (scanner->flags_ended || word[0] != '-' || !word[1]) {
            *operand = word;
            return true;
        }
        if (text_equal(word, "--"))
            scanner->flags_ended = true;
        else if (!(word[1] == '-' ? read_long_flag : read_letters)(scanner, word, error))
            return false;
    }
    *operand = nullptr;
    return true;
}

/* The rest of the command's name after the words of `start`, or null if it starts otherwise. */
static const char *name_after(const Command *command, const Strings *start) {
    const char *rest = command->name;
    vec_foreach (word, start) {
        size_t length = strcspn(rest, " ");
        if (!length || length != strlen(*word) || !text_starts_with(rest, *word))
            return nullptr;
        rest += length + (rest[length] == ' ');
    }
    return rest;
}

bool command_is_under(const Command *command, const Strings *start) {
    const char *rest = name_after(command, start);
    return rest && *rest;
}

Strings command_next_words(const Call *call, const Strings *start) {
    Strings words = {0};
    for (const Command *const *command = call->commands; *command; command++) {
        if (!command_is_under(*command, start))
            continue;
        const char *rest = name_after(*command, start);
        AUTO_FREE char *word = text_copy_n(rest, strcspn(rest, " "));
        if (!strings_contain(&words, word))
            strings_add(&words, word);
    }
    return words;
}

/* Adds a word to the name in `call->operands`, and declares the command once it is complete. */
static bool extend_name(Call *call, const char *word, Error *error) {
    SCOPED(strings_clear) Strings known = command_next_words(call, &call->operands);
    strings_add(&call->operands, word);
    for (const Command *const *command = call->commands; *command; command++)
        if (text_equal(name_after(*command, &call->operands), "")) {
            call_declare(call, *command);
            return true;
        }
    if (strings_contain(&known, word))
        return true;
    AUTO_FREE char *fix = suggest_fix(word, &known);
    return error_set(error, ERROR_INVALID, "unknown command \"%s\": %s", word, fix);
}

/* Flags may stand before the command. Until it is known, any command's table tells which of them
 * take a value. */
static bool find_command(Call *call, const char *const *words, Error *error) {
    SCOPED(call_clear) Call any = {0};
    for (const Command *const *command = call->commands; *command; command++)
        call_declare(&any, *command);
    Scanner scanner = {.call = &any, .next = words};
    while (!call->command) {
        const char *word = nullptr;
        if (!next_operand(&scanner, &word, error))
            return false;
        if (!word)
            return true;
        if (!extend_name(call, word, error))
            return false;
    }
    return true;
}

bool arguments_read(Call *call, const char *const *words, const Option **pending, Error *error) {
    if (!find_command(call, words, error))
        return false;
    if (!call->command)
        return true;
    size_t name_words = call->operands.count;
    strings_clear(&call->operands);
    Scanner scanner = {.call = call, .next = words};
    for (size_t i = 0; *scanner.next; i++) {
        const char *operand = nullptr;
        if (!next_operand(&scanner, &operand, error))
            return false;
        if (operand && i >= name_words)
            strings_add(&call->operands, operand);
    }
    if (pending)
        *pending = scanner.pending;
    else if (scanner.pending)
        return error_set(error, ERROR_INVALID, "--%s needs a value", scanner.pending->name);
    return true;
}
