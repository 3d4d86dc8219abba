#include "controller/cli/screens/layout.h"

#include <locale.h>
#include <pthread.h>
#include <wchar.h>

/* Names are UTF-8 whatever the user's locale is, and the process's own must stay "C". */
static locale_t utf8;

static void open_locale(void) {
    utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
}

/* Steps over one character, and gives its width. */
static size_t step(const char **text) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const char *start = (*text)++;
    while ((**text & 0xc0) == 0x80)
        (*text)++;
    if (*text == start + 1)
        return 1;
    pthread_once(&once, open_locale);
    locale_t previous = uselocale(utf8);
    wchar_t character = L'?';
    (void)mbrtowc(&character, start, (size_t)(*text - start), &(mbstate_t){0});
    int width = wcwidth(character);
    uselocale(previous);
    return width < 0 ? 1 : (size_t)width;
}

size_t layout_width(const char *text) {
    size_t width = 0;
    while (*text)
        width += step(&text);
    return width;
}

static const char *line_end(const char *text, size_t width, bool split_words) {
    const char *space = nullptr;
    const char *at = text;
    for (size_t used = 0; *at;) {
        const char *character = at;
        if (*at == ' ' && at > text && at[-1] != ' ')
            space = at;
        used += step(&at);
        if (used > width && space)
            return space;
        if (used > width && split_words && character > text)
            return character;
    }
    return at;
}

Strings layout_wrap(const char *text, size_t width, bool split_words) {
    Strings lines = {0};
    do {
        const char *end = line_end(text, width, split_words);
        vec_push(&lines, text_copy_n(text, (size_t)(end - text)));
        text = end + strspn(end, " ");
    } while (*text);
    return lines;
}
