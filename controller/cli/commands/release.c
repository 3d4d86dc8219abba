#include "controller/runtime/release.h"
#include "common/suggest.h"
#include "controller/cli/commands/pausing.h"
#include "controller/cli/commands/target.h"
#include "controller/cli/screens/table.h"
#include "controller/cli/screens/view.h"
#include "controller/observe/owners/pauses.h"
#include "controller/state/originals.h"

constexpr int64_t REQUEST_LIMIT_MS = 30 * SECOND_MS;
constexpr int64_t RELEASE_LIMIT_MS = 10 * MINUTE_MS;

typedef struct {
    Target target;
    char *name;
    json_t *live; /* the policy, or null if it is gone */
    Release release;
} Job;

static void job_clear(Job *job) {
    release_clear(&job->release);
    json_decref(job->live);
    free(job->name);
    target_clear(&job->target);
}

/* Adds the name if that policy's state has gaps. `live` may be null. */
static bool add_if_damaged(const Target *target, const char *name, const json_t *live,
                           Strings *names, Error *error) {
    if (strings_contain(names, name))
        return true;
    AUTO(State) *state = release_load_state(target->k8s, target->ns, name, live,
                                            deadline_after(REQUEST_LIMIT_MS, nullptr), error);
    if (!state)
        return false;
    if (state_has_gaps(state))
        strings_add(names, name);
    return true;
}

/* The policies that have originals, or had them in ConfigMaps that are gone. */
static bool list_policies(const Target *target, const char *chosen, Strings *names, Error *error) {
    Deadline deadline = deadline_after(REQUEST_LIMIT_MS, nullptr);
    SCOPED(strings_clear) Strings with_state = {0};
    if (!originals_list_policies(target->k8s, target->ns, deadline, names, error) ||
        !state_list_policies(target->k8s, target->ns, nullptr, deadline, &with_state, error))
        return false;
    AUTO_ERROR(cause);
    AUTO_JSON *live = k8s_list(target->k8s, K8S_REF(&POLICIES, target->ns, nullptr), (K8sFilter){0},
                               deadline, &cause);
    bool may_be_hidden = cause.kind == ERROR_DENIED && (chosen || names->count);
    if (!live && cause.kind != ERROR_NOT_FOUND && !may_be_hidden)
        return error_copy(error, &cause);
    bool has_trace = may_be_hidden;
    json_foreach (policy, json_at(live, "items")) {
        const char *name = json_text_at(policy, "metadata", "name") ?: "";
        if (chosen && !text_equal(chosen, name))
            continue;
        has_trace = true;
        SCOPED(status_clear) Status status = status_of(policy);
        if (status.originals && !add_if_damaged(target, name, policy, names, error))
            return false;
    }
    vec_foreach (name, &with_state) {
        if (chosen && !text_equal(chosen, *name))
            continue;
        has_trace = true;
        if (!add_if_damaged(target, *name, nullptr, names, error))
            return false;
    }
    return has_trace || names->count ||
           error_set(error, ERROR_NOT_FOUND,
                     "the namespace %s has no policy%s%s, and no state ConfigMap of one. If both "
                     "were deleted, the original settings are gone",
                     target->ns, chosen ? " " : "", chosen ?: "");
}

/* Leaves the name null if no policy has changed anything. */
static bool choose_policy(Job *job, const Call *call, Error *error) {
    const Target *target = &job->target;
    const char *name = call_text(call, "policy");
    SCOPED(strings_clear) Strings names = {0};
    if (!list_policies(target, name, &names, error))
        return false;
    Deadline deadline = deadline_after(REQUEST_LIMIT_MS, nullptr);
    AUTO_FREE char *list = suggest_list(&names);
    if (!name && names.count > 1)
        return error_set(error, ERROR_INVALID, "add --policy with %s", list);
    if (!name && !names.count)
        return true;
    job->name = text_copy(name ?: names.items[0]);
    AUTO_ERROR(cause);
    job->live = k8s_get(target->k8s, K8S_REF(&POLICIES, target->ns, job->name), deadline, &cause);
    if (!job->live && cause.kind != ERROR_NOT_FOUND)
        return error_copy(error, &cause);
    if (!job->live && names.count && !strings_contain(&names, job->name))
        return error_set(error, ERROR_INVALID, "policy %s has left nothing to put back; %s has",
                         job->name, list);
    job->release.live = job->live;
    job->release.state = state_load(target->k8s, target->ns, job->name, deadline, error);
    return job->release.state != nullptr;
}

