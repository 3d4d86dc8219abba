/* The rules are those of go-yaml v2, which kubectl reads with. */
#include "common/yaml_scalar.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>

#include "common/text.h"

/* `words` has a space on both sides of each word. */
static bool is_one_of(const char *text, const char *words) {
    size_t length = strlen(text);
    if (!length || strchr(text, ' '))
        return false;
    for (const char *at = strstr(words, text); at; at = strstr(at + 1, text))
        if (at[-1] == ' ' && at[length] == ' ')
            return true;
    return false;
}

static char *without_underscores(const char *text) {
    char *copy = text_copy(text);
    char *end = copy;
    for (; *text; text++)
        if (*text != '_')
            *end++ = *text;
    *end = '\0';
    return copy;
}

static json_t *resolve_integer(const char *text) {
    bool negative = *text == '-';
    const char *digits = text + (negative || *text == '+');
    int base = digits[0] == '0' ? 8 : 10;
    if (digits[0] == '0' && digits[1] && strchr("xXoObB", digits[1])) {
        int letter = tolower((unsigned char)digits[1]);
        base = letter == 'x' ? 16 : letter == 'o' ? 8 : 2;
        digits += 2;
    }
    const char *allowed = base == 16 ? "0123456789abcdefABCDEF" : "0123456789";
    if (!*digits || digits[strspn(digits, allowed)])
        return nullptr;
    char *end = nullptr;
    errno = 0;
    unsigned long long size = strtoull(digits, &end, base);
    if (*end || errno || size > (unsigned long long)INT64_MAX + negative)
        return nullptr;
    return json_integer((json_int_t)(negative ? 0 - size : size));
}

static json_t *resolve_real(const char *text) {
    if (text[strspn(text, "0123456789+-.eE")])
        return nullptr;
    char *end = nullptr;
    double value = strtod(text, &end);
    if (*end || end == text || isinf(value))
        return nullptr;
    /* On its way to the API server as JSON, a whole number loses its point. */
    if (value == trunc(value) && fabs(value) < 0x1p63)
        return json_integer((json_int_t)value);
    return json_real(value);
}

json_t *yaml_scalar_resolve(const char *text) {
    if (!*text || is_one_of(text, " ~ null Null NULL "))
        return json_null();
    if (is_one_of(text, " y Y yes Yes YES true True TRUE on On ON "))
        return json_true();
    if (is_one_of(text, " n N no No NO false False FALSE off Off OFF "))
        return json_false();
    if (is_one_of(text, " .nan .NaN .NAN .inf .Inf .INF +.inf +.Inf +.INF -.inf -.Inf -.INF "))
        return nullptr;
    if (!strchr("0123456789+-.", *text) || text_starts_with(text, "._"))
        return json_string(text);
    AUTO_FREE char *digits = without_underscores(text);
    json_t *number = resolve_integer(digits);
    if (!number)
        number = resolve_real(digits);
    return number ? number : json_string(text);
}
