/* Aligned tables. Where one is too wide, its widest columns wrap: no text is dropped.
 *
 *     AUTO(Table) *table = TABLE("TOPIC", ">SIZE");
 *     table_cell(table, STYLE_PLAIN, "%s", name);
 *     table_cell(table, STYLE_WARN, "%s", QUANTITY_TEXT(bytes));
 *     table_print(table, &terminal, 0);
 */
#pragma once

#include "controller/cli/screens/terminal.h"

typedef struct Table Table;

/* A heading that starts with ">" aligns its column to the right. If all are empty, none is shown.
 */
#define TABLE(...) table_new((const char *const[]){__VA_ARGS__, nullptr})
Table *table_new(const char *const *headings);
void table_free(Table *table);
DEFINE_AUTO(Table, table_free)

/* Cells fill each row from the left. */
void table_cell(Table *table, Style style, const char *format, ...) PRINTF_LIKE(3, 4);
void table_print(const Table *table, const Terminal *terminal, size_t indent);
