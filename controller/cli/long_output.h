/* JSON or YAML with lists that are too long to hold as a tree. The text is that of output_print. */
#pragma once

#include "common/json.h"
#include "controller/cli/command.h"

typedef struct {
    const char *key;
    size_t count;
    /* A new reference, or NULL to leave the item out. */
    json_t *(*item)(const void *context, size_t index);
} LongList;

/* Prints `outline`, an object, with each list in place of the member of its name. `lists` ends with
 * a zeroed one. */
void long_output_print(const Call *call, const json_t *outline, const LongList *lists,
                       const void *context);
