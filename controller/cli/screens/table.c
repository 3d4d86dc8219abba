#include "controller/cli/screens/table.h"

#include "controller/cli/screens/layout.h"

/* NARROWEST keeps sizes and durations in one piece. */
enum { GAP = 2, NARROWEST = 8 };

typedef struct {
    char *text;
    Style style;
} Cell;

typedef struct {
    size_t width;
    bool to_the_right;
} Column;

struct Table {
    VEC(Column) columns;
    VEC(Cell) cells; /* row after row, from the headings on */
};

static void add_cell(Table *table, Style style, char *text, Column *column) {
    size_t width = layout_width(text);
    if (width > column->width)
        column->width = width;
    vec_push(&table->cells, {text, style});
}

Table *table_new(const char *const *headings) {
    Table *table = NEW(Table);
    for (; *headings; headings++) {
        Column *column = vec_push(&table->columns, {.to_the_right = **headings == '>'});
        add_cell(table, STYLE_BOLD, text_printable(*headings + column->to_the_right), column);
    }
    return table;
}

void table_free(Table *table) {
    if (!table)
        return;
    vec_foreach (cell, &table->cells)
        free(cell->text);
    vec_clear(&table->cells);
    vec_clear(&table->columns);
    free(table);
}

void table_cell(Table *table, Style style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_cell(table, style, terminal_vformat(format, arguments),
             &table->columns.items[table->cells.count % table->columns.count]);
    va_end(arguments);
}

static void narrow_to_fit(Column *columns, size_t count, size_t taken, size_t room) {
    for (size_t i = 0; i < count; i++)
        taken += columns[i].width + (i ? GAP : 0);
    for (; taken > room; taken--) {
        Column *widest = columns;
        for (size_t i = 1; i < count; i++)
            if (columns[i].width >= widest->width)
                widest = &columns[i];
        if (widest->width <= NARROWEST)
            return;
        widest->width--;
    }
}

static void print_row(const Terminal *terminal, const Column *columns, const Cell *cells,
                      size_t count, size_t indent) {
    AUTO_FREE Strings *wrapped = NEW_ARRAY(Strings, count);
    size_t height = 0;
    for (size_t i = 0; i < count; i++) {
        wrapped[i] = layout_wrap(cells[i].text, columns[i].width, true);
        if (*cells[i].text && wrapped[i].count > height)
            height = wrapped[i].count;
    }
    for (size_t line = 0; line < height; line++) {
        /* Spaces are written only before text, so that no line ends in them. */
        size_t spaces = indent;
        for (size_t i = 0; i < count; i++) {
            const char *text = line < wrapped[i].count ? wrapped[i].items[line] : "";
            size_t padding = columns[i].width - layout_width(text);
            spaces += columns[i].to_the_right ? padding : 0;
            if (*text) {
                terminal_print(terminal, STYLE_PLAIN, "%*s", (int)spaces, "");
                terminal_print(terminal, cells[i].style, "%s", text);
                spaces = 0;
            }
            spaces += GAP + (columns[i].to_the_right ? 0 : padding);
        }
        terminal_end_line(terminal);
    }
    for (size_t i = 0; i < count; i++)
        strings_clear(&wrapped[i]);
}

void table_print(const Table *table, const Terminal *terminal, size_t indent) {
    size_t count = table->columns.count;
    AUTO_FREE Column *columns = NEW_ARRAY(Column, count);
    memcpy(columns, table->columns.items, count * sizeof(Column));
    if (terminal->fit_tables)
        narrow_to_fit(columns, count, indent, terminal->columns);
    for (size_t first = 0; first < table->cells.count; first += count) {
        size_t left = table->cells.count - first;
        print_row(terminal, columns, &table->cells.items[first], left < count ? left : count,
                  indent);
    }
}
