#include "controller/cli/screens/view.h"

#include <inttypes.h>

#include "controller/observe/owners/pauses.h"

void view_heading(const Terminal *terminal, const char *heading) {
    terminal_end_line(terminal);
    terminal_line(terminal, STYLE_BOLD, "%s", heading);
}

void view_condition(const Terminal *terminal, const Condition *condition) {
    static const char *const words[] = {"?", "yes", "NO"};
    static const Style styles[] = {STYLE_WARN, STYLE_GOOD, STYLE_BAD};
    AUTO_FREE char *lead =
        text_format("%-12s%-5s", condition_type_name(condition->type), words[condition->status]);
    terminal_paragraph(terminal, styles[condition->status], lead, "%s", condition->message);
}

char *view_volume_name(const VolumeFigures *volume) {
    return volume->claim ? text_format("%s (claim %s)", volume->id, volume->claim)
                         : text_copy(volume->id);
}

static char *unread_hint(const TopicFigures *topic) {
    if (!topic->slowest.group)
        return text_copy("wait for the records to age, or shorten the rule's minRetention");
    Buffer hint = {};
    buffer_printf(&hint,
                  "let \"%s\" catch up. To give its records up, add it to spec.consumers.exclude",
                  topic->slowest.group);
    if (topic->rule != UNKNOWN)
        buffer_printf(&hint, ", or set spec.topics[%" PRId64 "].guard to false", topic->rule);
    return buffer_take(&hint);
}

char *view_resume_command(const char *program, const json_t *policy, const char *topic) {
    const char *ns = json_text_at(policy, "metadata", "namespace");
    return text_format("%s pause%s%s --resume%s%s --policy %s", program, topic ? " " : "",
                       topic ?: "", ns ? " -n " : "", ns ?: "", WORDS(policy, "metadata", "name"));
}

/* To resume a policy leaves its topics' own pauses, and the other way round. */
static char *paused_hint(const char *program, const json_t *policy, const TopicFigures *topic) {
    const char *end = json_text_at(policy, "metadata", "annotations", PAUSE_ANNOTATION);
    AUTO_FREE char *command = view_resume_command(
        program, policy, pause_is_over(end, clock_wall_ms()) ? topic->name : nullptr);
    return text_format("to end it now, run `%s`", command);
}

char *view_hold_fix(const char *program, const json_t *policy, const TopicFigures *topic) {
    ReasonCode reason = topic->held.code;
    if (reason == REASON_PAUSED || reason == REASON_RELEASED)
        return paused_hint(program, policy, topic);
    if (reason == REASON_UNREAD)
        return unread_hint(topic);
    if (!reason_remedy(reason))
        return text_format("`%s doctor` looks for the cause", program);
    return *reason_remedy(reason) ? text_copy(reason_remedy(reason)) : nullptr;
}
