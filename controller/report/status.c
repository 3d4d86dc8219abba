#include "controller/report/status.h"

#include "controller/plan/changes.h"
#include "controller/plan/defaults/defaults.h"
#include "controller/plan/warnings.h"
#include "controller/report/losses.h"
#include "controller/report/status_write.h"

constexpr int TOPICS_IN_STATUS = 100;
constexpr int VOLUMES_IN_STATUS = 500;

/* The three that kstatus reads: at most one of them is True. */
static void add_progress(Status *status, ConditionType holding, ReasonCode reason,
                         const char *message) {
    for (ConditionType type = CONDITION_READY; type <= CONDITION_STALLED; type++)
        conditions_add(&status->conditions, type, type == holding ? STATUS_TRUE : STATUS_FALSE,
                       reason, type == holding || type == CONDITION_READY ? message : "");
}

static StatusEntry entry_of(const char *name, TopicState state, ReasonCode reason,
                            const char *text) {
    return (StatusEntry){text_copy(name), text_valid_utf8(text, LONGEST_MESSAGE_BYTES), state,
                         reason};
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

static StatusEntry topic_entry(const Plan *plan, const TopicPlan *topic, TopicState state) {
    const Topic *found = topic->topic;
    if (topic->error)
        return entry_of(found->name, state, REASON_WRITE_FAILED, topic->error->message);
    if (state == TOPIC_FAILED && found->error)
        return entry_of(found->name, state, REASON_CONFIG_UNREADABLE, found->error);
    if (state == TOPIC_PENDING) {
        AUTO_FREE char *changes = topic_plan_changes_text(topic);
        ReasonCode wait = found->kafka_topic ? REASON_AWAITING_STRIMZI : REASON_NOT_READ_BACK;
        return entry_of(found->name, state, topic->dry_run ? REASON_DRY_RUN : wait, changes);
    }
    if (state == TOPIC_APPLIED) {
        AUTO_FREE char *limits = describe_in_force(topic);
        bool superseded = (found->timed_by && topic->rule->retention != RETENTION_UNMANAGED) ||
                          (found->sized_by && plan->policy->storage.managed);
        return entry_of(found->name, state, superseded ? REASON_SUPERSEDED : REASON_IN_SYNC,
                        limits);
    }
    const Reason *why = state == TOPIC_LEFT_ALONE ? &topic->left_alone : &topic->held;
    return entry_of(found->name, state, why->code, why->text);
}

static StatusEntry default_entry(const Plan *plan, const DefaultPlan *item) {
    AUTO_FREE char *text = default_plan_text(item);
    if (item->error)
        return entry_of(item->key, TOPIC_FAILED, REASON_WRITE_FAILED, item->error->message);
    if (item->held.code)
        return entry_of(item->key, item->held.code == REASON_UNREADABLE ? TOPIC_FAILED : TOPIC_HELD,
                        item->held.code, text);
    return item->kind && plan->policy->dry_run
               ? entry_of(item->key, TOPIC_PENDING, REASON_DRY_RUN, text)
               : entry_of(item->key, TOPIC_APPLIED, REASON_IN_SYNC, text);
}

static StatusVolume volume_entry(const VolumePlan *plan) {
    const Volume *volume = plan->volume;
    bool known = plan->capacity_bytes != UNKNOWN;
    char *message = text_copy(volume->offline ? "it does not answer, and keeps its capacity"
                                              : volume->doubt ?: volume->note);
    if (plan->backlog_reader && !volume->offline)
        text_replace(&message,
                     text_format("the backlog of group \"%.255s\" costs other topics history",
                                 plan->backlog_reader->name));
    return (StatusVolume){text_copy(volume->id),
                          text_copy(volume->log_dir),
                          text_copy(volume->claim),
                          known ? quantity_format(plan->capacity_bytes) : nullptr,
                          known ? quantity_format(plan->budget_bytes) : nullptr,
                          message,
                          volume->broker,
                          (int64_t)plan->sized_replicas};
}

static void add_readiness(Status *status, const Plan *plan) {
    static const char *const words[] = {"failed", "held", "pending", "left alone", "applied"};
    static const TopicState order[] = {TOPIC_FAILED, TOPIC_HELD, TOPIC_PENDING, TOPIC_APPLIED,
                                       TOPIC_LEFT_ALONE};
    const int64_t *counts = status->counts.by_state;
    SCOPED(buffer_clear) Buffer message = {};
    for (size_t i = 0; i < COUNT_OF(order); i++)
        if (counts[order[i]] || order[i] == TOPIC_APPLIED)
            buffer_printf(&message, "%s%lld %s",
                          message.length ? ", " : "topics: ", (long long)counts[order[i]],
                          words[order[i]]);
    /* A held change does not count against Ready, or a slow consumer would block a GitOps sync. */
    ReasonCode trouble = REASON_NONE;
    vec_foreach (topic, &plan->topics)
        trouble = topic->unconfirmed ? REASON_NOT_READ_BACK : trouble;
    if (counts[TOPIC_FAILED]) {
        buffer_printf(&message, "; %s: %s", status->topics.items->name,
                      status->topics.items->message);
        trouble = REASON_TOPICS_FAILED;
    }
    vec_foreach (entry, &status->defaults) {
        trouble = entry->state == TOPIC_FAILED ? REASON_DEFAULTS_FAILED : trouble;
        if (entry->state != TOPIC_APPLIED)
            buffer_printf(&message, "; %s: %s", entry->name, reason_name(entry->reason));
    }
    add_progress(status, trouble ? CONDITION_RECONCILING : CONDITION_READY,
                 trouble
                     ?: plan->policy->dry_run ? REASON_DRY_RUN
                                              : REASON_RECONCILED,
                 message.data);
}

bool status_report_plan(Reporter *reporter, const Plan *plan, Error *error) {
    SCOPED(status_clear)
    Status status = {.cluster_id = text_copy(plan->facts->cluster_id),
                     .requested_at = text_copy(plan->policy->requested_at),
                     .warnings = plan_warnings(plan)};
    for (TopicState state = 0; state < TOPIC_STATES; state++) {
        vec_foreach (topic, &plan->topics) {
            if (topic_plan_state(topic) != state)
                continue;
            status.counts.by_state[state]++;
            if (status.topics.count < TOPICS_IN_STATUS)
                vec_push(&status.topics, topic_entry(plan, topic, state));
        }
    }
    vec_foreach (item, &plan->defaults)
        vec_push(&status.defaults, default_entry(plan, item));
    for (size_t i = 0; i < plan->volumes.count && i < VOLUMES_IN_STATUS; i++)
        vec_push(&status.volumes, volume_entry(&plan->volumes.items[i]));
    losses_add_latest(reporter->state, &status);
    add_readiness(&status, plan);
    vec_foreach (condition, &plan->conditions)
        conditions_add(&status.conditions, condition->type, condition->status, condition->reason,
                       condition->message);
    return status_write(reporter, &status, error);
}

bool status_report_standing(Reporter *reporter, const Facts *facts, ConditionType holding,
                            ReasonCode reason, const char *message, Error *error) {
    /* What was last found stays, so that nothing is forgotten while Kafka is away. */
    AUTO_JSON *current = json_pack("{s:o}", "status", status_to_json(&reporter->status));
    SCOPED(status_clear) Status status = status_of(current);
    conditions_clear(&status.conditions);
    if (facts)
        text_replace(&status.cluster_id, text_copy(facts->cluster_id ?: ""));
    add_progress(&status, holding, reason, message);
    for (ConditionType type = CONDITION_DISK_SAFE; type < CONDITION_COUNT; type++)
        conditions_add(&status.conditions, type, STATUS_UNKNOWN, reason, "not checked; see Ready");
    return status_write(reporter, &status, error);
}
