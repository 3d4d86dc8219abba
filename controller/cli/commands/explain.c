#include "controller/cli/screens/explain.h"
#include "common/suggest.h"
#include "controller/cli/commands/report_request.h"
#include "controller/cli/commands/target.h"
#include "controller/cli/screens/output.h"
#include "controller/report/report.h"

constexpr int LONGEST_TOPIC_NAME = 249;

static bool no_such_topic(const Figures *report, const char *name, Error *error) {
    SCOPED(strings_clear) Strings names = {0};
    vec_foreach (topic, &report->topics)
        strings_add(&names, topic->name);
    const char *nearest = suggest_nearest(name, &names);
    return error_set(error, ERROR_NOT_FOUND, "there is no topic %s%s%s%s", name,
                     nearest ? ": did you mean " : "", nearest ?: "", nearest ? "?" : "");
}

/* `json` is taken, and says where the report is from. */
static void print_structured(const Call *call, json_t *json, const Figures *report) {
    const TopicFigures *topic = figures_topic(report, call_operand(call, 0));
    const VolumeFigures *volume = figures_volume(report, topic->share.volume);
    json_put_known(json, "timeMs", report->time_ms);
    fields_write(TOPIC_FIGURES, topic, json_ensure_object(json, "topic"));
    if (volume)
        fields_write(VOLUME_FIGURES, volume, json_ensure_object(json, "volume"));
    output_print(call, json);
    json_decref(json);
}

static bool explain_file(const Call *call, Error *error) {
    const char *name = call_operand(call, 0);
    SCOPED(target_clear) Target target = {0};
    if (!target_snapshot(&target, call, error))
        return false;
    SCOPED(figures_clear) Figures report = report_figures(target_plan(&target), name, false);
    const TopicFigures *topic = figures_topic(&report, name);
    if (!topic)
        return no_such_topic(&report, name, error);
    Terminal terminal = terminal_open(stdout);
    if (output_is_structured(call))
        print_structured(call, json_pack("{s:s}", "name", target.policy->name), &report);
    else
        explain_screen_print(&terminal, call->program, target.policy->object, &report, topic);
    return true;
}

/* A policy that sizes the topic knows most about it, and then one that has a rule for it. */
static int interest(const ReportRequest *request, const char *name) {
    const TopicFigures *topic = figures_topic(&request->report, name);
    return topic ? 2 + (topic->rule != UNKNOWN) + !!topic->share.volume : !!request->report.version;
}

static bool explain_absence(const ReportRequest *request, const char *name, Error *error) {
    const Figures *report = &request->report;
    if (request->answer == ANSWER_FRESH)
        return no_such_topic(report, name, error);
    Terminal terminal = terminal_open(stderr);
    report_request_print_header(request, &terminal);
    if (!report->version)
        return error_set(error, ERROR_FAILED, "there are no figures to explain %s from", name);
    if ((int64_t)report->topics.count == report->counts.topics)
        return no_such_topic(report, name, error);
    return error_set(error, ERROR_NOT_FOUND,
                     "the stored figures cover %zu topics, and %s is not among them",
                     report->topics.count, name);
}

static bool explain_running(const Call *call, Error *error) {
    const char *name = call_operand(call, 0);
    AUTO(K8sConfig) *config = call_k8s_config(call, error);
    if (!config)
        return false;
    AUTO(K8sClient) *client = k8s_client_new(config);
    SCOPED(report_requests_clear) ReportRequests requests = {0};
    if (!report_requests_find(&requests, client, call_namespace(call, config),
                              call_text(call, "policy"), deadline_never(nullptr), error) ||
        !report_requests_ask(&requests, call, client, name, nullptr, error))
        return false;
    const ReportRequest *best = requests.items;
    vec_foreach (request, &requests)
        if (interest(request, name) > interest(best, name))
            best = request;
    if (!figures_topic(&best->report, name))
        return explain_absence(best, name, error);
    if (output_is_structured(call)) {
        print_structured(call, report_request_to_json(best), &best->report);
        return true;
    }
    Terminal terminal = terminal_open(stdout);
    report_request_print_header(best, &terminal);
    explain_screen_print(&terminal, call->program, best->policy, &best->report,
                         figures_topic(&best->report, name));
    vec_foreach (other, &requests)
        if (other != best && interest(other, name) > 2)
            terminal_paragraph(&terminal, STYLE_PLAIN, "",
                               "Another policy has a rule for a topic of this name: --policy %s",
                               WORDS(other->policy, "metadata", "name"));
    return true;
}

static bool run(Call *call, Error *error) {
    if (strlen(call_operand(call, 0)) > LONGEST_TOPIC_NAME)
        return error_set(error, ERROR_INVALID, "a topic's name has %d characters at most",
                         LONGEST_TOPIC_NAME);
    if (call_given(call, "filename"))
        return explain_file(call, error);
    if (call_given(call, "snapshot"))
        return error_set(error, ERROR_INVALID, "--snapshot needs a policy: add -f");
    return explain_running(call, error);
}

const Command explain_command = {
    .name = "explain",
    .summary = "Show each step from the claim to one topic's limits",
    .description = "It needs only a kubeconfig, as status does. With -f it explains what that "
                   "policy would do, and reads the cluster or a snapshot as plan does.",
    .operands = "TOPIC",
    .fewest_operands = 1,
    .most_operands = 1,
    .examples = EXAMPLES(
        {"See why a topic has its limit", "explain orders -n kafka"},
        {"The same, for a policy that is not applied yet", "explain orders -f policy.yaml"}),
    .options = OPTIONS(TARGET_OPTIONS, TARGET_SNAPSHOT_OPTION, TARGET_SAMPLE_OPTION),
    .shared = {&report_request_options, &output_options, &kubernetes_options, &kafka_options},
    .run = run,
};
