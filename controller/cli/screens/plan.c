#include "controller/cli/screens/plan.h"

#include <inttypes.h>

#include "common/number.h"
#include "controller/cli/commands/what_if.h"
#include "controller/cli/screens/table.h"
#include "controller/plan/defaults/defaults.h"
#include "controller/plan/plan_write.h"
#include "controller/plan/warnings.h"

/* Of the topics that are left alone for one reason. `-o json` has them all. */
constexpr int MOST_NAMES = 8;
#define INDENT "    "

static void print_settings(const Terminal *terminal, const TopicPlan *topic) {
    for (int key = 0; key < WRITTEN_KEY_COUNT; key++) {
        const Change *change = &topic->changes[key];
        if (!change->kind)
            continue;
        int64_t now = topic->topic->settings[key].value;
        AUTO_FREE char *from = key_format(key, now);
        AUTO_FREE char *to = key_format(key, change->value);
        terminal_print(terminal, STYLE_PLAIN, INDENT "%-16s %9s -> ", key_name(key), from);
        terminal_line(terminal, STYLE_BOLD, "%s%s", to,
                      change->kind == CHANGE_UNSET ? " (inherited)" : "");
    }
    if (topic->trims.count)
        terminal_line(terminal, STYLE_PLAIN, INDENT "trims what was read from %zu partition%s",
                      topic->trims.count, PLURAL(topic->trims.count));
}

static void print_topic(const Terminal *terminal, const Plan *plan, const TopicPlan *topic) {
    bool stuck = topic->held.code || topic->topic->error;
    const char *note = topic->held.code ? "  (held)" : "";
    terminal_print(terminal, stuck ? STYLE_WARN : STYLE_BOLD, "%c %s%s", stuck ? '!' : '~',
                   topic->topic->name, note);
    terminal_line(terminal, STYLE_DIM, "%s",
                  topic->dry_run && !plan->policy->dry_run ? "  (dry run)" : "");
    print_settings(terminal, topic);
    int64_t before_ms = topic_history_ms(plan, topic);
    int64_t after_ms = what_if_history_ms(plan, topic);
    if (topic->deletes_bytes && before_ms != UNKNOWN)
        terminal_line(terminal, STYLE_PLAIN, INDENT "%-16s %9s -> %s", "history",
                      ROUGH_TIME_TEXT(before_ms), TIME_OR(after_ms, "?"));
    else if (before_ms != UNKNOWN)
        terminal_line(terminal, STYLE_PLAIN, INDENT "%-16s %9s, all kept", "history",
                      ROUGH_TIME_TEXT(before_ms));
    if (topic->deletes_bytes == UNKNOWN)
        terminal_line(terminal, STYLE_BAD, INDENT "%-16s %9s", "deletes", "unknown");
    else if (topic->deletes_bytes)
        terminal_line(terminal, STYLE_BAD, INDENT "%-16s %9s of %s%s", "deletes",
                      QUANTITY_TEXT(topic->deletes_bytes), BYTES_OR(topic_bytes(topic->topic), "?"),
                      topic->share.dropping ? ", with records that are unread" : "");
    AUTO_FREE char *why = topic_plan_why(plan, topic);
    terminal_paragraph(terminal, STYLE_DIM, INDENT "why: ", "%s", why);
    terminal_end_line(terminal);
}

/* Returns how many change. */
static size_t print_defaults(const Terminal *terminal, const Plan *plan) {
    size_t changed = 0;
    vec_foreach (item, &plan->defaults) {
        if (!item->kind && !item->held.code)
            continue;
        AUTO_FREE char *text = default_plan_text(item);
        terminal_line(terminal, item->held.code ? STYLE_WARN : STYLE_BOLD,
                      "%c the brokers' default %s", item->held.code ? '!' : '~', item->key);
        terminal_paragraph(terminal, STYLE_PLAIN, INDENT, "%s", text);
        terminal_end_line(terminal);
        changed += item->kind != CHANGE_NONE;
    }
    return changed;
}

/* A line for the actions of one kind on each group and topic. */
static void print_offsets(const Terminal *terminal, const Plan *plan) {
    const Action *end = plan->actions.items + plan->actions.count;
    size_t partitions = 0;
    vec_foreach (action, &plan->actions) {
        partitions += action->group != nullptr;
        if (!action->group ||
            (action + 1 < end && action[1].kind == action->kind &&
             action[1].topic == action->topic && action[1].waits == action->waits &&
             text_equal(action[1].group, action->group)))
            continue;
        AUTO_FREE char *text = describe_offset_action(action, partitions);
        terminal_line(terminal, STYLE_BOLD, "~ group \"%s\"", action->group);
        terminal_paragraph(terminal, STYLE_PLAIN, INDENT, "%s", text);
        terminal_end_line(terminal);
        partitions = 0;
    }
}

