#include "controller/runtime/release.h"

#include "controller/apply/apply.h"
#include "controller/observe/observe.h"
#include "controller/observe/owners/owners.h"
#include "controller/plan/changes.h"
#include "controller/plan/defaults/defaults.h"
#include "controller/plan/plan_write.h"
#include "controller/state/originals.h"

/* The cleaner's threads go back by halves. */
constexpr int MOST_DEFAULT_ROUNDS = 8;
/* A live controller saves other parts of the state meanwhile. */
constexpr int MOST_SAVES = 5;

Policy *release_policy(const char *ns, const char *name, const json_t *spec, Error *error) {
    /* With storage, sizes are read for the guard. Its priority is below any real policy's. */
    AUTO_JSON *object =
        json_pack("{s:{s:s,s:s},s:{s:O*,s:O*,s:O*,s:{s:s,s:s,s:i},s:i,s:s}}", "metadata",
                  "namespace", ns, "name", name, "spec", "kafka", json_at(spec, "kafka"),
                  "consumers", json_at(spec, "consumers"), "strimzi", json_at(spec, "strimzi"),
                  "storage", "capacity", "1Pi", "whenFull", "KeepUnread", "thresholdPercent", 80,
                  "priority", INT32_MIN, "interval", "30s");
    return policy_parse(object, error);
}

void release_lines_clear(ReleaseLines *lines) {
    vec_foreach (line, lines) {
        free(line->name);
        free(line->text);
    }
    vec_clear(lines);
}

/* Takes `text`. */
static void add_line(ReleaseLines *lines, const char *name, ReleaseResult result, char *text) {
    vec_push(lines, {text_copy(name), text, result});
}

void release_clear(Release *release) {
    pass_clear(&release->pass);
    state_free(TAKE(release->state));
}

State *release_load_state(K8sClient *client, const char *ns, const char *name, const json_t *live,
                          Deadline deadline, Error *error) {
    SCOPED(status_clear) Status status = status_of(live);
    State *state = state_load(client, ns, name, deadline, error);
    if (state && status.originals)
        state_expect(state);
    return state;
}

static Facts *observe(Pass *pass, const History *last, Error *error) {
    Release *release = pass->context;
    const Observer *observer = &pass->observer;
    AUTO(Facts) *facts = observe_cluster(observer, last, &pass->failure, error);
    if (!facts || !last)
        return TAKE(facts);
    state_free(release->state);
    release->state = release_load_state(observer->k8s, observer->ns, observer->policy->name,
                                        release->live, observer->deadline, error);
    if (!release->state || !owners_observe_once(observer, release->state, false, facts, error))
        return nullptr;
    if (state_has_gaps(release->state)) {
        AUTO(Policy) *applied = release->live ? policy_parse(release->live, nullptr) : nullptr;
        originals_note_lost(release->state, applied, facts);
    }
    return TAKE(facts);
}

static bool is_chosen(const Release *release, const TopicPlan *topic) {
    return !release->topic || (topic && text_equal(release->topic, topic->topic->name));
}

/* Defaults go first: a topic that lost its override before would inherit one of ours. */
static bool apply(Pass *pass, Error *) {
    const Release *release = pass->context;
    bool defaults_first = false;
    vec_foreach (action, &pass->plan->actions) {
        if (action->group || !release->writes || !is_chosen(release, action->topic) ||
            (action->topic && defaults_first))
            action->waits = REASON_EXCLUDED;
        else if (release->dry_run)
            action->waits = REASON_DRY_RUN;
        else if (!action->topic)
            defaults_first = true;
    }
    pass->results = apply_actions(&(Applier){pass->observer, .plan = pass->plan});
    return true;
}

bool release_begin(Release *release, Error *error) {
    static const Servers servers = {observe, pass_ask_brokers, apply};
    release->pass.servers = &servers;
    release->pass.context = release;
    return pass_run(&release->pass, error);
}

static bool run_pass(Release *release, bool writes, Error *error) {
    release->writes = writes;
    return pass_run(&release->pass, error) &&
           (release->pass.plan ||
            error_set(error, ERROR_FAILED, "the cluster or the clock has changed; run this again"));
}

/* `result` is null in a dry run. */
static void add_action(const Action *action, const Result *result, ReleaseLines *lines) {
    const TopicPlan *topic = action->topic;
    const char *name = topic ? topic->topic->name : action->broker_default->key;
    AUTO_FREE char *changes =
        topic ? topic_plan_changes_text(topic) : default_plan_text(action->broker_default);
    AUTO_FREE char *deletes =
        topic && topic->deletes_bytes ? describe_deleted_bytes(topic->deletes_bytes) : nullptr;
    if (result && result->error.kind)
        add_line(lines, name, RELEASE_FAILED, text_copy(result->error.message));
    else if (result && result->state != RESULT_DONE)
        add_line(lines, name, RELEASE_HELD, text_format("sent, but not in force yet: %s", changes));
    else if (*changes)
        add_line(lines, name, result ? RELEASE_DONE : RELEASE_PLANNED,
                 text_format("%s%s%s", changes, deletes ? "; deletes " : "", deletes ?: ""));
}

