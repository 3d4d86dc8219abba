#include "controller/cli/options/completion.h"

#include <stdio.h>

#include "controller/cli/options/arguments.h"

/* Bash splits words at "=" and ":", so the script joins those that have no space between them. */
static const char bash_script[] =
    "_kafka_retention() {\n"
    "    local line=${COMP_LINE:0:COMP_POINT} words=() word offer\n"
    "    for word in \"${COMP_WORDS[@]:0:COMP_CWORD}\"; do\n"
    "        if [[ ${#words[@]} -gt 0 && $line != [[:space:]]* ]]; then\n"
    "            words[${#words[@]} - 1]+=$word\n"
    "        else\n"
    "            words+=(\"$word\")\n"
    "        fi\n"
    "        line=${line#*\"$word\"}\n"
    "    done\n"
    "    if [[ $line == [[:space:]]* ]]; then\n"
    "        words+=(\"${line#\"${line%%[![:space:]]*}\"}\")\n"
    "    else\n"
    "        words[${#words[@]} - 1]+=$line\n"
    "    fi\n"
    "    COMPREPLY=()\n"
    "    while IFS=$'\\t' read -r offer _; do\n"
    "        case $offer in\n"
    "        :0) compopt -o default ;;\n"
    "        :*) ;;\n"
    "        *) COMPREPLY+=(\"$offer\") ;;\n"
    "        esac\n"
    "    done < <(\"${1/#\\~/$HOME}\" __complete \"${words[@]:1}\" 2>/dev/null)\n"
    "}\n"
    "complete -F _kafka_retention kafka-retention\n";

static const char zsh_script[] =
    "#compdef kafka-retention\n"
    "_kafka-retention() {\n"
    "    local -a lines offers\n"
    "    lines=(${(f)\"$(${~words[1]} __complete \"${(@)words[2,CURRENT]}\" 2>/dev/null)\"})\n"
    "    compset -P 1 '-*='\n"
    "    if [[ $lines[-1] == :0 ]]; then\n"
    "        _files\n"
    "    else\n"
    "        offers=(${lines[1,-2]/$'\\t'/:})\n"
    "        _describe word offers\n"
    "    fi\n"
    "}\n"
    "if [[ $funcstack[1] == _kafka-retention ]]; then\n"
    "    _kafka-retention \"$@\"\n"
    "else\n"
    "    compdef _kafka-retention kafka-retention\n"
    "fi\n";

static void offer(const char *start, const char *word, const char *description) {
    if (text_starts_with(word, start))
        printf("%s%s%s\n", word, description ? "\t" : "", description ?: "");
}

static void offer_choices(const char *start, const char *const *choices) {
    for (; choices && *choices; choices++)
        offer(start, *choices, nullptr);
}

static void offer_commands(const Call *call, const char *start) {
    SCOPED(strings_clear) Strings words = command_next_words(call, &call->operands);
    AUTO_FREE char *parent = strings_join(&call->operands, " ");
    vec_foreach (word, &words) {
        AUTO_FREE char *name = text_format("%s%s%s", parent, *parent ? " " : "", *word);
        const Command *const *command = call->commands;
        while (*command && !text_equal((*command)->name, name))
            command++;
        offer(start, *word, *command ? (*command)->summary : nullptr);
    }
}

static void offer_flags(const Call *call, const char *start) {
    vec_foreach (value, &call->options) {
        AUTO_FREE char *flag = text_format("--%s", value->option->name);
        offer(start, flag, value->option->help);
    }
}

/* Returns whether the shell should offer files. */
static bool offer_words(const Command *const *commands, const char *const *words) {
    SCOPED(strings_clear) Strings before = choices_copy(words);
    AUTO_FREE char *start = before.count ? before.items[--before.count] : text_copy("");
    if (before.count > 0 && text_equal(before.items[0], "help"))
        return offer_words(commands, words + 1);
    /* "--output=j" is completed as "--output j" would be. */
    const char *equals = *start == '-' ? strchr(start, '=') : nullptr;
    if (equals)
        vec_push(&before, text_copy_n(start, (size_t)(equals - start)));
    vec_push(&before, nullptr);

    SCOPED(call_clear) Call call = {.commands = commands};
    const Option *pending = nullptr;
    if (!arguments_read(&call, (const char *const *)before.items, &pending, nullptr))
        return false;
    if (pending)
        offer_choices(equals ? equals + 1 : start, pending->choices);
    else if (!call.command)
        offer_commands(&call, start);
    else if (*start == '-')
        offer_flags(&call, start);
    else if (call.operands.count < call.command->most_operands)
        offer_choices(start, call.command->operand_choices);
    return pending && pending->type == OPTION_FILE;
}

void completion_print(const Command *const *commands, const char *const *words) {
    printf(":%d\n", offer_words(commands, words) ? 0 : 4);
}

static bool run(Call *call, Error *) {
    printf("%s", text_equal(call_operand(call, 0), "bash") ? bash_script : zsh_script);
    return true;
}

const Command completion_command = {
    .name = "completion",
    .summary = "Print a completion script for bash or zsh",
    .description =
        "The script completes kafka-retention. For \"kubectl kafka-retention\", kubectl's "
        "own completion is enough, once kubectl_complete-kafka_retention is on the PATH "
        "as a link to this program.",
    .operands = "bash|zsh",
    .fewest_operands = 1,
    .most_operands = 1,
    .operand_choices = CHOICES("bash", "zsh"),
    .examples = EXAMPLES({"Turn it on for new bash shells", "completion bash >> ~/.bashrc"},
                         {"The same for zsh, after compinit", "completion zsh >> ~/.zshrc"}),
    .run = run,
};
