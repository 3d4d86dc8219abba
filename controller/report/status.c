#include "controller/report/status.h"

#include "controller/apply/pass.h"
#include "controller/plan/changes.h"
#include "controller/plan/unmatched.h"
#include "controller/report/losses.h"
#include "controller/report/status_write.h"

constexpr int TOPICS_IN_STATUS = 100;
constexpr int VOLUMES_IN_STATUS = 500;
constexpr int LONGEST_MESSAGE_BYTES = 1024;

static const char *const SAFETY_CONDITIONS[] = {"DiskSafe", "RecordsSafe", "OffsetsSafe"};

static json_t *bounded_text(const char *text) {
    AUTO_FREE char *bounded = text_valid_utf8(text, LONGEST_MESSAGE_BYTES);
    return json_string(bounded);
}

static void add_condition(json_t *status, const char *type, ConditionStatus state,
                          ReasonCode reason, const char *message) {
    json_array_append_new(
        json_at(status, "conditions"),
        json_pack("{s:s,s:s,s:o,s:o}", "type", type, "status", condition_status_name(state),
                  "reason", json_string(reason_name(reason)), "message", bounded_text(message)));
}

/* The three that kstatus reads: at most one of them is True. */
static void add_progress(json_t *status, const char *holding, ReasonCode reason,
                         const char *message) {
    static const char *const types[] = {"Ready", "Reconciling", "Stalled"};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        bool holds = text_equal(types[i], holding);
        add_condition(status, types[i], holds ? STATUS_TRUE : STATUS_FALSE, reason,
                      holds || i == 0 ? message : "");
    }
}

static char *describe_in_force(const TopicPlan *topic) {
    AUTO_FREE char *time =
        key_format(KEY_RETENTION_MS, topic_value_in_force(topic, KEY_RETENTION_MS));
    AUTO_FREE char *size = key_format(KEY_RETENTION_BYTES, topic_size_limit_in_force(topic));
    const char *timed_by = topic->topic->timed_by;
    const char *sized_by = topic->topic->sized_by;
    return text_format("retention.ms %s%s%s, %s %s%s%s", time, timed_by ? " from policy " : "",
                       timed_by ?: "", key_name(topic_size_key(topic->topic)), size,
                       sized_by ? " from policy " : "", sized_by ?: "");
}

static bool is_superseded(const Pass *pass, const TopicPlan *topic) {
    return (topic->topic->timed_by && topic->rule->retention != RETENTION_UNMANAGED) ||
           (topic->topic->sized_by && pass->policy->storage.managed);
}

static json_t *topic_entry(const Pass *pass, const TopicPlan *topic, TopicState state) {
    const Error *error = &pass_result(pass, topic)->error;
    ReasonCode reason = REASON_IN_SYNC;
    AUTO_FREE char *message = nullptr;
    if (state == TOPIC_FAILED && (error->kind || topic->topic->error)) {
        reason = error->kind ? REASON_WRITE_FAILED : REASON_CONFIG_UNREADABLE;
        message = text_copy(error->message ?: topic->topic->error);
    } else if (state == TOPIC_PENDING) {
        reason = topic->topic->kafka_topic ? REASON_AWAITING_STRIMZI : REASON_NOT_READ_BACK;
        reason = topic->dry_run ? REASON_DRY_RUN : reason;
        message = topic_plan_changes_text(topic);
    } else if (state == TOPIC_APPLIED) {
        reason = is_superseded(pass, topic) ? REASON_SUPERSEDED : reason;
        message = describe_in_force(topic);
    } else {
        const Reason *why = state == TOPIC_LEFT_ALONE ? &topic->left_alone : &topic->held;
        reason = why->code;
        message = text_copy(why->text);
    }
    return json_pack("{s:o,s:s,s:o,s:o}", "name", json_text(topic->topic->name), "state",
                     topic_state_name(state), "reason", json_string(reason_name(reason)), "message",
                     bounded_text(message));
}

static json_t *list_topics(const Pass *pass) {
    /* Topics that were spared from a wildcard may surprise, so they come before those in sync. */
    static const TopicState order[] = {TOPIC_FAILED, TOPIC_HELD, TOPIC_PENDING, TOPIC_LEFT_ALONE,
                                       TOPIC_APPLIED};
    json_t *entries = json_array();
    for (size_t i = 0; i < COUNT_OF(order); i++)
        vec_foreach (topic, &pass->plan->topics)
            if (json_array_size(entries) < TOPICS_IN_STATUS &&
                pass_topic_state(pass, topic) == order[i])
                json_array_append_new(entries, topic_entry(pass, topic, order[i]));
    return entries;
}