/* The flags may lead to another cluster, and a topic's name may be mistyped. */
static bool check_first_look(const Job *job, Error *error) {
    const Facts *facts = job->release.pass.snapshot.facts;
    SCOPED(strings_clear) Strings clusters = originals_clusters(job->release.state);
    AUTO_FREE char *list = suggest_list(&clusters);
    if (clusters.count && !strings_contain(&clusters, facts->cluster_id ?: ""))
        return error_set(
            error, ERROR_INVALID,
            "policy %s changed the cluster %s, and this is %s; use --bootstrap-servers", job->name,
            list, facts->cluster_id ?: "one with no id");
    const char *topic = job->release.topic;
    return !topic || facts_topic(facts, topic) ||
           error_set(error, ERROR_INVALID, "there is no topic %s, or it is hidden from us", topic);
}

static json_t *mark_released(const Job *job, Error *error) {
    return pausing_set(job->target.k8s, K8S_REF(&POLICIES, job->target.ns, job->name),
                       job->release.topic, PAUSE_RELEASED, error);
}

static bool stop_controller(const Job *job, const Call *call, Error *error) {
    AUTO_JSON *paused = mark_released(job, error);
    if (!paused)
        return false;
    progress_show("Waiting for the controller to let go");
    if (!pausing_await(job->target.k8s, paused,
                       deadline_after(call_duration_ms(call, "wait"), nullptr)))
        print_warning("no controller has confirmed; one that runs reads the release before its "
                      "next write");
    return true;
}

static void show(const ReleaseLines *lines) {
    static const char *const words[] = {"put back", "planned", "left", "held", "failed", "lost"};
    static const Style styles[] = {STYLE_GOOD, STYLE_PLAIN, STYLE_DIM,
                                   STYLE_WARN, STYLE_BAD,   STYLE_BAD};
    Terminal terminal = terminal_open(stdout);
    AUTO(Table) *table = TABLE("NAME", "RESULT", "DETAIL");
    vec_foreach (line, lines) {
        table_cell(table, STYLE_PLAIN, "%s", line->name);
        table_cell(table, styles[line->result], "%s", words[line->result]);
        table_cell(table, STYLE_PLAIN, "%s", line->text);
    }
    progress_clear();
    if (lines->count)
        table_print(table, &terminal, 0);
}

static bool check_all_is_back(const ReleaseLines *lines, Error *error) {
    size_t unfinished = 0;
    vec_foreach (line, lines) {
        if (line->result == RELEASE_LOST)
            return error_set(error, ERROR_FAILED,
                             "original settings were lost with the state's ConfigMaps. Restore "
                             "those from a backup, or set what is lost by hand and run this again "
                             "with --forget-lost");
        unfinished += line->result >= RELEASE_HELD;
    }
    return !unfinished ||
           error_set(error, ERROR_FAILED, "%zu could not be put back yet; run this again later",
                     unfinished);
}

/* With no controller to do it, deleting the state would later look like a loss. A user who may not
 * write the status leaves it to the controller. */
static void unmark_originals(const Job *job) {
    const State *state = job->release.state;
    SCOPED(status_clear) Status status = status_of(job->live);
    if (!status.originals || !state_is_saved(state) || originals_standing(state))
        return;
    AUTO_JSON *patch = json_pack("{s:{s:n}}", "status", "originals");
    json_decref(k8s_merge_patch(job->target.k8s,
                                K8S_REF(&POLICIES, job->target.ns, job->name, "status"), patch,
                                deadline_after(REQUEST_LIMIT_MS, nullptr), nullptr));
}

