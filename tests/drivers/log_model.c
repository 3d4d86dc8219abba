/* Runs the simulator's model of a log on a script, for comparison with a real broker. Each line of
 * standard input is a JSON object: {"set": {...}}, {"append": N, "bytes": B, "stampMs": T},
 * {"trim": OFFSET} or {"sweepMs": T}. Each sweep prints the log's start, size and number of
 * segments. */
#include <inttypes.h>
#include <stdio.h>

#include "common/json.h"
#include "tests/sim/log.h"

static int64_t number(const json_t *step, const char *key) {
    return json_integer_or(json_at(step, key), 0);
}

int main(void) {
    Setting settings[KEY_COUNT];
    for (int key = 0; key < KEY_COUNT; key++)
        settings[key].value = key_default(key);
    SCOPED(sim_log_clear) Log log = {0};
    for (;;) {
        AUTO_JSON *step = json_loadf(stdin, JSON_DISABLE_EOF_CHECK, nullptr);
        if (!step)
            return 0;
        for (int key = 0; key < KEY_COUNT; key++)
            settings[key].value =
                json_integer_or(json_at(step, "set", key_name(key)), settings[key].value);
        sim_log_append(&log, settings, number(step, "append"), number(step, "bytes"),
                       number(step, "stampMs"));
        sim_log_trim(&log, number(step, "trim"));
        if (json_at(step, "sweepMs")) {
            sim_log_sweep(&log, settings, number(step, "sweepMs"));
            printf("%" PRId64 " %" PRId64 " %zu\n", log.start, log.bytes, log.segments.count);
        }
    }
}
