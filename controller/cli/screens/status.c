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
    static const char *const types[] = {"Ready", "DiskSafe", "RecordsSafe", "OffsetsSafe"};
    const json_t *conditions = json_at(screen->status, "conditions");
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        const json_t *condition = view_find(conditions, "type", types[i]);
        /* The status is not written for figures alone, so a fresh report has later ones. */
        const json_t *later = view_find(json_at(screen->report, "conditions"), "type", types[i]);
        if (answer == ANSWER_FRESH &&
            json_equal(json_at(later, "status"), json_at(condition, "status")))
            condition = later;
        if (condition)
            view_condition(screen->terminal, condition);
    }
}

static void print_volume(const StatusScreen *screen, const json_t *volume, int name_width,
                         size_t bar) {
    const Terminal *terminal = screen->terminal;
    AUTO_FREE char *name = text_printable(WORDS(volume, "id"));
    int padding = name_width - (int)layout_width(name);
    terminal_print(terminal, STYLE_PLAIN, "%s", WORDS(volume, "id"));
    if (padding < 0)
        terminal_end_line(terminal);
    terminal_print(terminal, STYLE_PLAIN, "%*s", 2 + (padding < 0 ? name_width : padding), "");
    int64_t used = AMOUNT(volume, "usedBytes");
    double capacity = (double)AMOUNT(volume, "capacityBytes");
    if (!json_at(volume, "usedBytes")) {
        terminal_line(terminal, STYLE_WARN, "its use is unknown");
        return;
    }
    if (capacity <= 0) {
        terminal_line(terminal, STYLE_WARN, "%s used of an unknown size", QUANTITY_TEXT(used));
        return;
    }
    Style style = used > AMOUNT(volume, "thresholdBytes") ? STYLE_WARN : STYLE_GOOD;
    if (used > AMOUNT(volume, "ceilingBytes"))
        style = STYLE_BAD;
    terminal_bar(terminal, style, bar, (double)used / capacity,
                 (const BarMark[]){{'|', (double)AMOUNT(volume, "thresholdBytes") / capacity},
                                   {'!', (double)AMOUNT(volume, "ceilingBytes") / capacity},
                                   {0}});
    int64_t full_ms = FIGURE(volume, "timeToFullMs");
    terminal_print(terminal, style, " %3.0f%%", 100 * (double)used / capacity);
    terminal_print(terminal, STYLE_PLAIN, "  %6s", QUANTITY_TEXT(AMOUNT(volume, "capacityBytes")));
    if (IS_SET(volume, "offline"))
        terminal_line(terminal, STYLE_BAD, "  %10s", "offline");
    else if (used > AMOUNT(volume, "ceilingBytes"))
        terminal_line(terminal, STYLE_BAD, "  %10s", "over");
    else
        terminal_line(terminal, full_ms >= 0 && full_ms < DAY_MS ? STYLE_BAD : STYLE_PLAIN,
                      "  %10s", TIME_OR(full_ms, "-"));
}

static void print_volumes(const StatusScreen *screen) {
    const json_t *volumes = json_at(screen->report, "volumes");
    size_t shown = json_array_size(volumes);
    shown = shown < status_rows(screen, VOLUME_ROWS) ? shown : status_rows(screen, VOLUME_ROWS);
    if (!shown)
        return;
    int64_t name_width = (int64_t)strlen("VOLUME");
    for (size_t i = 0; i < shown; i++)
        name_width = max64(name_width, (int64_t)strlen(WORDS(json_array_get(volumes, i), "id")));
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
        print_volume(screen, json_array_get(volumes, i), (int)name_width, (size_t)bar);
    print_rest(screen, AMOUNT(screen->report, "counts", "volumes"), shown);

    const json_t *fullest = json_array_get(volumes, 0);
    SCOPED(buffer_clear) Buffer parts = {0};
    if (json_at(fullest, "largestTopic"))
        buffer_printf(&parts, ", %s of %s", QUANTITY_TEXT(AMOUNT(fullest, "largestTopicBytes")),
                      WORDS(fullest, "largestTopic"));
    if (AMOUNT(fullest, "unsizedBytes"))
        buffer_printf(&parts, ", %s not sized", QUANTITY_TEXT(AMOUNT(fullest, "unsizedBytes")));
    if (AMOUNT(fullest, "otherBytes"))
        buffer_printf(&parts, ", %s of other files", QUANTITY_TEXT(AMOUNT(fullest, "otherBytes")));
    AUTO_FREE char *name = view_volume_name(fullest);
    if (parts.length)
        terminal_paragraph(screen->terminal, STYLE_PLAIN, "", "%s holds%s.", name, parts.data + 1);
}

static const char *topic_note(const json_t *topic) {
    if (IS_SET(topic, "share", "dropping"))
        return "drops unread";
    if (json_at(topic, "held"))
        return "held";
    if (json_at(topic, "leftAlone"))
        return "left alone";
    return IS_SET(topic, "share", "keepsUnread") ? "keeps unread" : "";
}

