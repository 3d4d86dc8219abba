/* What the two halves of status's screen share: status.c shows what is, and status_next.c
 * what is to come. */
#pragma once

#include "controller/cli/commands/report_request.h"

constexpr int PARAGRAPH_ROWS = 3;

/* It borrows everything. */
typedef struct {
    const Terminal *terminal;
    const char *program;
    const json_t *policy;
    const Status *status;
    const Figures *report;
    bool all_rows; /* --long */
} StatusScreen;

static inline size_t status_rows(const StatusScreen *screen, size_t usual) {
    return screen->all_rows ? SIZE_MAX : usual;
}

void status_next_print(const StatusScreen *screen, Answer answer);
