/* The end of status's screen: what happens if nobody acts, and the commands to act with. */
#include <inttypes.h>

#include "controller/cli/screens/status_parts.h"
#include "controller/cli/screens/view.h"
#include "controller/observe/owners/pauses.h"
#include "controller/plan/plan_write.h"

#define foretell(screen, ...) terminal_paragraph((screen)->terminal, STYLE_PLAIN, "  ", __VA_ARGS__)

static bool foretell_backlogs(const StatusScreen *screen) {
    size_t told = 0;
    vec_foreach (topic, &screen->report->topics) {
        const char *name = topic->name;
        const char *group = topic->slowest.group;
        if (told == status_rows(screen, PARAGRAPH_ROWS) || topic->dry_run || !group)
            continue;
        if (topic->share.dropping)
            foretell(screen,
                     "The oldest records of %s are deleted although \"%s\" has not read them "
                     "(whenFull: DropUnread). A larger volume stops that.",
                     name, group);
        else if (topic->share.keeps_unread && topic->slowest.falling_behind)
            foretell(screen,
                     "%s keeps all that \"%s\" has not read, even if the disk fills (whenFull: "
                     "KeepUnread). Get the group going, enlarge the volume, or choose DropUnread.",
                     name, group);
        else
            continue;
        told++;
    }
    vec_foreach (volume, &screen->report->volumes) {
        if (volume->backlog_group) {
            foretell(screen, "Other topics give up history to make room for \"%s\".",
                     volume->backlog_group);
            return true;
        }
    }
    return told > 0;
}

static bool foretell_loss(const StatusScreen *screen) {
    const LagFigures *lag = screen->report->lags.items;
    int64_t left_ms = lag ? lag->time_to_loss_ms : UNKNOWN;
    const Condition *safe = conditions_find(&screen->status->conditions, CONDITION_RECORDS_SAFE);
    if (left_ms <= 0 || left_ms >= DAY_MS || !safe || safe->status != STATUS_FALSE)
        return false;
    foretell(screen, "In %s, \"%s\" starts to lose records of %s, unless it catches up.",
             ROUGH_TIME_TEXT(left_ms), lag->group, lag->topic);
    return true;
}

static void foretell_changes(const StatusScreen *screen, bool stands_still) {
    const FigureCounts *counts = &screen->report->counts;
    int64_t made = counts->made;
    int64_t planned = counts->planned;
    bool told = foretell_loss(screen);
    told |= !stands_still && foretell_backlogs(screen);
    int64_t made_bytes = made ? counts->made_deletes_bytes : 0;
    AUTO_FREE char *deletes = describe_deleted_bytes(made_bytes);
    AUTO_FREE char *would_delete = describe_deleted_bytes(counts->planned_deletes_bytes);
    if (!stands_still && made_bytes)
        foretell(screen, "Kafka's next sweep deletes %s, after changes to %" PRId64 " topic%s.",
                 deletes, made, PLURAL(made));
    if (planned)
        foretell(screen, "%" PRId64 " topic%s would change, which would delete %s.", planned,
                 PLURAL(planned), would_delete);
    if (!stands_still && !told && !planned && !made_bytes)
        foretell(screen, "No cut is planned. The controller looks again every %s.",
                 WORDS(screen->policy, "spec", "interval"));
}

/* What the controller waits for before it does anything, or null. The caller frees it. */
static char *find_standstill(const StatusScreen *screen, Answer answer, const char *pause) {
    if (json_is_true(json_at(screen->policy, "spec", "suspend")))
        return text_copy("spec.suspend is false");
    if (answer == ANSWER_SILENT || answer == ANSWER_NO_PLAN)
        return text_copy("a controller finishes a pass");
    if (pause)
        return text_equal(pause, PAUSE_RELEASED) ? text_copy("the released policy is resumed")
                                                 : text_format("the pause ends at %s", pause);
    return json_is_true(json_at(screen->policy, "spec", "dryRun"))
               ? text_copy("spec.dryRun is false")
               : nullptr;
}

void status_next_print(const StatusScreen *screen, Answer answer) {
    const Terminal *terminal = screen->terminal;
    const json_t *metadata = json_at(screen->policy, "metadata");
    const char *pause = json_text_at(metadata, "annotations", PAUSE_ANNOTATION);
    if (pause && pause_is_over(pause, clock_wall_ms()))
        pause = nullptr;
    AUTO_FREE char *standstill = find_standstill(screen, answer, pause);
    view_heading(terminal, "NEXT");
    if (standstill)
        foretell(screen,
                 "Nothing is changed until %s. Kafka goes on deleting by the limits that it has.",
                 standstill);
    if (!screen->report->version && !standstill)
        foretell(screen, "Not known without the figures.");
    else if (screen->report->version && (answer == ANSWER_FRESH || !standstill))
        foretell_changes(screen, standstill != nullptr);
    const char *ns = WORDS(metadata, "namespace");
    const char *name = WORDS(metadata, "name");
    terminal_end_line(terminal);
    AUTO_FREE char *resume = view_resume_command(screen->program, screen->policy, nullptr);
    if (pause)
        terminal_line(terminal, STYLE_PLAIN, "Resume:       %s", resume);
    else if (!standstill)
        terminal_line(terminal, STYLE_PLAIN, "Stop changes: %s pause --for 2h -n %s --policy %s",
                      screen->program, ns, name);
    terminal_line(terminal, STYLE_PLAIN, "Edit:         kubectl edit krp %s -n %s", name, ns);
    if (screen->report->version)
        terminal_line(terminal, STYLE_PLAIN, "Ask why:      %s explain TOPIC -n %s",
                      screen->program, ns);
}