static void say_nothing_is_left(const char *ns) {
    Terminal terminal = terminal_open(stdout);
    terminal_line(&terminal, STYLE_PLAIN, "Nothing to put back in the namespace %s.", ns);
}

static bool put_back(Job *job, const Call *call, Error *error) {
    bool holds_controller = job->live && !job->release.dry_run;
    Deadline sampled = deadline_after(SECOND_MS, nullptr);
    if (holds_controller && !stop_controller(job, call, error))
        return false;
    deadline_wait(sampled, nullptr);
    progress_show("Putting settings back");
    SCOPED(release_lines_clear) ReleaseLines lines = {0};
    job->release.pass.observer.deadline = deadline_after(RELEASE_LIMIT_MS, nullptr);
    bool ended = release_take(&job->release, &lines, error);
    show(&lines);
    if (!ended)
        return false;
    if (!lines.count)
        say_nothing_is_left(job->target.ns);
    if (holds_controller) {
        unmark_originals(job);
        /* A new request makes the controller read the state again. */
        AUTO_JSON *marked = mark_released(job, error);
        if (!marked)
            return false;
        Terminal terminal = terminal_open(stdout);
        const char *topic = job->release.topic;
        AUTO_FREE char *resume = view_resume_command(call->program, marked, topic);
        terminal_paragraph(&terminal, STYLE_PLAIN, "", "Policy %s leaves %s alone until `%s`.",
                           job->name, topic ?: "the cluster", resume);
    }
    return check_all_is_back(&lines, error);
}

static bool run(Call *call, Error *error) {
    SCOPED(job_clear)
    Job job = {.release.dry_run = call_bool(call, "dry-run"),
               .release.forget_lost = call_bool(call, "forget-lost")};
    Target *target = &job.target;
    if (!pausing_topic(call, &job.release.topic, error))
        return false;
    if (!target_open_kubernetes(target, call, error) || !choose_policy(&job, call, error))
        return false;
    const json_t *spec = job.release.state
                             ? json_at(job.live, "spec") ?: originals_policy_spec(job.release.state)
                             : nullptr;
    if (!spec && job.release.state && state_has_gaps(job.release.state))
        return error_set(
            error, ERROR_FAILED,
            "policy %s is deleted, and so is the ConfigMap that said how it connected. "
            "Restore that, or apply the policy again with spec.suspend",
            job.name);
    if (!spec) {
        say_nothing_is_left(target->ns);
        return true;
    }
    target->policy = release_policy(target->ns, job.name, spec, error);
    if (!target->policy || !target_connect(target, call, error))
        return false;
    job.release.pass.observer = (Observer){target->policy, target->kafka, target->k8s, target->ns,
                                           .deadline = deadline_after(RELEASE_LIMIT_MS, nullptr)};
    progress_show("Reading the cluster");
    return release_begin(&job.release, error) && check_first_look(&job, error) &&
           put_back(&job, call, error);
}

const Command release_command = {
    .name = "release",
    .summary = "Put back the settings that a policy found",
    .description =
        "Gives one topic, or all topics and the brokers' defaults, the settings that they had "
        "before the policy's first write. A change that could delete unread records is held, and "
        "the exit code is then 1, as it is when originals are lost.\n"
        "It also works after the policy is deleted. A policy that still exists is marked, and "
        "leaves alone what was released until `pause --resume`.",
    .operands = "[TOPIC]",
    .most_operands = 1,
    .examples = EXAMPLES({"See what would change", "release --dry-run"},
                         {"Give one topic its old settings", "release orders"},
                         {"Undo a deleted policy through a forwarded port",
                          "release --policy main --bootstrap-servers localhost:9092"}),
    .options = OPTIONS(
        {"policy", .placeholder = "NAME", .help = "The policy, if several have changed settings"},
        {"dry-run", .type = OPTION_BOOL, .help = "Show the changes, and make none"},
        {"forget-lost", .type = OPTION_BOOL,
         .help =
             "Give up originals whose ConfigMap was deleted, and leave those settings as they are"},
        PAUSING_WAIT_OPTION),
    .shared = {&kubernetes_options, &kafka_options},
    .run = run,
};
