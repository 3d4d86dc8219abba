#include "controller/report/report_store.h"

#include "common/log.h"
#include "controller/plan/planner.h"
#include "controller/report/report.h"
#include "k8s/objects.h"

constexpr int64_t STORE_LIMIT_MS = 10 * SECOND_MS;

/* Changes with each write to the status or to Kafka. */
static int64_t activity(const Reporter *reporter) {
    return reporter->status_ms + reporter->counters.topics_written + reporter->counters.trims;
}

/* The assessment counts on the controller to raise a size limit in time, and to trim. */
static bool is_routine(const TopicPlan *topic) {
    return !topic->changes[KEY_RETENTION_MS].kind &&
           !limit_is_below(topic_size_limit_in_force(topic), topic_size_limit(topic->topic));
}

/* For a plan that nobody has applied. A dry run's conditions are about what would be. */
static void assess_as_it_is(Plan *plan) {
    bool differs = false;
    vec_foreach (topic, &plan->topics) {
        if (topic->applied && !topic->dry_run && !is_routine(topic)) {
            topic->applied = false;
            differs = true;
        }
    }
    if (differs)
        plan_assess(plan);
}

static char *figures_text(Plan *plan, bool carried_out, const char *request) {
    if (!carried_out)
        assess_as_it_is(plan);
    const char *space = request ? strchr(request, ' ') : nullptr;
    SCOPED(figures_clear)
    Figures figures = report_figures(plan, space ? space + 1 : nullptr, carried_out);
    AUTO_JSON *json = fields_write(FIGURES_FIELDS, &figures, json_object());
    return json_print(json);
}

static bool store(const Reporter *reporter, K8sRef ref, const char *text, const char *request,
                  Deadline deadline, Error *error) {
    const json_t *metadata = json_at(reporter->object, "metadata");
    /* Unlike the state, it is of no use once the policy is gone. */
    AUTO_JSON *config_map = json_pack(
        "{s:s,s:s,s:{s:s,s:{s:s},s:{s:s*},s:[{s:s,s:s,s:O,s:O}]},s:{s:s*}}", "apiVersion", "v1",
        "kind", "ConfigMap", "metadata", "name", ref.name, "labels", "kafkaretention.io/report",
        "true", "annotations", REPORT_SERVED_ANNOTATION, request, "ownerReferences", "apiVersion",
        POLICY_API_VERSION, "kind", POLICY_KIND, "name", json_at(metadata, "name"), "uid",
        json_at(metadata, "uid"), "data", REPORT_DATA_KEY, text);
    ref.metadata_only = true;
    AUTO_JSON *stored = k8s_update(reporter->k8s, ref, config_map, deadline, error);
    if (!stored && error->kind == ERROR_NOT_FOUND)
        stored = k8s_create(reporter->k8s, ref, config_map, deadline, error);
    return stored != nullptr;
}

static bool serve(Reporter *reporter, Plan *plan, bool carried_out, const char *request,
                  bool has_news, Error *error) {
    AUTO_FREE char *name = report_name(json_text_at(reporter->object, "metadata", "name"));
    K8sRef ref =
        K8S_REF(&K8S_CONFIG_MAPS, json_text_at(reporter->object, "metadata", "namespace"), name);
    Deadline deadline = deadline_after(STORE_LIMIT_MS, reporter->deadline.cancel);
    AUTO_JSON *stored = nullptr;
    if (!has_news) {
        stored = k8s_get(reporter->k8s, ref, deadline, error);
        if (!stored && error->kind != ERROR_NOT_FOUND)
            return false;
        /* By the controller before this one. */
        if (text_equal(json_text_at(stored, "metadata", "annotations", REPORT_SERVED_ANNOTATION),
                       request))
            return true;
    }
    /* A pass that made no plan still answers, with the old figures, to show that it runs. */
    AUTO_FREE char *text = plan ? figures_text(plan, carried_out, request)
                                : text_copy(json_text_at(stored, "data", REPORT_DATA_KEY));
    return store(reporter, ref, text, request, deadline, error);
}

void report_store(Reporter *reporter, Plan *plan, bool carried_out) {
    const char *request =
        json_text_at(reporter->object, "metadata", "annotations", REPORT_REQUEST_ANNOTATION);
    bool asked = request && !text_equal(request, reporter->report_request);
    bool has_news = plan && activity(reporter) != reporter->report_activity;
    if (!asked && !has_news)
        return;
    AUTO_ERROR(error);
    if (!serve(reporter, plan, carried_out, request, has_news, &error)) {
        if (error.kind != ERROR_CANCELLED)
            log_warn("could not store the report", LOG_CAUSE(&error));
        return;
    }
    text_replace(&reporter->report_request, text_copy(request));
    if (has_news)
        reporter->report_activity = activity(reporter);
}
