#include "controller/report/status_write.h"

#include <ctype.h>

#include "common/log.h"
#include "controller/state/originals.h"
#include "k8s/objects.h"

#define FIELD_MANAGER "kafka-retention"
/* A status in which only figures have moved is written no more often than this. */
constexpr int64_t FIGURES_REFRESH_MS = 10 * MINUTE_MS;
constexpr int LONGEST_CAUSE_BYTES = 300;

static void stamp(const Reporter *reporter, Status *status) {
    status->generation = json_integer_or(json_at(reporter->object, "metadata", "generation"), 0);
    vec_foreach (condition, &status->conditions) {
        const Condition *before = conditions_find(&reporter->status.conditions, condition->type);
        condition->generation = status->generation;
        condition->since = before && before->since && before->status == condition->status
                               ? text_copy(before->since)
                               : clock_format(clock_wall_ms(), 0);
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

/* Takes out the figures that move from pass to pass. */
static json_t *gist(json_t *status) {
    json_foreach_member (key, list, status) {
        json_foreach (item, list) {
            if (json_at(item, "message"))
                json_object_set_new(item, "message",
                                    without_figures(json_text_at(item, "message")));
            json_object_del(item, "budget");
        }
    }
    return status;
}

static bool is_news(const Reporter *reporter, const Status *status) {
    AUTO_JSON *now = status_to_json(status);
    AUTO_JSON *before = status_to_json(&reporter->status);
    return !json_equal(now, before) &&
           (reporter->wrote || clock_steady_ms() - reporter->status_ms >= FIGURES_REFRESH_MS ||
            !json_equal(gist(now), gist(before)));
}

static void announce_transitions(const Reporter *reporter, const Status *status) {
    vec_foreach (now, &status->conditions) {
        const Condition *before = conditions_find(&reporter->status.conditions, now->type);
        ConditionStatus alarm = now->type == CONDITION_STALLED ? STATUS_TRUE : STATUS_FALSE;
        if (now->type < CONDITION_STALLED || (before && before->status == now->status))
            continue;
        bool recovered = before && before->status == alarm && now->status == STATUS_TRUE;
        if (now->status == alarm || recovered)
            reporter_event(reporter, !recovered, reason_name(now->reason), "%s is %s: %s",
                           condition_type_name(now->type), condition_status_name(now->status),
                           now->message);
    }
}

/* With `patch`, it sends that as a merge patch, and not the status as a server-side apply. */
static bool store(Reporter *reporter, const Status *status, json_t *patch, Deadline deadline,
                  Error *error) {
    const json_t *metadata = json_at(reporter->object, "metadata");
    AUTO_JSON *fields = json_pack("{s:{s:O},s:o}", "metadata", "uid", json_at(metadata, "uid"),
                                  "status", json_incref(patch) ?: status_to_json(status));
    K8sRef ref = K8S_REF(&POLICIES, json_text_at(metadata, "namespace"),
                         json_text_at(metadata, "name"), "status");
    AUTO_JSON *stored =
        patch ? k8s_merge_patch(reporter->k8s, ref, fields, deadline, error)
              : k8s_apply(reporter->k8s, ref, fields, FIELD_MANAGER, true, deadline, error);
    if (!stored)
        return error_prefix(error, "writing the status");
    announce_transitions(reporter, status);
    json_object_del(json_at(stored, "metadata"), "managedFields");
    reporter_see(reporter, stored);
    reporter->status_ms = clock_steady_ms();
    return true;
}

/* An alarm stays one. No message is kept, since one of them may be what the server refused. */
static void spoil_conditions(const Reporter *reporter, Status *status, const Error *cause) {
    AUTO_FREE char *message = text_valid_utf8(cause->message, LONGEST_CAUSE_BYTES);
    vec_foreach (condition, &status->conditions) {
        bool is_safety = condition->type >= CONDITION_DISK_SAFE;
        text_replace(&condition->since, nullptr);
        text_replace(&condition->message,
                     text_copy(is_safety ? reason_sentence(REASON_STATUS_UNWRITABLE) : message));
        if (is_safety && condition->status == STATUS_FALSE)
            continue;
        condition->reason = REASON_STATUS_UNWRITABLE;
        condition->status = condition->type == CONDITION_RECONCILING ? STATUS_TRUE
                            : is_safety                              ? STATUS_UNKNOWN
                                                                     : STATUS_FALSE;
    }
    stamp(reporter, status);
}

/* Keeps old conditions from staying True. It goes as a patch, which has less to go wrong: the
 * server drops a field that an outdated CRD lacks, where it refuses an apply. */
static void write_failure(Reporter *reporter, Status *status, const Error *cause) {
    static const char *const kept[] = {"conditions", "observedGeneration", "clusterId",
                                       "lastHandledReconcileAt", "originals"};
    spoil_conditions(reporter, status, cause);
    AUTO_JSON *now = status_to_json(status);
    AUTO_JSON *before = status_to_json(&reporter->status);
    AUTO_JSON *small = json_pack("{s:n,s:n,s:n}", "topics", "volumes", "brokerDefaults");
    bool differs = false;
    for (size_t i = 0; i < COUNT_OF(kept); i++) {
        json_t *value = json_at(now, kept[i]) ?: json_null();
        differs |= !json_equal(value, json_at(before, kept[i]) ?: json_null());
        json_object_set(small, kept[i], value);
    }
    AUTO_ERROR(error);
    Deadline deadline = deadline_after(STATUS_LIMIT_MS, reporter->deadline.cancel);
    if (differs && !store(reporter, status, small, deadline, &error) &&
        error.kind != ERROR_CANCELLED)
        log_warn("could not write a small status either", LOG_CAUSE(&error));
}

bool status_write(Reporter *reporter, Status *status, Error *error) {
    stamp(reporter, status);
    /* By what the ConfigMaps hold. While that is in doubt, the field stays as it is. */
    status->originals = reporter->state && state_is_saved(reporter->state)
                            ? originals_standing(reporter->state)
                            : reporter->status.originals;
    AUTO_ERROR(cause);
    if (!is_news(reporter, status) || store(reporter, status, nullptr, reporter->deadline, &cause))
        return true;
    if (cause.kind != ERROR_CANCELLED)
        write_failure(reporter, status, &cause);
    return error_copy(error, &cause);
}
