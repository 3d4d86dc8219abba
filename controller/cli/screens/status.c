#include "controller/cli/screens/status.h"

#include <inttypes.h>

#include "common/number.h"
#include "controller/cli/screens/layout.h"
#include "controller/cli/screens/status_parts.h"
#include "controller/cli/screens/table.h"
#include "controller/cli/screens/view.h"

enum { VOLUME_ROWS = 9, TABLE_ROWS = 5, WIDEST_NAME = 28, WIDEST_BAR = 42 };

static void print_rest(const StatusScreen *screen, int64_t total, size_t shown) {
    if (total > (int64_t)shown)
        terminal_line(screen->terminal, STYLE_DIM, "... and %" PRId64 " more%s",
                      total - (int64_t)shown, screen->all_rows ? "" : " (--long)");
}

static void print_conditions(const StatusScreen *screen, Answer answer) {
    for (ConditionType type = CONDITION_READY; type < CONDITION_COUNT; type++) {
        const Condition *condition = conditions_find(&screen->status->conditions, type);
        /* The status is not written for figures alone, so a fresh report has later ones. */
        const Condition *later = conditions_find(&screen->report->conditions, type);
        if (!condition || type == CONDITION_RECONCILING || type == CONDITION_STALLED)
            continue;
        bool is_later = answer == ANSWER_FRESH && later && later->status == condition->status;
        view_condition(screen->terminal, is_later ? later : condition);
    }
}

static void print_volume(const StatusScreen *screen, const VolumeFigures *volume, int name_width,
                         size_t bar) {
    const Terminal *terminal = screen->terminal;
    AUTO_FREE char *name = text_printable(volume->id);
    int padding = name_width - (int)layout_width(name);
    terminal_print(terminal, STYLE_PLAIN, "%s", volume->id);
    if (padding < 0)
        terminal_end_line(terminal);
    terminal_print(terminal, STYLE_PLAIN, "%*s", 2 + (padding < 0 ? name_width : padding), "");
    int64_t used = volume->used_bytes;
    double capacity = (double)volume->capacity_bytes;
    if (used == UNKNOWN) {
        terminal_line(terminal, STYLE_WARN, "its use is unknown");
        return;
    }
    if (capacity <= 0) {
        terminal_line(terminal, STYLE_WARN, "%s used of an unknown size", QUANTITY_TEXT(used));
        return;
    }
    Style style = used > volume->threshold_bytes ? STYLE_WARN : STYLE_GOOD;
    if (used > volume->ceiling_bytes)
        style = STYLE_BAD;
    terminal_bar(terminal, style, bar, (double)used / capacity,
                 (const BarMark[]){{'|', (double)volume->threshold_bytes / capacity},
                                   {'!', (double)volume->ceiling_bytes / capacity},
                                   {0}});
    int64_t full_ms = volume->time_to_full_ms;
    terminal_print(terminal, style, " %3.0f%%", 100 * (double)used / capacity);
    terminal_print(terminal, STYLE_PLAIN, "  %6s", QUANTITY_TEXT(volume->capacity_bytes));
    if (volume->offline)
        terminal_line(terminal, STYLE_BAD, "  %10s", "offline");
    else if (used > volume->ceiling_bytes)
        terminal_line(terminal, STYLE_BAD, "  %10s", "over");
    else
        terminal_line(terminal, full_ms >= 0 && full_ms < DAY_MS ? STYLE_BAD : STYLE_PLAIN,
                      "  %10s", TIME_OR(full_ms, "-"));
}