static void add_what_stays(const Release *release, const Plan *plan, ReleaseLines *lines) {
    vec_foreach (item, &plan->defaults)
        if (item->held.code && !release->topic)
            add_line(lines, item->key,
                     item->held.code == REASON_SUPERSEDED ? RELEASE_LEFT : RELEASE_HELD,
                     default_plan_text(item));
    vec_foreach (topic, &plan->topics) {
        const Topic *found = topic->topic;
        if (!is_chosen(release, topic) ||
            !originals_have_topic(release->state, plan->facts->cluster_id, found))
            continue;
        const char *heir = nullptr;
        for (int key = 0; key < WRITTEN_KEY_COUNT; key++) {
            const char *setter = topic_key_owner(found, key);
            heir = found->originals[key].saved && setter ? setter : heir;
        }
        if (found->error)
            add_line(lines, found->name, RELEASE_FAILED, text_copy(found->error));
        else if (topic->held.code)
            add_line(lines, found->name, RELEASE_HELD, text_copy(topic->held.text));
        else if (heir)
            add_line(lines, found->name, RELEASE_LEFT, text_format("policy %s sets it now", heir));
    }
    const char *unseen = plan->facts->topics_error;
    if (unseen && !release->topic)
        add_line(lines, "(hidden topics)", RELEASE_HELD, text_copy(unseen));
    if (plan->facts->defaults_error && !release->topic)
        add_line(lines, "(broker defaults)", RELEASE_FAILED,
                 text_copy(plan->facts->defaults_error));
}

static void add_lost_keys(const Release *release, const Topic *topic, ReleaseLines *lines) {
    SCOPED(strings_clear) Strings keys = {0};
    json_foreach_member (
        key, flag, originals_lost(release->state, release->pass.snapshot.facts->cluster_id, topic))
        strings_add(&keys, key);
    AUTO_FREE char *list = strings_join(&keys, ", ");
    if (keys.count)
        add_line(lines, topic ? topic->name : "(broker defaults)",
                 release->forget_lost ? RELEASE_LEFT : RELEASE_LOST,
                 text_format("no original is known for %s", list));
}

static void add_what_is_lost(const Release *release, const Plan *plan, ReleaseLines *lines) {
    vec_foreach (topic, &plan->topics)
        if (is_chosen(release, topic))
            add_lost_keys(release, topic->topic, lines);
    if (release->topic)
        return;
    add_lost_keys(release, nullptr, lines);
    if (state_has_gaps(release->state))
        add_line(lines, "(state)", release->forget_lost ? RELEASE_LEFT : RELEASE_LOST,
                 text_copy("a ConfigMap of the policy's state was deleted or emptied"));
}

static bool forget_what_is_back(Release *release, Error *error) {
    for (int saves = 1;; saves++) {
        if (!run_pass(release, false, error))
            return false;
        const Plan *plan = release->pass.plan;
        /* A controller that is only slow may still write the missing part from its memory. */
        if (state_has_gaps(release->state) && !release->forget_lost)
            return true;
        if (release->forget_lost)
            originals_forget_lost(release->state, plan->facts->cluster_id, release->topic);
        originals_update(release->state, plan);
        originals_note_policy(release->state, release->pass.observer.policy);
        AUTO_ERROR(cause);
        if (state_save(release->state, release->pass.observer.k8s, release->pass.observer.deadline,
                       &cause))
            return true;
        if (cause.kind != ERROR_CONFLICT || saves == MOST_SAVES)
            return error_copy(error, &cause);
    }
}

bool release_take(Release *release, ReleaseLines *lines, Error *error) {
    for (int round = 1;; round++) {
        if (!run_pass(release, true, error))
            return false;
        vec_foreach (result, &release->pass.results)
            add_action(result->action, result, lines);
        Results defaults = results_of_kind(&release->pass.results, ACTION_BROKER_DEFAULT);
        if (!defaults.count)
            break;
        vec_foreach (result, &defaults)
            if (result->error.kind || round == MOST_DEFAULT_ROUNDS)
                return error_set(
                    error, ERROR_FAILED,
                    "the topics stay as they are until the brokers' defaults are back");
    }
    const Plan *plan = release->pass.plan;
    vec_foreach (action, &plan->actions)
        if (action->waits == REASON_DRY_RUN)
            add_action(action, nullptr, lines);
    add_what_stays(release, plan, lines);
    add_what_is_lost(release, plan, lines);
    return release->dry_run || forget_what_is_back(release, error);
}
