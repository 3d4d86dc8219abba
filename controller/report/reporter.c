#include "controller/report/reporter.h"

void reporter_clear(Reporter *reporter) {
    k8s_recorder_free(reporter->recorder);
    json_decref(reporter->object);
    json_decref(reporter->latest);
    status_clear(&reporter->status);
    free(reporter->report_request);
}

static int64_t resource_version(const json_t *object) {
    return json_integer_or(json_at(object, "metadata", "resourceVersion"), 0);
}

void reporter_see(Reporter *reporter, const json_t *policy) {
    if (resource_version(policy) < resource_version(reporter->latest))
        return;
    status_clear(&reporter->status);
    reporter->status = status_of(policy);
    json_t *kept = json_incref((json_t *)policy);
    json_decref(reporter->latest);
    reporter->latest = kept;
}

void reporter_event(const Reporter *reporter, bool warning, const char *reason, const char *format,
                    ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *note = text_vformat(format, arguments);
    va_end(arguments);
    k8s_record(reporter->recorder, reporter->object, (K8sEvent){warning, reason, "Reconcile", note},
               reporter->deadline);
}

TopicState topic_plan_state(const TopicPlan *topic) {
    if (topic->error || (topic->topic->error && topic->rule) ||
        topic->held.code == REASON_OWNER_UNKNOWN)
        return TOPIC_FAILED;
    if (topic->held.code)
        return TOPIC_HELD;
    if (topic->unconfirmed || (topic->dry_run && topic_plan_changes(topic)))
        return TOPIC_PENDING;
    return topic->rule ? TOPIC_APPLIED : TOPIC_LEFT_ALONE;
}