static void print_left_alone(const Terminal *terminal, const Plan *plan) {
    bool any = false;
    for (ReasonCode code = REASON_NONE + 1; code < REASON_COUNT; code++) {
        SCOPED(buffer_clear) Buffer list = {};
        const char *why = nullptr;
        size_t count = 0;
        vec_foreach (topic, &plan->topics) {
            if (topic->left_alone.code != code || count++ >= MOST_NAMES)
                continue;
            buffer_printf(&list, "%s%s", why ? ", " : "", topic->topic->name);
            why = why ?: topic->left_alone.text;
        }
        if (count > MOST_NAMES)
            buffer_printf(&list, " and %zu more", count - MOST_NAMES);
        if (count)
            terminal_paragraph(terminal, STYLE_DIM, "Left alone: ", "%s (%s)", list.data, why);
        any |= count > 0;
    }
    if (any)
        terminal_end_line(terminal);
}

static void print_volumes(const Terminal *terminal, const Plan *plan) {
    AUTO(Table) *table = TABLE("VOLUME", ">SIZE", ">USED", ">BUDGET", ">WORST CASE", ">CEILING");
    int64_t enough = UNKNOWN;
    vec_foreach (volume, &plan->volumes) {
        bool known = volume->capacity_bytes != UNKNOWN;
        table_cell(table, STYLE_PLAIN, "%s", volume->volume->id);
        table_cell(table, STYLE_PLAIN, "%s", BYTES_OR(volume->capacity_bytes, "?"));
        table_cell(table, STYLE_PLAIN, "%s", BYTES_OR(volume->used_bytes, "?"));
        table_cell(table, STYLE_PLAIN, "%s", known ? QUANTITY_TEXT(volume->budget_bytes) : "?");
        table_cell(table,
                   volume->worst_case_bytes > volume->ceiling_bytes ? STYLE_WARN : STYLE_PLAIN,
                   "%s", known ? QUANTITY_TEXT(volume->worst_case_bytes) : "?");
        table_cell(table, STYLE_PLAIN, "%s", known ? QUANTITY_TEXT(volume->ceiling_bytes) : "?");
        enough = max64(enough, what_if_all_retention_bytes(plan, volume));
    }
    if (!plan->volumes.count)
        return;
    table_print(table, terminal, 0);
    if (enough != UNKNOWN)
        terminal_paragraph(terminal, STYLE_PLAIN, "",
                           "Volumes of %s would meet every retention at today's traffic.",
                           QUANTITY_TEXT(enough));
    terminal_end_line(terminal);
}

void plan_screen_print(const Terminal *terminal, const Plan *plan) {
    size_t changed = 0, held = 0, left_alone = 0, unchanged = 0;
    int64_t deletes_bytes = 0;
    vec_foreach (topic, &plan->topics) {
        bool changes = topic_plan_changes(topic);
        bool stuck = topic->held.code || (topic->topic->error && topic->rule);
        if (changes || stuck)
            print_topic(terminal, plan, topic);
        changed += changes;
        held += stuck;
        left_alone += !changes && !stuck && !topic->rule;
        unchanged += !changes && !stuck && topic->rule;
        deletes_bytes = deleted_bytes_add(deletes_bytes, topic->deletes_bytes);
    }
    changed += print_defaults(terminal, plan);
    print_offsets(terminal, plan);
    print_left_alone(terminal, plan);
    SCOPED(strings_clear) Strings warnings = plan_warnings(plan);
    vec_foreach (warning, &warnings)
        terminal_paragraph(terminal, STYLE_WARN, "Warning: ", "%s", *warning);
    if (warnings.count)
        terminal_end_line(terminal);
    print_volumes(terminal, plan);
    vec_foreach (condition, &plan->conditions)
        view_condition(terminal, condition);
    terminal_end_line(terminal);
    if (held)
        terminal_line(terminal, STYLE_PLAIN,
                      "A held change is made once it is safe, and may delete more then.");
    AUTO_FREE char *deletes = describe_deleted_bytes(deletes_bytes);
    terminal_paragraph(terminal, STYLE_BOLD, "Plan: ",
                       "%zu to change, %zu held, %zu unchanged, %zu left alone. It deletes %s.",
                       changed, held, unchanged, left_alone, deletes);
    if (plan->policy->suspend || plan->policy->dry_run)
        terminal_line(terminal, STYLE_PLAIN,
                      "The controller will do none of it while spec.%s is true.",
                      plan->policy->suspend ? "suspend" : "dryRun");
}
