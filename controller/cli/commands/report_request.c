#include "controller/cli/commands/report_request.h"

#include "common/number.h"
#include "controller/cli/screens/applied.h"
#include "controller/cli/screens/view.h"
#include "controller/report/report.h"
#include "k8s/objects.h"

constexpr int64_t CALLS_LIMIT_MS = 30 * SECOND_MS;
/* A small cluster's pass is over in milliseconds. */
constexpr int FIRST_POLL_MS = 10;
constexpr int LONGEST_POLL_MS = 150;

const OptionGroup report_request_options = {
    "Flags",
    OPTIONS({"stored", .type = OPTION_BOOL,
             .help = "Show the controller's last figures, and do not ask it for fresh ones"},
            {"timeout", .type = OPTION_DURATION, .fallback = "10s",
             .help = "How long to wait for the controller"}),
};

void report_requests_clear(ReportRequests *requests) {
    vec_foreach (request, requests) {
        json_decref(request->policy);
        status_clear(&request->status);
        figures_clear(&request->report);
        free(request->request);
    }
    vec_clear(requests);
}

bool report_requests_find(ReportRequests *requests, K8sClient *client, const char *ns,
                          const char *name, Deadline deadline, Error *error) {
    AUTO_JSON *policies = applied_policies(client, ns, name, deadline, error);
    json_foreach (policy, policies)
        vec_push(requests, {json_incref(policy), .status = status_of(policy)});
    return policies != nullptr;
}

static K8sRef policy_ref(const ReportRequest *request) {
    return K8S_REF(&POLICIES, WORDS(request->policy, "metadata", "namespace"),
                   WORDS(request->policy, "metadata", "name"));
}

/* Sets `served` to the request that the report answers, or null. */
static bool read_report(ReportRequest *request, K8sClient *client, Deadline deadline, char **served,
                        Error *error) {
    K8sRef policy = policy_ref(request);
    AUTO_FREE char *name = report_name(policy.name);
    AUTO_ERROR(cause);
    AUTO_JSON *stored =
        k8s_get(client, K8S_REF(&K8S_CONFIG_MAPS, policy.ns, name), deadline, &cause);
    if (cause.kind == ERROR_DENIED)
        request->answer = ANSWER_MAY_NOT_READ;
    else if (!stored && cause.kind != ERROR_NOT_FOUND)
        return error_copy(error, &cause);
    /* One that a deleted policy of the same name left behind says nothing about this one. */
    if (!json_find(json_at(stored, "metadata", "ownerReferences"), "uid",
                   WORDS(request->policy, "metadata", "uid")))
        return true;
    const char *text = WORDS(stored, "data", REPORT_DATA_KEY);
    AUTO_JSON *json = json_parse(text, strlen(text), nullptr);
    figures_clear(&request->report);
    fields_read(FIGURES_FIELDS, json, &request->report, &cause);
    if (request->report.version > FIGURES_VERSION)
        return error_set(error, ERROR_UNSUPPORTED,
                         "the controller is newer than this program: upgrade it");
    *served = text_copy(json_text_at(stored, "metadata", "annotations", REPORT_SERVED_ANNOTATION));
    return true;
}

static bool send_request(ReportRequest *request, K8sClient *client, const char *topic,
                         Deadline deadline, Error *error) {
    AUTO_FREE char *now = clock_format(clock_wall_ms(), 3);
    text_replace(&request->request, text_format("%s%s%s", now, topic ? " " : "", topic ?: ""));
    AUTO_JSON *patch = json_pack("{s:{s:{s:o}}}", "metadata", "annotations",
                                 REPORT_REQUEST_ANNOTATION, json_text(request->request));
    AUTO_ERROR(cause);
    AUTO_JSON *patched = k8s_merge_patch(client, policy_ref(request), patch, deadline, &cause);
    if (cause.kind == ERROR_DENIED)
        request->answer = ANSWER_MAY_NOT_ASK;
    return patched || cause.kind == ERROR_DENIED || error_copy(error, &cause);
}

static bool begin(ReportRequest *request, const Call *call, K8sClient *client, const char *topic,
                  Deadline deadline, Error *error) {
    AUTO_FREE char *served = nullptr;
    if (!read_report(request, client, deadline, &served, error))
        return false;
    request->known_time_ms = request->report.time_ms;
    if (!request->answer &&
        (call_bool(call, "stored") || json_is_true(json_at(request->policy, "spec", "suspend"))))
        request->answer = ANSWER_NOT_ASKED;
    return request->answer || send_request(request, client, topic, deadline, error);
}

/* The status is the last pass's, and a condition may have stopped being True since. */
static void take_bad_news(ReportRequest *request) {
    vec_foreach (condition, &request->status.conditions) {
        const Condition *fresh = conditions_find(&request->report.conditions, condition->type);
        if (fresh && condition->status == STATUS_TRUE && fresh->status != STATUS_TRUE) {
            fields_clear(CONDITION_FIELDS, condition);
            *condition = (Condition){fresh->type, fresh->status, fresh->reason,
                                     .message = text_copy(fresh->message)};
        }
    }
}

