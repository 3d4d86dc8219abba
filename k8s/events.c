#include "k8s/events.h"

#include <limits.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/map.h"
#include "common/number.h"
#include "k8s/objects.h"

constexpr int64_t RECORD_LIMIT_MS = 5 * SECOND_MS;
constexpr int REMEMBERED_LIMIT = 256;
constexpr int BURST_WRITES = 25;
constexpr int64_t WRITE_INTERVAL_MS = MINUTE_MS;

typedef struct {
    int64_t used_ms;
    /* Of a series: */
    char *name; /* of its Event; null until that is written */
    int64_t count, written_ms;
    /* Of a reason: when its burst will be whole again. */
    int64_t refilled_ms;
} Remembered;

struct K8sRecorder {
    K8sClient *client;
    char *controller;
    char instance[HOST_NAME_MAX + 1];
    Map series, reasons;
};

static void remembered_free(Remembered *remembered) {
    free(remembered->name);
    free(remembered);
}

static void forget_all(Map *map) {
    map_foreach (slot, map)
        remembered_free(slot->value);
    map_clear(map);
}

/* Finds or adds an entry. A full map loses the one used longest ago. */
static Remembered *recall(Map *map, const char *key, int64_t now_ms) {
    Remembered *found = map_get(map, key);
    if (!found && map->count >= REMEMBERED_LIMIT) {
        const MapSlot *oldest = map_next(map, nullptr);
        map_foreach (slot, map)
            if (((Remembered *)slot->value)->used_ms < ((Remembered *)oldest->value)->used_ms)
                oldest = slot;
        AUTO_FREE char *oldest_key = text_copy(oldest->key);
        remembered_free(map_remove(map, oldest_key));
    }
    if (!found) {
        found = NEW(Remembered);
        map_put(map, key, found);
    }
    found->used_ms = now_ms;
    return found;
}

K8sRecorder *k8s_recorder_new(K8sClient *client, const char *controller) {
    K8sRecorder *recorder = NEW(K8sRecorder);
    recorder->client = client;
    recorder->controller = text_copy(controller);
    gethostname(recorder->instance, sizeof(recorder->instance) - 1);
    return recorder;
}

void k8s_recorder_free(K8sRecorder *recorder) {
    if (!recorder)
        return;
    forget_all(&recorder->series);
    forget_all(&recorder->reasons);
    free(recorder->controller);
    free(recorder);
}

/* Each reason has its own allowance, so that a noisy one cannot crowd out a rare one. */
static bool take_allowance(K8sRecorder *recorder, const char *reason, int64_t now_ms) {
    Remembered *allowance = recall(&recorder->reasons, reason, now_ms);
    int64_t refilled_ms = max64(allowance->refilled_ms, now_ms) + WRITE_INTERVAL_MS;
    if (refilled_ms - now_ms > BURST_WRITES * WRITE_INTERVAL_MS)
        return false;
    allowance->refilled_ms = refilled_ms;
    return true;
}

/* All but the times, so that two events are repeats exactly if their descriptions are equal. */
static json_t *describe(const K8sRecorder *recorder, const json_t *regarding, K8sEvent event) {
    const json_t *metadata = json_at(regarding, "metadata");
    const char *name = json_text_at(metadata, "name");
    AUTO_FREE char *note =
        text_valid_utf8(event.note ? event.note : "", K8S_EVENT_NOTE_LIMIT_BYTES);
    json_t *reference = json_pack(
        "{s:s*,s:s*,s:s*,s:s*,s:s*}", "apiVersion", json_text_at(regarding, "apiVersion"), "kind",
        json_text_at(regarding, "kind"), "namespace", json_text_at(metadata, "namespace"), "name",
        name, "uid", json_text_at(metadata, "uid"));
    /* The server shortens a prefix to 58 bytes, but checks it first. */
    return json_pack("{s:s,s:s,s:{s:o},s:o,s:s,s:o,s:o,s:s,s:o,s:o}", "apiVersion",
                     K8S_EVENTS.api_version, "kind", K8S_EVENTS.kind, "metadata", "generateName",
                     json_textf("%.200s-", name ? name : "event"), "regarding", reference, "type",
                     event.warning ? "Warning" : "Normal", "reason", json_text(event.reason),
                     "action", json_text(event.action ? event.action : event.reason), "note", note,
                     "reportingController", json_text(recorder->controller), "reportingInstance",
                     json_text(recorder->instance));
}

static bool write_event(K8sRecorder *recorder, Remembered *series, json_t *event, Deadline deadline,
                        Error *error) {
    const char *ns = json_text_at(event, "regarding", "namespace");
    K8sRef ref = K8S_REF(&K8S_EVENTS, ns ? ns : "default", series->name);
    AUTO_FREE char *now = clock_format(clock_wall_ms(), 6);
    AUTO_JSON *repeats = json_pack("{s:{s:I,s:s}}", "series", "count", (json_int_t)series->count,
                                   "lastObservedTime", now);
    if (series->name) {
        AUTO_JSON *patched = k8s_merge_patch(recorder->client, ref, repeats, deadline, error);
        /* Events expire after an hour. */
        if (patched || error->kind != ERROR_NOT_FOUND)
            return patched != nullptr;
    }
    if (series->count > 1)
        json_object_update(event, repeats);
    json_object_set_new(event, "eventTime", json_string(now));
    AUTO_JSON *created = k8s_create(recorder->client, ref, event, deadline, error);
    text_replace(&series->name, text_copy(json_text_at(created, "metadata", "name")));
    return created != nullptr;
}

void k8s_record(K8sRecorder *recorder, const json_t *regarding, K8sEvent event, Deadline deadline) {
    int64_t now_ms = clock_steady_ms();
    AUTO_JSON *described = describe(recorder, regarding, event);
    AUTO_FREE char *key = json_print(described);
    Remembered *series = recall(&recorder->series, key, now_ms);
    /* The first repeat is written at once, since it turns the event into a series. */
    if (++series->count > 2 && series->name && now_ms - series->written_ms < WRITE_INTERVAL_MS)
        return;
    if (!take_allowance(recorder, event.reason, now_ms)) {
        log_debug("too many events; dropped one", LOG_TEXT("reason", event.reason),
                  LOG_TEXT("note", event.note));
        return;
    }
    AUTO_ERROR(error);
    if (write_event(recorder, series, described, deadline_within(deadline, RECORD_LIMIT_MS),
                    &error))
        series->written_ms = now_ms;
    else if (error.kind != ERROR_CANCELLED)
        log_warn("cannot record an event", LOG_TEXT("reason", event.reason), LOG_CAUSE(&error));
}
