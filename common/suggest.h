/* What to say about a word that is not one of the known ones. */
#pragma once

#include "common/text.h"

/* The known word that was most likely meant, borrowed, or null if none is near. */
const char *suggest_nearest(const char *word, const Strings *known);
/* "did you mean X?", or else "use A, B or C". The caller frees it. */
char *suggest_fix(const char *word, const Strings *known);
/* "A, B or C". The caller frees it. */
char *suggest_list(const Strings *known);
