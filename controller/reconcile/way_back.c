#include "controller/reconcile/way_back.h"

#include "controller/observe/originals.h"
#include "controller/plan/changes.h"
#include "controller/plan/defaults.h"
#include "controller/plan/plan_write.h"
#include "controller/reconcile/deliver.h"
#include "controller/reconcile/kafka_topics.h"

/* The cleaner's threads go back by halves. */
#define MOST_DEFAULT_ROUNDS 8
/* A live controller saves other parts of the state meanwhile. */
#define MOST_SAVES 5

Policy *way_back_policy(const char *ns, const char *name, const json_t *spec, Error *error) {
    /* With storage, sizes are read for the guard. Its priority is below any real policy's. */
    AUTO_JSON *object =
        json_pack("{s:{s:s,s:s},s:{s:O*,s:O*,s:O*,s:{s:s,s:s,s:i},s:i,s:s}}", "metadata",
                  "namespace", ns, "name", name, "spec", "kafka", json_at(spec, "kafka"),
                  "consumers", json_at(spec, "consumers"), "strimzi", json_at(spec, "strimzi"),
                  "storage", "capacity", "1Pi", "whenFull", "KeepUnread", "thresholdPercent", 80,
                  "priority", INT32_MIN, "interval", "30s");
    return policy_parse(object, error);
}

void back_lines_clear(BackLines *lines) {
    vec_foreach (line, lines) {
        free(line->name);
        free(line->text);
    }
    vec_clear(lines);
}

/* Takes `text`. */
static void add_line(BackLines *lines, const char *name, BackResult result, char *text) {
    vec_push(lines, {text_copy(name), text, result});
}

void way_back_clear(WayBack *way) {
    snapshot_free(TAKE(way->last));
    state_free(TAKE(way->state));
}

static bool load_state(WayBack *way, Error *error) {
    const Observer *observer = &way->observer;
    state_free(way->state);
    way->state =
        state_load(observer->k8s, observer->ns, observer->policy->name, observer->deadline, error);
    if (way->state)
        originals_expect(way->state, json_at(way->live, "status"));
    return way->state != NULL;
}

/* The plan borrows `way->last`. */
static Plan *look(WayBack *way, Error *error) {
    Snapshot *snapshot = observe_cluster(&way->observer, way->last, error);
    if (!snapshot)
        return NULL;
    snapshot_free(way->last);
    way->last = snapshot;
    if (!load_state(way, error) ||
        !owners_observe_as_given(&way->observer, way->state, snapshot, error))
        return NULL;
    if (state_has_gaps(way->state)) {
        AUTO(Policy) *applied = way->live ? policy_parse(way->live, NULL) : NULL;
        originals_note_lost(way->state, applied, snapshot);
    }
    return observe_and_plan(&way->observer, snapshot, error);
}

/* Returns whether a topic may inherit something else now. */
static bool put_back_defaults(const WayBack *way, const Plan *plan, BackLines *lines,
                              bool *failed) {
    bool wrote = false;
    vec_foreach (item, &plan->defaults) {
        if (!item->kind || way->topic)
            continue;
        AUTO_ERROR(error);
        if (way->dry_run) {
            add_line(lines, item->key, BACK_PLANNED, default_plan_text(item));
        } else if (deliver_default(way->observer.kafka, item, way->observer.deadline, &error)) {
            add_line(lines, item->key, BACK_DONE, default_plan_text(item));
            wrote = true;
        } else {
            add_line(lines, item->key, BACK_FAILED, text_copy(error.message));
            *failed = true;
        }
    }
    return wrote;
}

static bool is_chosen(const WayBack *way, const TopicPlan *topic) {
    return !way->topic || text_equal(way->topic, topic->topic->name);
}

static void put_back_topics(const WayBack *way, const Plan *plan, BackLines *lines) {
    SCOPED(deliveries_clear) Deliveries deliveries = {0};
    vec_foreach (topic, &plan->topics) {
        const Topic *found = topic->topic;
        bool stale = found->kafka_topic && !found->error && kafka_topic_is_stale(topic);
        if (is_chosen(way, topic) && (topic_plan_sets(topic) || stale))
            vec_push(&deliveries, {.topic = topic});
    }
    if (!way->dry_run)
        deliver_changes(way->observer.kafka, way->observer.k8s, &deliveries,
                        way->observer.deadline);
    vec_foreach (delivery, &deliveries) {
        const char *name = delivery->topic->topic->name;
        AUTO_FREE char *changes = topic_plan_changes_text(delivery->topic);
        AUTO_FREE char *deletes = describe_deleted_bytes(delivery->topic->deletes_bytes);
        if (delivery->error.kind)
            add_line(lines, name, BACK_FAILED, text_copy(delivery->error.message));
        else if (!way->dry_run && !delivery->confirmed)
            add_line(lines, name, BACK_HELD,
                     text_format("sent, but not in force yet: %s", changes));
        else if (*changes)
            add_line(lines, name, way->dry_run ? BACK_PLANNED : BACK_DONE,
                     delivery->topic->deletes_bytes
                         ? text_format("%s; deletes %s", changes, deletes)
                         : text_copy(changes));
    }
}

