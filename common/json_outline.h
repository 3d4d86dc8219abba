/* A JSON object with one very long list in it, parsed an item at a time. A tree takes ten times
 * the memory of its text, so this way only one item's is there at once. */
#pragma once

#include "common/json.h"
#include "common/vec.h"

typedef struct {
    const char *text;
    size_t length;
    json_t *rest;       /* the document, less the items that are left in the text */
    VEC(size_t) bounds; /* where the brackets and the commas around those items are */
} JsonOutline;

/* Leaves out the items of the top-level member `key`, if that is a list and is spelled plainly. The
 * text is borrowed. Here and below, errors are those that json_parse gives for the whole text. */
[[nodiscard]] bool json_outline_parse(const char *text, size_t length, const char *key,
                                      JsonOutline *outline, Error *error);
void json_outline_clear(JsonOutline *outline);

size_t json_outline_count(const JsonOutline *outline);
/* The caller owns it. */
[[nodiscard]] json_t *json_outline_item(const JsonOutline *outline, size_t index, Error *error);
