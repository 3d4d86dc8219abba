#include <ctype.h>

#include "common/number.h"
#include "controller/reconcile/status.h"
#include "k8s/objects.h"

#define FIELD_MANAGER "kafka-retention"
/* A status in which only figures have moved is written no more often than this. */
#define FIGURES_REFRESH_MS (10 * MINUTE_MS)

static int64_t resource_version(const json_t *object) {
    return json_integer_or(json_at(object, "metadata", "resourceVersion"), 0);
}

void status_catch_up(Reconciler *reconciler, const json_t *object) {
    if (resource_version(object) >= resource_version(reconciler->reported))
        json_decref(TAKE(reconciler->reported));
}

const json_t *status_current(const Pass *pass) {
    return json_at(pass->reconciler->reported ?: pass->object, "status");
}

static const json_t *find_condition(const json_t *status, const char *type) {
    json_foreach (condition, json_at(status, "conditions"))
        if (text_equal(json_text_at(condition, "type"), type))
            return condition;
    return NULL;
}

static void stamp(json_t *status, const json_t *current, json_t *generation) {
    AUTO_FREE char *now = clock_format(clock_wall_ms(), 0);
    json_object_set(status, "observedGeneration", generation);
    json_foreach (condition, json_at(status, "conditions")) {
        const json_t *before = find_condition(current, json_text_at(condition, "type"));
        bool same = json_equal(json_at(before, "status"), json_at(condition, "status"));
        json_object_set(condition, "observedGeneration", generation);
        json_object_set_new(
            condition, "lastTransitionTime",
            json_string((same ? json_text_at(before, "lastTransitionTime") : NULL) ?: now));
    }
}

/* Drops each word that starts with a digit, such as "1.50Gi" or "2h5m". */
static json_t *without_figures(const char *text) {
    SCOPED(buffer_clear) Buffer kept = {0};
    buffer_append(&kept, "", 0);
    while (*text) {
        size_t length = strcspn(text, " ");
        if (!isdigit((unsigned char)*text))
            buffer_append(&kept, text, length);
        text += length + (text[length] == ' ');
    }
    return json_text(kept.data);
}

/* The status without the figures that move from pass to pass. */
static json_t *gist(const json_t *status) {
    static const char *const lists[] = {"conditions", "topics", "volumes"};
    json_t *copy = json_deep_copy(status);
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        json_foreach (item, json_at(copy, lists[i])) {
            json_object_set_new(item, "message",
                                without_figures(json_text_at(item, "message") ?: ""));
            json_object_del(item, "budget");
        }
    }
    return copy;
}

static bool is_news(const Pass *pass, const json_t *status, const json_t *current) {
    if (json_equal(status, current))
        return false;
    if (pass->wrote || clock_steady_ms() - pass->reconciler->reported_ms >= FIGURES_REFRESH_MS)
        return true;
    AUTO_JSON *now = gist(status);
    AUTO_JSON *before = gist(current);
    return !json_equal(now, before);
}

static void announce_transitions(const Pass *pass, const json_t *status, const json_t *previous) {
    json_foreach (condition, json_at(status, "conditions")) {
        const char *type = json_text_at(condition, "type");
        const char *now = json_text_at(condition, "status");
        const char *before = json_text_at(find_condition(previous, type), "status");
        const char *alarm = text_equal(type, "Stalled") ? "True" : "False";
        if (text_equal(now, before) ||
            (!text_ends_with(type, "Safe") && !text_equal(type, "Stalled")))
            continue;
        bool recovered = text_equal(before, alarm) && text_equal(now, "True");
        if (text_equal(now, alarm) || recovered)
            pass_event(pass, !recovered, json_text_at(condition, "reason"), "%s is %s: %s", type,
                       now, json_text_at(condition, "message"));
    }
}

bool status_write(Pass *pass, json_t *status, Error *error) {
    Reconciler *reconciler = pass->reconciler;
    json_t *metadata = json_at(pass->object, "metadata");
    AUTO_JSON *current = json_incref((json_t *)status_current(pass));
    stamp(status, current, json_at(metadata, "generation"));
    if (!is_news(pass, status, current))
        return true;
    AUTO_JSON *fields =
        json_pack("{s:{s:O},s:O}", "metadata", "uid", json_at(metadata, "uid"), "status", status);
    K8sRef ref = K8S_REF(&POLICIES, json_text_at(metadata, "namespace"),
                         json_text_at(metadata, "name"), "status");
    json_t *stored =
        k8s_apply(reconciler->k8s, ref, fields, FIELD_MANAGER, true, pass->deadline, error);
    if (!stored)
        return error_prefix(error, "writing the status");
    json_object_del(json_at(stored, "metadata"), "managedFields");
    json_decref(reconciler->reported);
    reconciler->reported = stored;
    reconciler->reported_ms = clock_steady_ms();
    announce_transitions(pass, status, current);
    return true;
}