static void print_volumes(const StatusScreen *screen) {
    const VolumeFigures *volumes = screen->report->volumes.items;
    size_t shown = screen->report->volumes.count;
    shown = shown < status_rows(screen, VOLUME_ROWS) ? shown : status_rows(screen, VOLUME_ROWS);
    if (!shown)
        return;
    int64_t name_width = (int64_t)strlen("VOLUME");
    for (size_t i = 0; i < shown; i++)
        name_width = max64(name_width, (int64_t)strlen(volumes[i].id));
    name_width = min64(name_width, WIDEST_NAME);
    static const char legend[] = "| threshold  ! ceiling";
    static const char figures[] = " USED    SIZE  CEILING IN";
    int64_t room = (int64_t)screen->terminal->columns - name_width - 2 - (int64_t)strlen(figures);
    int64_t bar = min64(max64(room, (int64_t)strlen(legend)), WIDEST_BAR);
    terminal_end_line(screen->terminal);
    terminal_print(screen->terminal, STYLE_BOLD, "%-*s  ", (int)name_width, "VOLUME");
    terminal_print(screen->terminal, STYLE_DIM, "%-*s", (int)bar, legend);
    terminal_line(screen->terminal, STYLE_BOLD, "%s", figures);
    for (size_t i = 0; i < shown; i++)
        print_volume(screen, &volumes[i], (int)name_width, (size_t)bar);
    print_rest(screen, screen->report->counts.volumes, shown);

    const VolumeFigures *fullest = volumes;
    SCOPED(buffer_clear) Buffer parts = {0};
    if (fullest->largest_topic)
        buffer_printf(&parts, ", %s of %s", QUANTITY_TEXT(fullest->largest_topic_bytes),
                      fullest->largest_topic);
    if (fullest->unsized_bytes > 0)
        buffer_printf(&parts, ", %s not sized", QUANTITY_TEXT(fullest->unsized_bytes));
    if (fullest->other_bytes > 0)
        buffer_printf(&parts, ", %s of other files", QUANTITY_TEXT(fullest->other_bytes));
    AUTO_FREE char *name = view_volume_name(fullest);
    if (parts.length)
        terminal_paragraph(screen->terminal, STYLE_PLAIN, "", "%s holds%s.", name, parts.data + 1);
}

static const char *topic_note(const TopicFigures *topic) {
    if (topic->share.dropping)
        return "drops unread";
    if (topic->held.code)
        return "held";
    if (topic->left_alone)
        return "left alone";
    return topic->share.keeps_unread ? "keeps unread" : "";
}

static int compare_sizes(const void *left, const void *right) {
    const TopicFigures *a = *(const TopicFigures *const *)left,
                       *b = *(const TopicFigures *const *)right;
    return COMPARE(b->bytes, a->bytes) ?: COMPARE(a, b);
}

static void print_topics(const StatusScreen *screen) {
    VEC(const TopicFigures *) topics = {};
    vec_foreach (topic, &screen->report->topics)
        vec_push(&topics, topic);
    vec_sort(&topics, compare_sizes);
    AUTO(Table) *table =
        TABLE("TOPIC", ">ON DISK", ">WRITES", ">HISTORY", ">MAX AGE", ">MAX SIZE", "");
    size_t shown = 0;
    while (shown < topics.count && shown < status_rows(screen, TABLE_ROWS)) {
        const TopicFigures *topic = topics.items[shown++];
        const char *no_limit = topic->error ? "?" : "none";
        table_cell(table, STYLE_PLAIN, "%s", topic->name);
        table_cell(table, STYLE_PLAIN, "%s", BYTES_OR(topic->bytes, "?"));
        int64_t rate = topic->bytes_per_second;
        table_cell(table, STYLE_PLAIN, "%s%s", rate ? QUANTITY_TEXT(rate) : "-", rate ? "/s" : "");
        table_cell(table, STYLE_PLAIN, "%s", TIME_OR(topic->history_ms, "-"));
        table_cell(table, STYLE_PLAIN, "%s", TIME_OR(topic->time_limit_ms, no_limit));
        table_cell(table, STYLE_PLAIN, "%s", BYTES_OR(topic->size_limit_bytes, no_limit));
        table_cell(table, topic->share.dropping ? STYLE_BAD : STYLE_DIM, "%s", topic_note(topic));
    }
    vec_clear(&topics);
    if (!shown)
        return;
    terminal_end_line(screen->terminal);
    table_print(table, screen->terminal, 0);
    print_rest(screen, screen->report->counts.topics, shown);
}

