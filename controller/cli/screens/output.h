/* What -o json and -o yaml print. */
#pragma once

#include "common/json.h"
#include "controller/cli/options/command.h"

/* Whether -o asks for JSON or YAML, and not for text. */
bool output_is_structured(const Call *call);
/* Writes to standard output: YAML if -o asks for it, and otherwise JSON. */
void output_print(const Call *call, const json_t *value);

/* A list that is too long to hold as a tree. */
typedef struct {
    const char *key;
    size_t count;
    /* A new reference, or null to leave the item out. */
    json_t *(*item)(const void *context, size_t index);
} LongList;

/* Prints `outline`, an object, with each list in place of the member of its name. `lists` ends with
 * a zeroed one. */
void output_print_long(const Call *call, const json_t *outline, const LongList *lists,
                       const void *context);
