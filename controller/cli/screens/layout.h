/* Measuring and wrapping text that has been through text_printable. */
#pragma once

#include "common/text.h"

/* The columns that it takes on a terminal. */
size_t layout_width(const char *text);
/* At least one line, broken at spaces. A word wider than `width` is split if `split_words` is set,
 * and otherwise overflows. The caller clears the list. */
Strings layout_wrap(const char *text, size_t width, bool split_words);
