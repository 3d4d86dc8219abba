#include "common/suggest.h"

#include <ctype.h>
#include <strings.h>

#include "common/number.h"

enum { LONGEST_WORD = 63, SHORTEST_PREFIX = 3 };

static bool same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Letters added, dropped, changed or swapped, whatever their case. */
static int64_t count_edits(const char *a, size_t a_length, const char *b, size_t b_length) {
    int64_t edits[LONGEST_WORD + 1][LONGEST_WORD + 1] = {0};
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            if (!i || !j) {
                edits[i][j] = (int64_t)(i + j);
                continue;
            }
            edits[i][j] = min64(min64(edits[i - 1][j], edits[i][j - 1]) + 1,
                                edits[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                edits[i][j] = min64(edits[i][j], edits[i - 2][j - 2] + 1);
        }
    }
    return edits[a_length][b_length];
}

const char *suggest_nearest(const char *word, const Strings *known) {
    const char *nearest = nullptr;
    int64_t fewest = INT64_MAX;
    size_t length = strlen(word);
    vec_foreach (other, known) {
        size_t other_length = strlen(*other);
        if (length > LONGEST_WORD || other_length > LONGEST_WORD)
            continue;
        size_t shorter = length < other_length ? length : other_length;
        int64_t edits = count_edits(word, length, *other, other_length);
        bool near = edits <= (int64_t)(shorter + 2) / 4 ||
                    (shorter >= SHORTEST_PREFIX && strncasecmp(word, *other, shorter) == 0);
        if (near && edits < fewest) {
            nearest = *other;
            fewest = edits;
        }
    }
    return nearest;
}

char *suggest_list(const Strings *known) {
    Buffer list = {0};
    for (size_t i = 0; i < known->count; i++) {
        const char *separator = i + 1 == known->count ? " or " : ", ";
        buffer_printf(&list, "%s%s", i ? separator : "", known->items[i]);
    }
    return buffer_take(&list);
}

char *suggest_fix(const char *word, const Strings *known) {
    const char *nearest = suggest_nearest(word, known);
    if (nearest)
        return text_format("did you mean %s?", nearest);
    AUTO_FREE char *list = suggest_list(known);
    return text_format("use %s", list);
}