static json_t *volume_entry(const VolumePlan *plan) {
    const Volume *volume = plan->volume;
    bool known = plan->capacity_bytes != UNKNOWN;
    json_t *message = json_text(volume->doubt ?: volume->note);
    if (volume->offline || plan->backlog_group) {
        json_decref(message);
        message = volume->offline
                      ? json_string("it does not answer, and keeps its capacity")
                      : json_textf("the backlog of group \"%.255s\" costs other topics history",
                                   plan->backlog_group->name);
    }
    return json_pack("{s:o,s:i,s:o*,s:o*,s:s*,s:s*,s:I,s:o*}", "id", json_text(volume->id),
                     "broker", volume->broker, "logDir", json_text(volume->log_dir), "claim",
                     json_text(volume->claim), "capacity",
                     known ? QUANTITY_TEXT(plan->capacity_bytes) : nullptr, "budget",
                     known ? QUANTITY_TEXT(plan->budget_bytes) : nullptr, "replicas",
                     (json_int_t)plan->sized_replicas, "message", message);
}

/* False if one of them failed. */
static bool add_defaults(json_t *status, const Pass *pass, Buffer *message) {
    bool failed = false;
    json_foreach (entry, pass->defaults) {
        const char *state = json_text_at(entry, "state");
        failed |= text_equal(state, topic_state_name(TOPIC_FAILED));
        if (!text_equal(state, topic_state_name(TOPIC_APPLIED)))
            buffer_printf(message, "; %s: %s", json_text_at(entry, "name"),
                          json_text_at(entry, "reason"));
    }
    if (json_array_size(pass->defaults))
        json_object_set(status, "brokerDefaults", pass->defaults);
    return !failed;
}

static void add_readiness(json_t *status, const Pass *pass, const json_int_t *counts) {
    const json_t *first = json_array_get(json_at(status, "topics"), 0);
    SCOPED(buffer_clear) Buffer message = {0};
    for (int state = 0; state < TOPIC_STATE_COUNT; state++) {
        static const char *const words[] = {"failed", "held", "pending", "applied", "left alone"};
        if (counts[state] || state == TOPIC_APPLIED)
            buffer_printf(&message, "%s%lld %s", message.length ? ", " : "topics: ", counts[state],
                          words[state]);
    }
    if (counts[TOPIC_FAILED])
        buffer_printf(&message, "; %s: %s", json_text_at(first, "name"),
                      json_text_at(first, "message"));
    bool unconfirmed = false;
    vec_foreach (topic, &pass->plan->topics)
        unconfirmed |= pass_result(pass, topic)->unconfirmed;
    /* A held change does not count against Ready, or a slow consumer would block a GitOps sync. */
    if (!add_defaults(status, pass, &message))
        add_progress(status, "Reconciling", REASON_DEFAULTS_FAILED, message.data);
    else if (counts[TOPIC_FAILED] || unconfirmed)
        add_progress(status, "Reconciling",
                     counts[TOPIC_FAILED] ? REASON_TOPICS_FAILED : REASON_NOT_READ_BACK,
                     message.data);
    else
        add_progress(status, "Ready", pass->policy->dry_run ? REASON_DRY_RUN : REASON_RECONCILED,
                     message.data);
}

bool status_report_plan(Pass *pass, Error *error) {
    const Plan *plan = pass->plan;
    json_int_t counts[TOPIC_STATE_COUNT] = {0};
    vec_foreach (topic, &plan->topics)
        counts[pass_topic_state(pass, topic)]++;
    AUTO_JSON *status =
        json_pack("{s:[],s:o*,s:s*,s:{s:I,s:I,s:I,s:I,s:I},s:[],s:o,s:o}", "conditions",
                  "clusterId", json_text(plan->snapshot->cluster_id), "lastHandledReconcileAt",
                  pass->session->requested_at, "counts", "applied", counts[TOPIC_APPLIED], "held",
                  counts[TOPIC_HELD], "pending", counts[TOPIC_PENDING], "failed",
                  counts[TOPIC_FAILED], "leftAlone", counts[TOPIC_LEFT_ALONE], "volumes", "topics",
                  list_topics(pass), "losses", losses_latest(pass->session->state));
    for (size_t i = 0; i < plan->volumes.count && i < VOLUMES_IN_STATUS; i++)
        json_array_append_new(json_at(status, "volumes"), volume_entry(&plan->volumes.items[i]));
    json_put_if_any(status, "warnings", unmatched_patterns(plan));
    add_readiness(status, pass, counts);
    vec_foreach (condition, &plan->conditions)
        add_condition(status, condition->type, condition->status, condition->reason,
                      condition->message);
    return status_write(pass, status, error);
}

bool status_report_standing(Pass *pass, Standing standing, ReasonCode reason, const char *message,
                            Error *error) {
    static const char *const holding[] = {"Reconciling", "Stalled", nullptr};
    /* What was last found stays, so that nothing is forgotten while Kafka is away. */
    AUTO_JSON *status = json_deep_copy(status_current(pass)) ?: json_object();
    json_object_set_new(status, "conditions", json_array());
    if (pass->snapshot)
        json_object_set_new(status, "clusterId", json_text(pass->snapshot->cluster_id ?: ""));
    add_progress(status, holding[standing], reason, message);
    for (size_t i = 0; i < COUNT_OF(SAFETY_CONDITIONS); i++)
        add_condition(status, SAFETY_CONDITIONS[i], STATUS_UNKNOWN, reason,
                      "not checked; see Ready");
    return status_write(pass, status, error);
}