static void print_topics(const StatusScreen *screen) {
    AUTO_JSON *topics = view_largest_first(json_at(screen->report, "topics"), "bytes");
    AUTO(Table) *table =
        TABLE("TOPIC", ">ON DISK", ">WRITES", ">HISTORY", ">MAX AGE", ">MAX SIZE", "");
    size_t shown = 0;
    json_foreach (topic, topics) {
        if (shown == status_rows(screen, TABLE_ROWS))
            break;
        shown++;
        const char *no_limit = json_at(topic, "error") ? "?" : "none";
        table_cell(table, STYLE_PLAIN, "%s", WORDS(topic, "name"));
        table_cell(table, STYLE_PLAIN, "%s", BYTES_OR(FIGURE(topic, "bytes"), "?"));
        int64_t rate = AMOUNT(topic, "bytesPerSecond");
        table_cell(table, STYLE_PLAIN, "%s%s", rate ? QUANTITY_TEXT(rate) : "-", rate ? "/s" : "");
        table_cell(table, STYLE_PLAIN, "%s", TIME_OR(FIGURE(topic, "historyMs"), "-"));
        table_cell(table, STYLE_PLAIN, "%s", TIME_OR(FIGURE(topic, "timeLimitMs"), no_limit));
        table_cell(table, STYLE_PLAIN, "%s", BYTES_OR(FIGURE(topic, "sizeLimitBytes"), no_limit));
        table_cell(table, IS_SET(topic, "share", "dropping") ? STYLE_BAD : STYLE_DIM, "%s",
                   topic_note(topic));
    }
    if (!shown)
        return;
    terminal_end_line(screen->terminal);
    table_print(table, screen->terminal, 0);
    print_rest(screen, AMOUNT(screen->report, "counts", "topics"), shown);
}

static void print_lags(const StatusScreen *screen) {
    AUTO(Table) *table = TABLE("GROUP", "TOPIC", ">UNREAD", ">BEHIND", ">LOSS IN", "");
    size_t shown = 0;
    json_foreach (lag, json_at(screen->report, "lags")) {
        if (shown == status_rows(screen, TABLE_ROWS))
            break;
        shown++;
        int64_t left_ms = FIGURE(lag, "timeToLossMs");
        table_cell(table, STYLE_PLAIN, "%s", WORDS(lag, "group"));
        table_cell(table, STYLE_PLAIN, "%s", WORDS(lag, "topic"));
        table_cell(table, STYLE_PLAIN, "%" PRId64, AMOUNT(lag, "records"));
        table_cell(table, STYLE_PLAIN, "%s", TIME_OR(FIGURE(lag, "ageMs"), "?"));
        table_cell(table, left_ms >= 0 && left_ms < DAY_MS ? STYLE_BAD : STYLE_PLAIN, "%s",
                   left_ms ? TIME_OR(left_ms, "-") : "now");
        table_cell(table, STYLE_WARN, "%s", FIGURE(lag, "members") ? "" : "no members");
    }
    if (!shown)
        return;
    terminal_end_line(screen->terminal);
    table_print(table, screen->terminal, 0);
    print_rest(screen, AMOUNT(screen->report, "counts", "lags"), shown);
}

static void print_losses(const StatusScreen *screen) {
    const json_t *losses = json_at(screen->status, "losses");
    size_t shown = 0;
    json_foreach (loss, losses) {
        if (shown == status_rows(screen, PARAGRAPH_ROWS))
            break;
        if (!shown++)
            view_heading(screen->terminal, "LOST");
        terminal_paragraph(screen->terminal, STYLE_PLAIN, "  ",
                           "\"%s\" %s offsets %s to %s of %s, partition %" PRId64 " (%s)",
                           WORDS(loss, "group"),
                           IS_SET(loss, "possible") ? "may have lost" : "never read",
                           WORDS(loss, "firstOffset"), WORDS(loss, "lastOffset"),
                           WORDS(loss, "topic"), AMOUNT(loss, "partition"), WORDS(loss, "time"));
    }
    print_rest(screen, (int64_t)json_array_size(losses), shown);
}

/* From the status, which a user with no right to the report can read too. */
static void print_stuck(const StatusScreen *screen, const char *state, const char *heading,
                        int64_t total) {
    size_t shown = 0;
    json_foreach (entry, json_at(screen->status, "topics")) {
        if (!text_equal(WORDS(entry, "state"), state) ||
            shown == status_rows(screen, PARAGRAPH_ROWS))
            continue;
        if (!shown++)
            view_heading(screen->terminal, heading);
        const char *name = WORDS(entry, "name");
        const json_t *topic = view_find(json_at(screen->report, "topics"), "name", name);
        terminal_paragraph(screen->terminal, STYLE_PLAIN, "  ", "%s: %s", name,
                           json_text_at(topic, "heldBecause") && text_equal(state, "Held")
                               ? WORDS(topic, "heldBecause")
                               : WORDS(entry, "message"));
        AUTO_FREE char *hint = json_at(topic, "held") && text_equal(state, "Held")
                                   ? view_hold_fix(screen->program, screen->policy, topic)
                                   : nullptr;
        if (hint)
            terminal_paragraph(screen->terminal, STYLE_GOOD, "    Fix: ", "%s", hint);
    }
    if (shown)
        print_rest(screen, total, shown);
}

void status_screen_print(const ReportRequest *request, const Call *call, const Terminal *terminal) {
    const StatusScreen screen = {terminal,        call->program,
                                 request->policy, json_at(request->policy, "status"),
                                 request->report, call_bool(call, "long")};
    report_request_print_header(request, terminal);
    print_conditions(&screen, request->answer);
    json_foreach (warning, json_at(screen.status, "warnings"))
        if (warning_index < status_rows(&screen, PARAGRAPH_ROWS))
            terminal_paragraph(terminal, STYLE_WARN, "Warning: ", "%s",
                               json_string_value(warning) ?: "");
    print_volumes(&screen);
    print_topics(&screen);
    print_lags(&screen);
    print_losses(&screen);
    print_stuck(&screen, "Failed", "FAILED", AMOUNT(screen.status, "counts", "failed"));
    print_stuck(&screen, "Held", "HELD", AMOUNT(screen.status, "counts", "held"));
    status_next_print(&screen, request->answer);
}
