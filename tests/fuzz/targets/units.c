/* A quantity, a duration, a time, and a glob with a name on the next line. Every input is given to
 * each, and to the functions that make text safe to show. */
#include <fnmatch.h>
#include <math.h>

#include "tests/fuzz/fuzz.h"

static bool fuzz_quantity(const char *text) {
    AUTO_ERROR(error);
    int64_t bytes = 0, again = 0;
    if (!quantity_parse(text, &bytes, &error))
        return fuzz_refused(&error);
    require(bytes >= 0);
    if (quantity_parse(QUANTITY_TEXT(bytes), &again, nullptr))
        require(fabs((double)again - (double)bytes) <= (double)bytes / 100);
    return true;
}

static bool fuzz_duration(const char *text) {
    AUTO_ERROR(error);
    int64_t duration_ms = 0, again_ms = 0;
    if (!duration_parse(text, &duration_ms, &error))
        return fuzz_refused(&error);
    require(duration_ms >= 0 && duration_ms <= LONGEST_DURATION_MS);
    require(duration_parse(DURATION_TEXT(duration_ms), &again_ms, nullptr));
    require(again_ms <= duration_ms && again_ms >= duration_ms / 2);
    return true;
}

static bool fuzz_time(const char *text) {
    int64_t time_ms = 0, again_ms = 0;
    if (!clock_parse(text, &time_ms))
        return false;
    AUTO_FREE char *printed = clock_format(time_ms, 3);
    require(clock_parse(printed, &again_ms));
    require(again_ms == time_ms || !again_ms || text_starts_with(printed, "9999"));
    return true;
}

static bool fuzz_glob(const char *text) {
    const char *name = strchr(text, '\n');
    if (!name)
        return false;
    AUTO_FREE char *glob = text_copy_n(text, (size_t)(name++ - text));
    bool matches = glob_matches(glob, name);
    /* libc is a second opinion, except on brackets, which are not special to us. */
    if (!strchr(glob, '['))
        require(matches == (fnmatch(glob, name, FNM_NOESCAPE) == 0));
    return matches;
}

static void fuzz_text(const char *text, size_t limit_bytes) {
    AUTO_FREE char *valid = text_valid_utf8(text, limit_bytes);
    AUTO_FREE char *printable = text_printable(text);
    AUTO_JSON *both = json_pack("[s,s]", valid, printable); /* Jansson checks the UTF-8 */
    require(both && strlen(valid) <= limit_bytes && !strpbrk(printable, "\x1b\r\n\a\b\x7f"));
}

bool fuzz_one(const char *input, size_t length) {
    fuzz_text(input, length / 2 + 4);
    return fuzz_quantity(input) + fuzz_duration(input) + fuzz_time(input) + fuzz_glob(input) > 0;
}
