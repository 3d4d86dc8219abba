#include "controller/report/report_store.h"

#include "common/log.h"
#include "controller/plan/planner.h"
#include "controller/report/report.h"
#include "k8s/objects.h"

constexpr int64_t STORE_LIMIT_MS = 10 * SECOND_MS;

/* Changes with each write to the status or to Kafka. */
static int64_t activity(const Session *session) {
    return session->reported_ms + session->counters.topics_written + session->counters.trims;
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

static char *figures_text(const Pass *pass, const char *request) {
    if (!pass->carried_out)
        assess_as_it_is(pass->plan);
    const char *space = request ? strchr(request, ' ') : nullptr;
    AUTO_JSON *report = report_figures(pass->plan, space ? space + 1 : nullptr, pass->carried_out);
    json_put_known(report, "generation",
                   json_integer_or(json_at(pass->object, "metadata", "generation"), 0));
    return json_print(report);
}

static bool store(const Pass *pass, K8sRef ref, const char *text, const char *request,
                  Deadline deadline, Error *error) {
    const json_t *metadata = json_at(pass->object, "metadata");
    /* Unlike the state, it is of no use once the policy is gone. */
    AUTO_JSON *config_map = json_pack(
        "{s:s,s:s,s:{s:s,s:{s:s},s:{s:s*},s:[{s:s,s:s,s:O,s:O}]},s:{s:s*}}", "apiVersion", "v1",
        "kind", "ConfigMap", "metadata", "name", ref.name, "labels", "kafkaretention.io/report",
        "true", "annotations", REPORT_SERVED_ANNOTATION, request, "ownerReferences", "apiVersion",
        POLICY_API_VERSION, "kind", POLICY_KIND, "name", json_at(metadata, "name"), "uid",
        json_at(metadata, "uid"), "data", REPORT_DATA_KEY, text);
    ref.metadata_only = true;
    AUTO_JSON *stored = k8s_update(pass->session->k8s, ref, config_map, deadline, error);
    if (!stored && error->kind == ERROR_NOT_FOUND)
        stored = k8s_create(pass->session->k8s, ref, config_map, deadline, error);
    return stored != nullptr;
}

static bool serve(Pass *pass, const char *request, bool has_news, Error *error) {
    AUTO_FREE char *name = report_name(json_text_at(pass->object, "metadata", "name"));
    K8sRef ref =
        K8S_REF(&K8S_CONFIG_MAPS, json_text_at(pass->object, "metadata", "namespace"), name);
    Deadline deadline = deadline_after(STORE_LIMIT_MS, pass->deadline.cancel);
    AUTO_JSON *stored = nullptr;
    if (!has_news) {
        stored = k8s_get(pass->session->k8s, ref, deadline, error);
        if (!stored && error->kind != ERROR_NOT_FOUND)
            return false;
        /* By the controller before this one. */
        if (text_equal(json_text_at(stored, "metadata", "annotations", REPORT_SERVED_ANNOTATION),
                       request))
            return true;
    }
    /* A pass that made no plan still answers, with the old figures, to show that it runs. */
    AUTO_FREE char *text = pass->plan ? figures_text(pass, request)
                                      : text_copy(json_text_at(stored, "data", REPORT_DATA_KEY));
    return store(pass, ref, text, request, deadline, error);
}

void report_store(Pass *pass) {
    Session *session = pass->session;
    const char *request =
        json_text_at(pass->object, "metadata", "annotations", REPORT_REQUEST_ANNOTATION);
    bool asked = request && !text_equal(request, session->report_request);
    bool has_news = pass->plan && activity(session) != session->report_activity;
    if (!asked && !has_news)
        return;
    AUTO_ERROR(error);
    if (!serve(pass, request, has_news, &error)) {
        if (error.kind != ERROR_CANCELLED)
            log_warn("could not store the report", LOG_CAUSE(&error));
        return;
    }
    text_replace(&session->report_request, text_copy(request));
    if (has_news)
        session->report_activity = activity(session);
}
