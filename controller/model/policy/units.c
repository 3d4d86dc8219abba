#include "controller/model/policy/units.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "common/number.h"

static const struct {
    const char *name;
    int64_t ms;
} TIME_UNITS[] = {{"d", DAY_MS}, {"h", HOUR_MS}, {"m", MINUTE_MS}, {"s", SECOND_MS}, {"ms", 1}};

static const char DIGITS[] = "0123456789";

static bool refuse_duration(const char *text, Error *error) {
    return error_set(error, ERROR_INVALID,
                     "\"%s\" is not a duration: write whole numbers with units from the largest "
                     "down, such as 90m, 36h, 30d or 1d12h",
                     text);
}

bool duration_parse(const char *text, int64_t *duration_ms, Error *error) {
    double total_ms = 0;
    size_t unit = 0;
    const char *at = text;
    do {
        size_t digits = strspn(at, DIGITS);
        AUTO_FREE char *number = text_copy_n(at, digits);
        AUTO_FREE char *name = text_copy_n(at + digits, strcspn(at + digits, DIGITS));
        while (unit < COUNT_OF(TIME_UNITS) && !text_equal(name, TIME_UNITS[unit].name))
            unit++;
        if (!digits || unit == COUNT_OF(TIME_UNITS))
            return refuse_duration(text, error);
        total_ms += strtod(number, nullptr) * (double)TIME_UNITS[unit++].ms;
        at += digits + strlen(name);
    } while (*at);
    if (total_ms > (double)LONGEST_DURATION_MS)
        return error_set(error, ERROR_INVALID, "\"%s\" is too long: write 3650d at most", text);
    *duration_ms = (int64_t)total_ms;
    return true;
}

char *duration_format(int64_t duration_ms) {
    duration_ms = max64(duration_ms, 0);
    if (duration_ms > 0 && duration_ms < SECOND_MS)
        return text_format("%" PRId64 "ms", duration_ms);
    size_t unit = 0;
    while (TIME_UNITS[unit].ms > max64(duration_ms, SECOND_MS))
        unit++;
    int64_t major = duration_ms / TIME_UNITS[unit].ms;
    int64_t minor = duration_ms % TIME_UNITS[unit].ms / TIME_UNITS[unit + 1].ms;
    if (!minor || TIME_UNITS[unit].ms == SECOND_MS)
        return text_format("%" PRId64 "%s", major, TIME_UNITS[unit].name);
    return text_format("%" PRId64 "%s%" PRId64 "%s", major, TIME_UNITS[unit].name, minor,
                       TIME_UNITS[unit + 1].name);
}

/* A suffix as a power of two and a power of ten. */
static bool parse_suffix(const char *suffix, int *twos, int64_t *tens) {
    static const char decimal[] = "num kMGTPE";
    static const char binary[] = "KMGTPE";
    if (!*suffix)
        return true;
    if (!suffix[1] && *suffix != ' ' && strchr(decimal, *suffix)) {
        *tens = (strchr(decimal, *suffix) - decimal - 3) * 3;
        return true;
    }
    if (text_equal(suffix + 1, "i") && strchr(binary, *suffix)) {
        *twos = (int)(strchr(binary, *suffix) - binary + 1) * 10;
        return true;
    }
    return toupper((unsigned char)*suffix) == 'E' &&
           number_parse(suffix + 1 + (suffix[1] == '+'), tens) && *tens > -100 && *tens < 100;
}

bool quantity_parse(const char *text, int64_t *bytes, Error *error) {
    /* Few enough digits that the mantissa times 2^60 fits 128 bits. */
    enum { MOST_DIGITS = 20 };
    unsigned __int128 value = 0;
    int digits = 0;
    int decimals = -1;
    const char *at = text + (*text == '+');
    for (; isdigit((unsigned char)*at) || (*at == '.' && decimals < 0); at++) {
        decimals += *at == '.' || decimals >= 0;
        if (*at != '.' && digits++ < MOST_DIGITS)
            value = value * 10 + (unsigned)(*at - '0');
    }
    int twos = 0;
    int64_t tens = 0;
    if (!digits || !parse_suffix(at, &twos, &tens))
        return error_set(error, ERROR_INVALID,
                         "\"%s\" is not a size: write a Kubernetes quantity, such as 25Gi or 25G",
                         text);
    value <<= twos;
    for (tens -= max64(decimals, 0); tens < 0; tens++)
        value /= 10;
    for (; tens > 0 && value <= INT64_MAX; tens--)
        value *= 10;
    if (digits > MOST_DIGITS || value > INT64_MAX)
        return error_set(error, ERROR_INVALID, "\"%s\" is too large: write less than 8Ei", text);
    *bytes = (int64_t)value;
    return true;
}

char *quantity_format(int64_t bytes) {
    static const char *const units[] = {"Ki", "Mi", "Gi", "Ti", "Pi", "Ei"};
    if (bytes < KIB)
        return text_format("%" PRId64 "B", bytes);
    size_t unit = 0;
    double value = (double)bytes / KIB;
    for (; value >= KIB; unit++)
        value /= KIB;
    if (value == (double)(int64_t)value)
        return text_format("%.0f%s", value, units[unit]);
    return text_format("%.*f%s", (value < 10) + (value < 100), value, units[unit]);
}

const char *units_keep(char storage[static 32], char *owned) {
    (void)snprintf(storage, 32, "%s", owned);
    free(owned);
    return storage;
}

bool glob_matches(const char *glob, const char *name) {
    /* Only the last star is ever retried, so no glob takes exponential time. */
    const char *after_star = nullptr;
    const char *retry = nullptr;
    while (*name) {
        if (*glob == '*') {
            after_star = ++glob;
            retry = name;
        } else if (*glob == '?' || *glob == *name) {
            glob++;
            name++;
        } else if (after_star) {
            glob = after_star;
            name = ++retry;
        } else {
            return false;
        }
    }
    return !glob[strspn(glob, "*")];
}

bool globs_match(const Strings *globs, const char *name) {
    vec_foreach (glob, globs)
        if (glob_matches(*glob, name))
            return true;
    return false;
}
