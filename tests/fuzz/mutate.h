/* Edits JSON value by value. Edits to its bytes seldom get past Jansson, which is not ours. */
#pragma once

#include <stddef.h>

#include "tests/support/random.h"

/* Edits bytes in place, and returns their new length. */
typedef size_t ByteMutator(uint8_t *data, size_t size, size_t capacity);

/* The edited document and a line break, which the caller frees; null if the text is not JSON. */
char *mutate_json(const char *text, size_t length, Random *random, ByteMutator *mutate_bytes);
