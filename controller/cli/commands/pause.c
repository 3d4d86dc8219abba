#include "controller/cli/commands/pausing.h"
#include "controller/cli/options/shared_options.h"
#include "controller/cli/screens/applied.h"
#include "controller/cli/screens/terminal.h"
#include "controller/model/policy/policy.h"
#include "controller/observe/owners/pauses.h"

/* The status names every topic only on a small cluster. */
static bool is_surely_unknown(const json_t *policy, const char *topic) {
    const json_t *listed = json_at(policy, "status", "topics");
    int64_t count = 0;
    json_foreach_member (state, number, json_at(policy, "status", "counts"))
        count += json_integer_or(number, 0);
    return !json_find(listed, "name", topic) && count && count == (int64_t)json_array_size(listed);
}

static void show(const Terminal *terminal, const char *policy, const char *topic, const char *end) {
    terminal_print(terminal, STYLE_PLAIN, "policy %s%s%s: ", policy, topic ? ", topic " : "",
                   topic ?: "");
    if (!end)
        terminal_line(terminal, STYLE_GOOD, "resumed");
    else if (text_equal(end, PAUSE_RELEASED))
        terminal_line(terminal, STYLE_WARN, "released");
    else
        terminal_line(terminal, STYLE_WARN, "paused until %s", end);
}

/* Shows every pause that is left, so that a resume does not promise too much. */
static void report(const json_t *policy, const char *topic, bool resumed) {
    Terminal terminal = terminal_open(stdout);
    const char *name = json_text_at(policy, "metadata", "name");
    const char *whole = json_text_at(policy, "metadata", "annotations", PAUSE_ANNOTATION);
    AUTO_JSON *topics = pauses_of_topics(policy);
    if (resumed)
        show(&terminal, name, topic, nullptr);
    if (!pause_is_over(whole, clock_wall_ms()))
        show(&terminal, name, nullptr, whole);
    json_foreach_member (other, end, topics)
        show(&terminal, name, other, json_string_value(end));
    if (topic && !resumed && is_surely_unknown(policy, topic))
        print_warning("policy %s knows no topic named %s", name, topic);
}

static bool run(Call *call, Error *error) {
    const char *topic = nullptr;
    bool resume = call_bool(call, "resume");
    int64_t for_ms = call_duration_ms(call, "for");
    if (!pausing_topic(call, &topic, error))
        return false;
    if (resume ? call_given(call, "for") : for_ms < SECOND_MS)
        return error_set(error, ERROR_INVALID, "give either --for, with 1s or more, or --resume");
    AUTO(K8sConfig) *config = call_k8s_config(call, error);
    if (!config)
        return false;
    AUTO(K8sClient) *client = k8s_client_new(config);
    const char *ns = call_namespace(call, config);
    AUTO_JSON *policies =
        applied_policies(client, ns, call_text(call, "policy"), deadline_never(nullptr), error);
    if (!policies)
        return false;
    AUTO_FREE char *end =
        resume ? nullptr : clock_format(clock_wall_ms() + for_ms + SECOND_MS - 1, 0);
    AUTO_JSON *changed = json_array();
    json_foreach (applied, policies) {
        K8sRef ref = K8S_REF(&POLICIES, ns, json_text_at(applied, "metadata", "name") ?: "");
        json_t *policy = pausing_set(client, ref, topic, end, error);
        if (!policy)
            return false;
        json_array_append_new(changed, policy);
        report(policy, topic, resume);
    }
    Deadline patience = deadline_after(call_duration_ms(call, "wait"), nullptr);
    json_foreach (policy, changed)
        if (!resume && !pausing_await(client, policy, patience))
            print_warning("no controller has confirmed the pause of policy %s; one that runs reads "
                          "it before its next write",
                          json_text_at(policy, "metadata", "name"));
    return true;
}

const Command pause_command = {
    .name = "pause",
    .summary = "Keep the controller's hands off for a while",
    .description =
        "Stops changes to settings, and trims, for one topic or for all, so that a fix by hand "
        "stays. Reporting and the care of offsets go on. Afterwards the policy applies again, "
        "through the guard.",
    .operands = "[TOPIC]",
    .most_operands = 1,
    .examples = EXAMPLES({"Leave one topic alone", "pause orders --for 2h"},
                         {"End that pause, or take back a released topic", "pause orders --resume"},
                         {"Stop every policy in a namespace", "pause --for 30m -n kafka"}),
    .options = OPTIONS(
        {"for", .type = OPTION_DURATION, .help = "How long the pause lasts"},
        {"resume", .type = OPTION_BOOL, .help = "End a pause or a release"},
        {"policy", .placeholder = "NAME", .help = "Only this policy, and not all in the namespace"},
        PAUSING_WAIT_OPTION),
    .shared = {&kubernetes_options},
    .run = run,
};
