#include "controller/report/status_write.h"

#include <ctype.h>

#include "common/log.h"
#include "common/number.h"
#include "controller/apply/pass.h"
#include "controller/state/originals.h"
#include "k8s/objects.h"

#define FIELD_MANAGER "kafka-retention"
/* A status in which only figures have moved is written no more often than this. */
constexpr int64_t FIGURES_REFRESH_MS = 10 * MINUTE_MS;
constexpr int LONGEST_CAUSE_BYTES = 300;

static int64_t resource_version(const json_t *object) {
    return json_integer_or(json_at(object, "metadata", "resourceVersion"), 0);
}

void status_catch_up(Session *session, const json_t *object) {
    if (resource_version(object) >= resource_version(session->reported))
        json_decref(TAKE(session->reported));
}

static const json_t *find_condition(const json_t *status, const char *type) {
    json_foreach (condition, json_at(status, "conditions"))
        if (text_equal(json_text_at(condition, "type"), type))
            return condition;
    return nullptr;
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
            json_string((same ? json_text_at(before, "lastTransitionTime") : nullptr) ?: now));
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
    if (pass->wrote || clock_steady_ms() - pass->session->reported_ms >= FIGURES_REFRESH_MS)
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

/* By what the ConfigMaps hold. While that is in doubt, the field stays as it is. */
static void mark_originals(json_t *status, const json_t *current, const State *state) {
    const char *standing = state && state_is_saved(state)
                               ? originals_standing(state)
                               : json_text_at(current, ORIGINALS_STATUS_FIELD);
    if (standing)
        json_object_set_new(status, ORIGINALS_STATUS_FIELD, json_string(standing));
    else
        json_object_del(status, ORIGINALS_STATUS_FIELD);
}

/* With `patch`, it sends a merge patch and not a server-side apply. */
static bool store(Pass *pass, const json_t *status, bool patch, Deadline deadline, Error *error) {
    Session *session = pass->session;
    const json_t *metadata = json_at(pass->object, "metadata");
    AUTO_JSON *previous = json_incref((json_t *)status_current(pass));
    AUTO_JSON *fields =
        json_pack("{s:{s:O},s:O}", "metadata", "uid", json_at(metadata, "uid"), "status", status);
    K8sRef ref = K8S_REF(&POLICIES, json_text_at(metadata, "namespace"),
                         json_text_at(metadata, "name"), "status");
    json_t *stored =
        patch ? k8s_merge_patch(session->k8s, ref, fields, deadline, error)
              : k8s_apply(session->k8s, ref, fields, FIELD_MANAGER, true, deadline, error);
    if (!stored)
        return error_prefix(error, "writing the status");
    json_object_del(json_at(stored, "metadata"), "managedFields");
    json_decref(session->reported);
    session->reported = stored;
    session->reported_ms = clock_steady_ms();
    announce_transitions(pass, status, previous);
    return true;
}

/* An alarm stays one. No message is kept, since one of them may be what the server refused. */
static json_t *conditions_of_failure(const json_t *status, const Error *cause) {
    AUTO_FREE char *message = text_valid_utf8(cause->message, LONGEST_CAUSE_BYTES);
    json_t *conditions = json_array();
    json_foreach (condition, json_at(status, "conditions")) {
        const char *type = json_text_at(condition, "type");
        bool is_safety = text_ends_with(type, "Safe");
        bool is_alarm = is_safety && text_equal(json_text_at(condition, "status"), "False");
        const char *state = text_equal(type, "Reconciling") ? "True" : "False";
        json_array_append_new(
            conditions,
            json_pack("{s:s,s:s,s:s,s:s}", "type", type, "status",
                      is_safety && !is_alarm ? "Unknown" : state, "reason",
                      is_alarm ? json_text_at(condition, "reason") : "StatusUnwritable", "message",
                      is_safety ? "the details could not be written; see Ready" : message));
    }
    return conditions;
}

/* Keeps old conditions from staying True. It goes as a patch, which has less to go wrong: the
 * server drops a field that an outdated CRD lacks, where it refuses an apply. */
static void write_failure(Pass *pass, const json_t *status, const Error *cause) {
    static const char *const kept[] = {"clusterId", "lastHandledReconcileAt",
                                       ORIGINALS_STATUS_FIELD};
    static const char *const dropped[] = {"topics", "volumes", "brokerDefaults"};
    const json_t *current = status_current(pass);
    AUTO_JSON *small = json_pack("{s:o}", "conditions", conditions_of_failure(status, cause));
    stamp(small, current, json_at(status, "observedGeneration"));
    bool differs = !json_equal(json_at(small, "conditions"), json_at(current, "conditions"));
    for (size_t i = 0; i < COUNT_OF(kept); i++) {
        json_t *value = json_at(status, kept[i]) ?: json_null();
        differs |= !json_equal(value, json_at(current, kept[i]) ?: json_null());
        json_object_set(small, kept[i], value);
    }
    for (size_t i = 0; i < COUNT_OF(dropped); i++)
        json_object_set_new(small, dropped[i], json_null());
    AUTO_ERROR(error);
    if (differs &&
        !store(pass, small, true, deadline_after(STATUS_LIMIT_MS, pass->deadline.cancel), &error) &&
        error.kind != ERROR_CANCELLED)
        log_warn("could not write a small status either", LOG_CAUSE(&error));
}

bool status_write(Pass *pass, json_t *status, Error *error) {
    const json_t *current = status_current(pass);
    stamp(status, current, json_at(pass->object, "metadata", "generation"));
    mark_originals(status, current, pass->session->state);
    AUTO_ERROR(cause);
    if (!is_news(pass, status, current) || store(pass, status, false, pass->deadline, &cause))
        return true;
    if (cause.kind != ERROR_CANCELLED)
        write_failure(pass, status, &cause);
    return error_copy(error, &cause);
}
