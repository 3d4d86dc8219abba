#include "common/number.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>

int64_t number_from_double(double value) {
    if (isnan(value))
        return 0;
    if (value >= 0x1p63)
        return INT64_MAX;
    return value <= -0x1p63 ? INT64_MIN : (int64_t)value;
}

bool number_parse(const char *text, int64_t *number) {
    if (!text || !isdigit((unsigned char)text[text[0] == '-']))
        return false;
    char *end = nullptr;
    errno = 0;
    long long parsed = strtoll(text, &end, 10);
    if (errno || *end)
        return false;
    *number = parsed;
    return true;
}
