#include "controller/runtime/release.h"

#include "controller/apply/deliver.h"
#include "controller/apply/kafka_topics.h"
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
    snapshot_free(TAKE(release->last));
    state_free(TAKE(release->state));
}

static bool load_state(Release *release, Error *error) {
    const Observer *observer = &release->observer;
    state_free(release->state);
    release->state =
        state_load(observer->k8s, observer->ns, observer->policy->name, observer->deadline, error);
    if (release->state)
        originals_expect(release->state, json_at(release->live, "status"));
    return release->state != nullptr;
}

/* The plan borrows `release->last`. */
static Plan *look(Release *release, Error *error) {
    Snapshot *snapshot = observe_cluster(&release->observer, release->last, error);
    if (!snapshot)
        return nullptr;
    snapshot_free(release->last);
    release->last = snapshot;
    if (!load_state(release, error) ||
        !owners_observe_as_given(&release->observer, release->state, snapshot, error))
        return nullptr;
    if (state_has_gaps(release->state)) {
        AUTO(Policy) *applied = release->live ? policy_parse(release->live, nullptr) : nullptr;
        originals_note_lost(release->state, applied, snapshot);
    }
    return observe_and_plan(&release->observer, snapshot, error);
}

/* Returns whether a topic may inherit something else now. */
static bool put_back_defaults(const Release *release, const Plan *plan, ReleaseLines *lines,
                              bool *failed) {
    bool wrote = false;
    vec_foreach (item, &plan->defaults) {
        if (!item->kind || release->topic)
            continue;
        AUTO_ERROR(error);
        if (release->dry_run) {
            add_line(lines, item->key, RELEASE_PLANNED, default_plan_text(item));
        } else if (deliver_default(release->observer.kafka, item, release->observer.deadline,
                                   &error)) {
            add_line(lines, item->key, RELEASE_DONE, default_plan_text(item));
            wrote = true;
        } else {
            add_line(lines, item->key, RELEASE_FAILED, text_copy(error.message));
            *failed = true;
        }
    }
    return wrote;
}

static bool is_chosen(const Release *release, const TopicPlan *topic) {
    return !release->topic || text_equal(release->topic, topic->topic->name);
}

static void put_back_topics(const Release *release, const Plan *plan, ReleaseLines *lines) {
    SCOPED(deliveries_clear) Deliveries deliveries = {0};
    vec_foreach (topic, &plan->topics) {
        const Topic *found = topic->topic;
        bool stale = found->kafka_topic && !found->error && kafka_topic_is_stale(topic);
        if (is_chosen(release, topic) && (topic_plan_sets(topic) || stale))
            vec_push(&deliveries, {.topic = topic});
    }
    if (!release->dry_run)
        deliver_changes(release->observer.kafka, release->observer.k8s, &deliveries,
                        release->observer.deadline);
    vec_foreach (delivery, &deliveries) {
        const char *name = delivery->topic->topic->name;
        AUTO_FREE char *changes = topic_plan_changes_text(delivery->topic);
        AUTO_FREE char *deletes = describe_deleted_bytes(delivery->topic->deletes_bytes);
        if (delivery->error.kind)
            add_line(lines, name, RELEASE_FAILED, text_copy(delivery->error.message));
        else if (!release->dry_run && !delivery->confirmed)
            add_line(lines, name, RELEASE_HELD,
                     text_format("sent, but not in force yet: %s", changes));
        else if (*changes)
            add_line(lines, name, release->dry_run ? RELEASE_PLANNED : RELEASE_DONE,
                     delivery->topic->deletes_bytes
                         ? text_format("%s; deletes %s", changes, deletes)
                         : text_copy(changes));
    }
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
            !originals_have_topic(release->state, plan->snapshot->cluster_id, found))
            continue;
        const char *heir = nullptr;
        for (int key = 0; key < WRITTEN_KEY_COUNT; key++) {
            const char *setter = key_is_time(key) ? found->timed_by : found->sized_by;
            heir = found->originals[key].saved && setter ? setter : heir;
        }
        if (found->error)
            add_line(lines, found->name, RELEASE_FAILED, text_copy(found->error));
        else if (topic->held.code)
            add_line(lines, found->name, RELEASE_HELD, text_copy(topic->held.text));
        else if (heir)
            add_line(lines, found->name, RELEASE_LEFT, text_format("policy %s sets it now", heir));
    }
    const char *unseen = plan->snapshot->topics_error;
    if (unseen && !release->topic)
        add_line(lines, "(hidden topics)", RELEASE_HELD, text_copy(unseen));
    if (plan->snapshot->defaults_error && !release->topic)
        add_line(lines, "(broker defaults)", RELEASE_FAILED,
                 text_copy(plan->snapshot->defaults_error));
}

static void add_lost_keys(const Release *release, const Topic *topic, ReleaseLines *lines) {
    SCOPED(strings_clear) Strings keys = {0};
    json_foreach_member (key, flag,
                         originals_lost(release->state, release->last->cluster_id, topic))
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
        AUTO(Plan) *plan = look(release, error);
        if (!plan)
            return false;
        /* A controller that is only slow may still write the missing part from its memory. */
        if (state_has_gaps(release->state) && !release->forget_lost)
            return true;
        if (release->forget_lost)
            originals_forget_lost(release->state, plan->snapshot->cluster_id, release->topic);
        originals_update(release->state, plan);
        originals_note_policy(release->state, release->observer.policy);
        AUTO_ERROR(cause);
        if (state_save(release->state, release->observer.k8s, release->observer.deadline, &cause))
            return true;
        if (cause.kind != ERROR_CONFLICT || saves == MOST_SAVES)
            return error_copy(error, &cause);
    }
}

bool release_take(Release *release, ReleaseLines *lines, Error *error) {
    /* Defaults go first: a topic that lost its override before would inherit one of ours. */
    for (int round = 1;; round++) {
        AUTO(Plan) *plan = look(release, error);
        if (!plan)
            return false;
        bool failed = false;
        bool wrote = put_back_defaults(release, plan, lines, &failed);
        if (failed || (wrote && round == MOST_DEFAULT_ROUNDS))
            return error_set(error, ERROR_FAILED,
                             "the topics stay as they are until the brokers' defaults are back");
        if (wrote)
            continue;
        put_back_topics(release, plan, lines);
        add_what_stays(release, plan, lines);
        add_what_is_lost(release, plan, lines);
        break;
    }
    return release->dry_run || forget_what_is_back(release, error);
}