static void add_what_stays(const WayBack *way, const Plan *plan, BackLines *lines) {
    vec_foreach (item, &plan->defaults)
        if (item->held.code && !way->topic)
            add_line(lines, item->key, item->held.code == REASON_SUPERSEDED ? BACK_LEFT : BACK_HELD,
                     default_plan_text(item));
    vec_foreach (topic, &plan->topics) {
        const Topic *found = topic->topic;
        if (!is_chosen(way, topic) ||
            !originals_have_topic(way->state, plan->snapshot->cluster_id, found))
            continue;
        const char *heir = NULL;
        for (int key = 0; key < WRITTEN_KEY_COUNT; key++) {
            const char *setter = key_is_time(key) ? found->timed_by : found->sized_by;
            heir = found->originals[key].saved && setter ? setter : heir;
        }
        if (found->error)
            add_line(lines, found->name, BACK_FAILED, text_copy(found->error));
        else if (topic->held.code)
            add_line(lines, found->name, BACK_HELD, text_copy(topic->held.text));
        else if (heir)
            add_line(lines, found->name, BACK_LEFT, text_format("policy %s sets it now", heir));
    }
    const char *unseen = plan->snapshot->topics_error;
    if (unseen && !way->topic)
        add_line(lines, "(hidden topics)", BACK_HELD, text_copy(unseen));
    if (plan->snapshot->defaults_error && !way->topic)
        add_line(lines, "(broker defaults)", BACK_FAILED,
                 text_copy(plan->snapshot->defaults_error));
}

static void add_lost_keys(const WayBack *way, const Topic *topic, BackLines *lines) {
    SCOPED(strings_clear) Strings keys = {0};
    json_foreach_member (key, flag, originals_lost(way->state, way->last->cluster_id, topic))
        strings_add(&keys, key);
    AUTO_FREE char *list = strings_join(&keys, ", ");
    if (keys.count)
        add_line(lines, topic ? topic->name : "(broker defaults)",
                 way->forget_lost ? BACK_LEFT : BACK_LOST,
                 text_format("no original is known for %s", list));
}

static void add_what_is_lost(const WayBack *way, const Plan *plan, BackLines *lines) {
    vec_foreach (topic, &plan->topics)
        if (is_chosen(way, topic))
            add_lost_keys(way, topic->topic, lines);
    if (way->topic)
        return;
    add_lost_keys(way, NULL, lines);
    if (state_has_gaps(way->state))
        add_line(lines, "(state)", way->forget_lost ? BACK_LEFT : BACK_LOST,
                 text_copy("a ConfigMap of the policy's state was deleted or emptied"));
}

static bool forget_what_is_back(WayBack *way, Error *error) {
    for (int saves = 1;; saves++) {
        AUTO(Plan) *plan = look(way, error);
        if (!plan)
            return false;
        /* A controller that is only slow may still write the missing part from its memory. */
        if (state_has_gaps(way->state) && !way->forget_lost)
            return true;
        if (way->forget_lost)
            originals_forget_lost(way->state, plan->snapshot->cluster_id, way->topic);
        originals_update(way->state, plan);
        originals_note_policy(way->state, way->observer.policy);
        AUTO_ERROR(cause);
        if (state_save(way->state, way->observer.k8s, way->observer.deadline, &cause))
            return true;
        if (cause.kind != ERROR_CONFLICT || saves == MOST_SAVES)
            return error_copy(error, &cause);
    }
}

bool way_back_take(WayBack *way, BackLines *lines, Error *error) {
    /* Defaults go first: a topic that lost its override before would inherit one of ours. */
    for (int round = 1;; round++) {
        AUTO(Plan) *plan = look(way, error);
        if (!plan)
            return false;
        bool failed = false;
        bool wrote = put_back_defaults(way, plan, lines, &failed);
        if (failed || (wrote && round == MOST_DEFAULT_ROUNDS))
            return error_set(error, ERROR_FAILED,
                             "the topics stay as they are until the brokers' defaults are back");
        if (wrote)
            continue;
        put_back_topics(way, plan, lines);
        add_what_stays(way, plan, lines);
        add_what_is_lost(way, plan, lines);
        break;
    }
    return way->dry_run || forget_what_is_back(way, error);
}
