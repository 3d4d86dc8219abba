/* Output for people. All text passes through text_printable, so names from a cluster are safe to
 * hand in as they are; a line break in it is shown as "\n". */
#pragma once

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>

#include "common/memory.h"

typedef enum : uint8_t {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_DIM,
    STYLE_GOOD,
    STYLE_WARN,
    STYLE_BAD
} Style;

typedef struct {
    FILE *stream;
    size_t columns;   /* COLUMNS, or else the terminal's width, or else 80 */
    size_t rows;      /* the terminal's height, or 0 */
    bool fit_tables;  /* false in a pipe without COLUMNS, so that grep finds each row on one line */
    bool interactive; /* a terminal that can move its cursor */
    bool colour;      /* interactive, and NO_COLOR is not set */
} Terminal;

Terminal terminal_open(FILE *stream);

/* Formatted, and safe to show. The caller frees it. */
char *terminal_vformat(const char *format, va_list arguments) PRINTF_LIKE(1, 0);

/* Part of a line. */
void terminal_print(const Terminal *terminal, Style style, const char *format, ...)
    PRINTF_LIKE(3, 4);
/* Ends the line, or leaves a blank one. */
void terminal_end_line(const Terminal *terminal);
/* A whole line, never wrapped: for headings, and commands to copy. */
#define terminal_line(terminal, ...) \
    (terminal_print((terminal), __VA_ARGS__), terminal_end_line(terminal))
/* `lead` in `style`, then plain text that wraps at spaces and hangs under its own first word. */
void terminal_paragraph(const Terminal *terminal, Style style, const char *lead, const char *format,
                        ...) PRINTF_LIKE(4, 5);
/* Before each frame of a live view. In a pipe it leaves a blank line. SIGPIPE is ignored, so
 * the view must end once ferror says that nobody reads it. */
void terminal_clear_screen(const Terminal *terminal);

typedef struct {
    char symbol;
    double at; /* from 0 to 1 */
} BarMark;

/* Part of a line, `width` columns wide: "[######....|..!.]". `marks` is null, or ends with a zeroed
 * one. */
void terminal_bar(const Terminal *terminal, Style style, size_t width, double filled,
                  const BarMark *marks);

/* One line on standard error that replaces the last, and only on a terminal. Clear it before other
 * output; the frame does so before an error, and at the end. */
void progress_show(const char *format, ...) PRINTF_LIKE(1, 2);
void progress_clear(void);

/* A line on standard error, about something that does not stop the command. */
void print_warning(const char *format, ...) PRINTF_LIKE(1, 2);
