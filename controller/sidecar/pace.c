#include "controller/sidecar/pace.h"

#include "common/number.h"

constexpr int MOST_PATIENCE = 65536;

void pace_note_look(Pace *pace, bool new_revision, int64_t age_ms, double spread, int64_t now_ms) {
    pace->looked_ms = now_ms;
    pace->spread = spread;
    if (!new_revision)
        return;
    pace->is_writer = false;
    pace->saved_ms = now_ms - max64(age_ms, 0);
    pace->patience = min64(max64(2 * pace->patience, 1), MOST_PATIENCE);
}

void pace_note_save(Pace *pace, int64_t now_ms) {
    *pace = (Pace){.is_writer = true, .looked_ms = now_ms, .saved_ms = now_ms};
}

bool pace_may_save(const Pace *pace, int64_t interval_ms, int64_t now_ms) {
    return now_ms - pace->saved_ms >= interval_ms;
}

bool pace_may_look(const Pace *pace, int32_t members, int64_t interval_ms, int64_t now_ms) {
    if (pace->is_writer || pace->patience <= 1)
        return pace_may_save(pace, interval_ms, now_ms);
    int64_t intervals = min64(pace->patience, members > 0 ? members : PACE_ASSUMED_PODS);
    return (double)(now_ms - pace->looked_ms) >=
           (double)intervals * (double)interval_ms * pace->spread;
}
