#include "common/clock.h"

#include <ctype.h>
#include <time.h>

#include "common/number.h"
#include "common/text.h"

/* The end of the year 9999, the last that RFC 3339 can spell. */
constexpr int64_t LAST_WALL_MS = 253402300799999;

static int64_t read_clock_ms(clockid_t id) {
    struct timespec now = {0};
    clock_gettime(id, &now);
    return now.tv_sec * SECOND_MS + now.tv_nsec / 1000000;
}

int64_t clock_steady_ms(void) {
    return read_clock_ms(CLOCK_BOOTTIME);
}

int64_t clock_wall_ms(void) {
    return read_clock_ms(CLOCK_REALTIME);
}

char *clock_format(int64_t wall_ms, int decimals) {
    wall_ms = min64(max64(wall_ms, 0), LAST_WALL_MS);
    time_t seconds = wall_ms / SECOND_MS;
    struct tm utc;
    char whole[sizeof("2000-01-01T00:00:00")];
    (void)strftime(whole, sizeof(whole), "%Y-%m-%dT%H:%M:%S", gmtime_r(&seconds, &utc));
    if (!decimals)
        return text_format("%sZ", whole);
    return text_format("%s.%03d%sZ", whole, (int)(wall_ms % SECOND_MS), decimals > 3 ? "000" : "");
}

bool clock_parse(const char *text, int64_t *wall_ms) {
    struct tm fields = {0};
    const char *rest = text ? strptime(text, "%Y-%m-%dT%H:%M:%S", &fields) : nullptr;
    if (!rest)
        return false;
    int64_t fraction_ms = 0;
    if (*rest == '.')
        for (int64_t unit_ms = 100; isdigit((unsigned char)*++rest); unit_ms /= 10)
            fraction_ms += (*rest - '0') * unit_ms;
    struct tm zone = {0};
    rest = strptime(rest, "%z", &zone);
    if (!rest || *rest)
        return false;
    *wall_ms = (timegm(&fields) - zone.tm_gmtoff) * SECOND_MS + fraction_ms;
    return true;
}