static bool look_for_answer(ReportRequest *request, K8sClient *client, const char *topic,
                            Deadline deadline, Error *error) {
    AUTO_FREE char *served = nullptr;
    if (!read_report(request, client, deadline, &served, error))
        return false;
    /* The status is written before the report, so this one is no older. */
    json_t *policy = k8s_get(client, policy_ref(request), deadline, error);
    if (!policy)
        return false;
    json_decref(request->policy);
    request->policy = policy;
    status_clear(&request->status);
    request->status = status_of(policy);
    const char *latest = json_text_at(policy, "metadata", "annotations", REPORT_REQUEST_ANNOTATION);
    bool ours = text_equal(served, request->request);
    if (!ours && !text_equal(served, latest))
        return true;
    /* Someone else's request took the place of ours. Its answer will do if it has the topic. */
    if (!ours && (!latest || (topic && !figures_topic(&request->report, topic))))
        return send_request(request, client, topic, deadline, error);
    bool renewed = request->report.time_ms != request->known_time_ms;
    request->answer = renewed ? ANSWER_FRESH : ANSWER_NO_PLAN;
    if (renewed)
        take_bad_news(request);
    return true;
}

bool report_requests_ask(ReportRequests *requests, const Call *call, K8sClient *client,
                         const char *topic, const Flag *cancel, Error *error) {
    vec_foreach (request, requests)
        if (!begin(request, call, client, topic, deadline_after(CALLS_LIMIT_MS, cancel), error))
            return false;
    int64_t timeout_ms = call_duration_ms(call, "timeout");
    Deadline patience = deadline_after(timeout_ms, cancel);
    int looks = 0;
    for (bool waiting = true; waiting;) {
        bool last_look = !deadline_left_ms(patience);
        waiting = false;
        vec_foreach (request, requests) {
            if (!request->answer && !look_for_answer(request, client, topic,
                                                     deadline_after(CALLS_LIMIT_MS, cancel), error))
                return false;
            if (!request->answer && last_look)
                request->answer = ANSWER_SILENT;
            request->waited_ms = timeout_ms;
            waiting |= !request->answer;
        }
        if (waiting) {
            progress_show("Waiting for the controller");
            deadline_sleep(patience, backoff_ms(++looks, FIRST_POLL_MS, LONGEST_POLL_MS));
        }
    }
    progress_clear();
    return true;
}

static void print_caveat(const ReportRequest *request, const Terminal *terminal) {
    bool ever_seen = request->status.generation > 0;
    if (request->answer == ANSWER_SILENT) {
        terminal_line(terminal, STYLE_BAD, "No controller answered within %s.",
                      DURATION_TEXT(request->waited_ms));
        terminal_paragraph(terminal, STYLE_PLAIN, "", "%s",
                           ever_seen ? "None is running for this policy, or its pass is stuck or "
                                       "slow. What follows is what it last reported."
                                     : "None has ever seen this policy: is one running, and does "
                                       "it watch this namespace?");
    } else if (!ever_seen)
        terminal_line(terminal, STYLE_BAD, "No controller has seen this policy yet.");
    else if (request->answer == ANSWER_NO_PLAN)
        terminal_line(terminal, STYLE_WARN, "The controller runs, but its pass failed.");
    else if (request->answer == ANSWER_MAY_NOT_ASK)
        terminal_paragraph(terminal, STYLE_PLAIN, "",
                           "You may not patch the policy, so the controller was not asked for "
                           "fresh figures, nor whether it runs.");
    else if (request->answer == ANSWER_MAY_NOT_READ)
        terminal_paragraph(terminal, STYLE_PLAIN, "",
                           "The figures are in a ConfigMap that you may not get.");
}

void report_request_print_header(const ReportRequest *request, const Terminal *terminal) {
    K8sRef ref = policy_ref(request);
    terminal_print(terminal, STYLE_BOLD, "Policy %s/%s", ref.ns, ref.name);
    int64_t age_ms = max64(clock_wall_ms() - request->report.time_ms, 0);
    if (request->answer == ANSWER_FRESH)
        terminal_print(terminal, STYLE_DIM, ", as of now");
    else if (request->report.version)
        terminal_print(terminal, STYLE_WARN, ", as of %s ago", ROUGH_TIME_TEXT(age_ms));
    terminal_end_line(terminal);
    print_caveat(request, terminal);
    if (request->report.version &&
        request->report.generation !=
            json_integer_or(json_at(request->policy, "metadata", "generation"), 0))
        terminal_line(terminal, STYLE_WARN, "The policy has been edited since.");
    if (request->status.originals == ORIGINALS_LOST)
        terminal_paragraph(terminal, STYLE_WARN, "",
                           "Some original settings were lost with the state's ConfigMaps. "
                           "`release --dry-run` names them.");
}

json_t *report_request_to_json(const ReportRequest *request) {
    static const char *const names[] = {
        [ANSWER_FRESH] = "Fresh",           [ANSWER_NO_PLAN] = "PassFailed",
        [ANSWER_SILENT] = "NoController",   [ANSWER_NOT_ASKED] = "NotAsked",
        [ANSWER_MAY_NOT_ASK] = "MayNotAsk", [ANSWER_MAY_NOT_READ] = "MayNotRead"};
    K8sRef ref = policy_ref(request);
    return json_pack("{s:s,s:s,s:s}", "namespace", ref.ns, "name", ref.name, "answer",
                     names[request->answer]);
}
