#include "controller/cli/screens/terminal.h"

#include <math.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/number.h"
#include "controller/cli/screens/layout.h"

enum { DEFAULT_COLUMNS = 80, FEWEST_COLUMNS = 20, MOST_COLUMNS = 10000 };

#define ERASE_LINE "\r\x1b[K"

static bool is_set(const char *variable) {
    const char *value = getenv(variable);
    return value && *value;
}

Terminal terminal_open(FILE *stream) {
    int fd = fileno(stream);
    bool is_terminal = isatty(fd);
    int64_t columns = DEFAULT_COLUMNS;
    struct winsize size = {0};
    if (is_terminal && ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col)
        columns = size.ws_col;
    bool chosen = number_parse(getenv("COLUMNS"), &columns);
    bool interactive = is_terminal && !text_equal(getenv("TERM"), "dumb");
    return (Terminal){.stream = stream,
                      .columns = (size_t)min64(max64(columns, FEWEST_COLUMNS), MOST_COLUMNS),
                      .rows = size.ws_row,
                      .fit_tables = is_terminal || chosen,
                      .interactive = interactive,
                      .colour = interactive && !is_set("NO_COLOR")};
}

char *terminal_vformat(const char *format, va_list arguments) {
    AUTO_FREE char *text = text_vformat(format, arguments);
    return text_printable(text);
}

/* A failed write stays in the stream's error flag, which the frame reads at the end. */
static void put(const Terminal *terminal, const char *text) {
    (void)fputs(text, terminal->stream);
}

void terminal_print(const Terminal *terminal, Style style, const char *format, ...) {
    static const char *const escapes[] = {[STYLE_BOLD] = "\x1b[1m",
                                          [STYLE_DIM] = "\x1b[2m",
                                          [STYLE_GOOD] = "\x1b[32m",
                                          [STYLE_WARN] = "\x1b[33m",
                                          [STYLE_BAD] = "\x1b[1;31m"};
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = terminal_vformat(format, arguments);
    va_end(arguments);
    bool styled = terminal->colour && style != STYLE_PLAIN && *text;
    put(terminal, styled ? escapes[style] : "");
    put(terminal, text);
    put(terminal, styled ? "\x1b[0m" : "");
}

void terminal_end_line(const Terminal *terminal) {
    put(terminal, "\n");
}

void terminal_paragraph(const Terminal *terminal, Style style, const char *lead, const char *format,
                        ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = terminal_vformat(format, arguments);
    va_end(arguments);
    AUTO_FREE char *shown_lead = text_printable(lead);
    size_t indent = layout_width(shown_lead);
    size_t room = (size_t)max64((int64_t)terminal->columns - (int64_t)indent, FEWEST_COLUMNS / 2);
    SCOPED(strings_clear) Strings lines = layout_wrap(text, room, false);
    terminal_print(terminal, style, "%s", shown_lead);
    for (size_t i = 0; i < lines.count; i++)
        terminal_line(terminal, STYLE_PLAIN, "%*s%s", i ? (int)indent : 0, "", lines.items[i]);
}

void terminal_clear_screen(const Terminal *terminal) {
    put(terminal, terminal->interactive ? "\x1b[H\x1b[J" : "\n");
}

/* NaN counts as 0. */
static size_t cells_up_to(double fraction, size_t cells) {
    return (size_t)lround(fmin(fmax(fraction, 0), 1) * (double)cells);
}

void terminal_bar(const Terminal *terminal, Style style, size_t width, double filled,
                  const BarMark *marks) {
    size_t count = width > 2 ? width - 2 : 1;
    size_t full = cells_up_to(filled, count);
    AUTO_FREE char *cells = NEW_ARRAY(char, count + 1);
    memset(cells, '.', count);
    memset(cells, '#', full);
    for (; marks && marks->symbol; marks++) {
        size_t end = cells_up_to(marks->at, count);
        cells[end ? end - 1 : 0] = marks->symbol;
    }
    put(terminal, "[");
    terminal_print(terminal, style, "%.*s", (int)full, cells);
    terminal_print(terminal, STYLE_DIM, "%s", cells + full);
    put(terminal, "]");
}

static bool progress_is_shown;

void progress_show(const char *format, ...) {
    Terminal terminal = terminal_open(stderr);
    if (!terminal.interactive)
        return;
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = terminal_vformat(format, arguments);
    va_end(arguments);
    /* A line that wrapped could not be erased. */
    SCOPED(strings_clear) Strings lines = layout_wrap(text, terminal.columns - 1, true);
    put(&terminal, ERASE_LINE);
    terminal_print(&terminal, STYLE_DIM, "%s", lines.items[0]);
    progress_is_shown = true;
}

void progress_clear(void) {
    if (progress_is_shown)
        (void)fputs(ERASE_LINE, stderr);
    progress_is_shown = false;
}

void print_warning(const char *format, ...) {
    progress_clear();
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = text_vformat(format, arguments);
    va_end(arguments);
    Terminal terminal = terminal_open(stderr);
    terminal_print(&terminal, STYLE_WARN, "warning: ");
    terminal_line(&terminal, STYLE_PLAIN, "%s", text);
}