static void print_lags(const StatusScreen *screen) {
    AUTO(Table) *table = TABLE("GROUP", "TOPIC", ">UNREAD", ">BEHIND", ">LOSS IN", "");
    size_t shown = 0;
    vec_foreach (lag, &screen->report->lags) {
        if (shown == status_rows(screen, TABLE_ROWS))
            break;
        shown++;
        int64_t left_ms = lag->time_to_loss_ms;
        table_cell(table, STYLE_PLAIN, "%s", lag->group);
        table_cell(table, STYLE_PLAIN, "%s", lag->topic);
        table_cell(table, STYLE_PLAIN, "%" PRId64, lag->records);
        table_cell(table, STYLE_PLAIN, "%s", TIME_OR(lag->age_ms, "?"));
        table_cell(table, left_ms >= 0 && left_ms < DAY_MS ? STYLE_BAD : STYLE_PLAIN, "%s",
                   left_ms ? TIME_OR(left_ms, "-") : "now");
        table_cell(table, STYLE_WARN, "%s", lag->members ? "" : "no members");
    }
    if (!shown)
        return;
    terminal_end_line(screen->terminal);
    table_print(table, screen->terminal, 0);
    print_rest(screen, screen->report->counts.lags, shown);
}

static void print_losses(const StatusScreen *screen) {
    size_t shown = 0;
    vec_foreach (loss, &screen->status->losses) {
        if (shown == status_rows(screen, PARAGRAPH_ROWS))
            break;
        if (!shown++)
            view_heading(screen->terminal, "LOST");
        terminal_paragraph(screen->terminal, STYLE_PLAIN, "  ",
                           "\"%s\" %s offsets %s to %s of %s, partition %d (%s)", loss->group,
                           loss->possible ? "may have lost" : "never read", loss->first_offset,
                           loss->last_offset, loss->topic, loss->partition, loss->time);
    }
    print_rest(screen, (int64_t)screen->status->losses.count, shown);
}

/* From the status, which a user with no right to the report can read too. */
static void print_stuck(const StatusScreen *screen, TopicState state, const char *heading) {
    size_t shown = 0;
    vec_foreach (entry, &screen->status->topics) {
        if (entry->state != state || shown == status_rows(screen, PARAGRAPH_ROWS))
            continue;
        if (!shown++)
            view_heading(screen->terminal, heading);
        const TopicFigures *topic = figures_topic(screen->report, entry->name);
        bool held = state == TOPIC_HELD && topic && topic->held.text;
        terminal_paragraph(screen->terminal, STYLE_PLAIN, "  ", "%s: %s", entry->name,
                           held ? topic->held.text : entry->message);
        AUTO_FREE char *hint =
            held ? view_hold_fix(screen->program, screen->policy, topic) : nullptr;
        if (hint)
            terminal_paragraph(screen->terminal, STYLE_GOOD, "    Fix: ", "%s", hint);
    }
    if (shown)
        print_rest(screen, screen->status->counts.by_state[state], shown);
}

void status_screen_print(const ReportRequest *request, const Call *call, const Terminal *terminal) {
    const StatusScreen screen = {terminal,         call->program,    request->policy,
                                 &request->status, &request->report, call_bool(call, "long")};
    report_request_print_header(request, terminal);
    print_conditions(&screen, request->answer);
    const Strings *warnings = &request->status.warnings;
    for (size_t i = 0; i < warnings->count && i < status_rows(&screen, PARAGRAPH_ROWS); i++)
        terminal_paragraph(terminal, STYLE_WARN, "Warning: ", "%s", warnings->items[i]);
    print_volumes(&screen);
    print_topics(&screen);
    print_lags(&screen);
    print_losses(&screen);
    print_stuck(&screen, TOPIC_FAILED, "FAILED");
    print_stuck(&screen, TOPIC_HELD, "HELD");
    status_next_print(&screen, request->answer);
}
