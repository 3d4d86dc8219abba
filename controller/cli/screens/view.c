#include "controller/cli/screens/view.h"

#include <inttypes.h>

#include "controller/observe/owners/pauses.h"

const json_t *view_find(const json_t *list, const char *key, const char *value) {
    json_foreach (item, list)
        if (text_equal(json_text_at(item, key), value))
            return item;
    return nullptr;
}

typedef struct {
    json_t *item;
    int64_t size;
    size_t index;
} Sized;

static int compare_sized(const void *left, const void *right) {
    const Sized *a = left, *b = right;
    return (a->size < b->size) - (a->size > b->size)
               ?: (a->index > b->index) - (a->index < b->index);
}

json_t *view_largest_first(const json_t *list, const char *key) {
    VEC(Sized) items = {0};
    json_foreach (item, list)
        vec_push(&items, {item, FIGURE(item, key), item_index});
    vec_sort(&items, compare_sized);
    json_t *sorted = json_array();
    vec_foreach (sized, &items)
        json_array_append(sorted, sized->item);
    vec_clear(&items);
    return sorted;
}

void view_heading(const Terminal *terminal, const char *heading) {
    terminal_end_line(terminal);
    terminal_line(terminal, STYLE_BOLD, "%s", heading);
}

void view_condition(const Terminal *terminal, const json_t *condition) {
    const char *status = WORDS(condition, "status");
    bool holds = text_equal(status, "True");
    bool fails = text_equal(status, "False");
    Style style = fails ? STYLE_BAD : STYLE_WARN;
    AUTO_FREE char *lead =
        text_format("%-12s%-5s", WORDS(condition, "type"), holds ? "yes" : (fails ? "NO" : "?"));
    terminal_paragraph(terminal, holds ? STYLE_GOOD : style, lead, "%s",
                       WORDS(condition, "message"));
}

char *view_volume_name(const json_t *volume) {
    const char *claim = json_text_at(volume, "claim");
    return claim ? text_format("%s (claim %s)", WORDS(volume, "id"), claim)
                 : text_copy(WORDS(volume, "id"));
}

static char *unread_hint(const json_t *topic) {
    const char *group = json_text_at(topic, "slowest", "group");
    if (!group)
        return text_copy("wait for the records to age, or shorten the rule's minRetention");
    if (FIGURE(topic, "rule") == UNKNOWN)
        return text_format("let \"%s\" catch up. To give its records up, add it to "
                           "spec.consumers.exclude",
                           group);
    return text_format("let \"%s\" catch up. To give its records up, add it to "
                       "spec.consumers.exclude, or set spec.topics[%" PRId64 "].guard to false",
                       group, FIGURE(topic, "rule"));
}

char *view_resume_command(const char *program, const json_t *policy, const char *topic) {
    const char *ns = json_text_at(policy, "metadata", "namespace");
    return text_format("%s pause%s%s --resume%s%s --policy %s", program, topic ? " " : "",
                       topic ?: "", ns ? " -n " : "", ns ?: "", WORDS(policy, "metadata", "name"));
}

/* To resume a policy leaves its topics' own pauses, and the other way round. */
static char *paused_hint(const char *program, const json_t *policy, const json_t *topic) {
    const char *end = json_text_at(policy, "metadata", "annotations", PAUSE_ANNOTATION);
    AUTO_FREE char *command = view_resume_command(
        program, policy, pause_is_over(end, clock_wall_ms()) ? WORDS(topic, "name") : nullptr);
    return text_format("to end it now, run `%s`", command);
}

char *view_hold_fix(const char *program, const json_t *policy, const json_t *topic) {
    ReasonCode reason = reason_named(WORDS(topic, "held"));
    if (reason == REASON_PAUSED || reason == REASON_RELEASED)
        return paused_hint(program, policy, topic);
    if (reason == REASON_UNREAD)
        return unread_hint(topic);
    if (!reason_remedy(reason))
        return text_format("`%s doctor` looks for the cause", program);
    return *reason_remedy(reason) ? text_copy(reason_remedy(reason)) : nullptr;
}
