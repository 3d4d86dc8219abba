#include "controller/plan/actions.h"

#include <inttypes.h>

#include "controller/plan/offsets/actions.h"
#include "controller/plan/offsets/offsets.h"

/* An apply removes each key of ours that it omits, so this has those that stay as well. */
json_t *kafka_topic_wanted_config(const TopicPlan *plan) {
    const Topic *topic = plan->topic;
    json_t *config = json_object();
    for (int key = 0; key < WRITTEN_KEY_COUNT; key++) {
        json_t *applied = json_at(topic->kafka_topic, "applied", key_name(key));
        const Original *original = &topic->originals[key];
        ChangeKind kind = plan->changes[key].kind;
        bool ours = applied || (original->saved && !original->lent && !plan->restored[key]);
        if (topic_key_owner(topic, key)) {
            if (applied)
                json_object_set(config, key_name(key), applied);
        } else if (kind == CHANGE_SET ||
                   (!kind && ours && !topic->pinned[key] && topic->settings[key].overridden)) {
            json_object_set_new(config, key_name(key),
                                json_textf("%" PRId64, topic_plan_value(plan, key)));
        }
    }
    return config;
}

bool kafka_topic_is_stale(const TopicPlan *topic) {
    AUTO_JSON *config = kafka_topic_wanted_config(topic);
    return !json_equal(config, json_at(topic->topic->kafka_topic, "applied"));
}

static void list_trims(Plan *plan) {
    vec_foreach (topic, &plan->topics)
        vec_foreach (trim, &topic->trims)
            vec_push(&plan->actions, {ACTION_TRIM, .partition = trim->partition, .topic = topic,
                                      .offset = trim->before});
}

static void list_broker_defaults(Plan *plan) {
    vec_foreach (item, &plan->defaults)
        if (item->kind)
            vec_push(&plan->actions, {ACTION_BROKER_DEFAULT, .broker_default = item});
}

static void add_changes(Plan *plan, ActionKind kind, TopicPlan *topic) {
    Action *action = vec_push(&plan->actions, {kind, .topic = topic});
    for (int key = 0; key < WRITTEN_KEY_COUNT; key++)
        action->corrects_drift |= topic->changes[key].kind && topic->history->writes.drifted[key];
}

static void list_settings(Plan *plan) {
    vec_foreach (topic, &plan->topics)
        if (!topic->topic->kafka_topic && topic_plan_sets(topic))
            add_changes(plan, ACTION_SETTINGS, topic);
}

/* They have a rate limit, so a change that must be withdrawn goes first, and one that replaces
 * another that still waits goes last. */
static void list_kafka_topics(Plan *plan) {
    for (int turn = 0; turn <= 2; turn++) {
        vec_foreach (topic, &plan->topics) {
            if (!topic->topic->kafka_topic || topic->block->code || topic->topic->error)
                continue;
            bool sets = topic_plan_sets(topic);
            if (turn == (sets ? 1 + topic->history->write_failed : 0) &&
                (sets || kafka_topic_is_stale(topic)))
                add_changes(plan, ACTION_KAFKA_TOPIC, topic);
        }
    }
}

/* Each adds the actions of its kinds, in the order of the kinds. */
static void (*const LISTS[])(Plan *) = {list_trims, list_broker_defaults, list_settings,
                                        list_kafka_topics, offsets_list_actions};

void actions_list(Plan *plan) {
    for (size_t i = 0; i < COUNT_OF(LISTS); i++)
        LISTS[i](plan);
    vec_foreach (action, &plan->actions) {
        const TopicPlan *topic = action->topic;
        if (plan->policy->dry_run ||
            (topic && (action->group ? offsets_are_dry_run(plan, topic) : topic->dry_run)))
            action->waits = REASON_DRY_RUN;
    }
}

void result_drop_refused(const Result *result, TopicPlan *topic) {
    for (int key = 0; key < WRITTEN_KEY_COUNT; key++)
        if (result->refused[key])
            topic->changes[key] = (Change){0};
}

static void take_result(Plan *plan, Result *result) {
    const Action *action = result->action;
    TopicPlan *topic = action->topic;
    if (action->group) {
        const GroupHistory *group =
            history_of_group(plan->history, facts_group(plan->facts, action->group));
        result->repeats = group && text_equal(group->error, result->error.message);
        return;
    }
    if (result->error.kind)
        *(topic ? &topic->error : &action->broker_default->error) = &result->error;
    if (!topic)
        return;
    if (action->kind != ACTION_TRIM)
        topic->unconfirmed =
            result->state == RESULT_QUEUED ? topic_plan_sets(topic) : result->state == RESULT_TAKEN;
    if (topic_plan_changes(topic) &&
        (result->state != RESULT_DONE || result->refused[topic_size_key(topic->topic)]))
        topic->applied = false;
    result_drop_refused(result, topic);
}

/* Whether the next look will show something new. */
static bool is_worth_a_look(const Plan *plan, const Result *result) {
    switch (result->action->kind) {
    case ACTION_TRIM:
        return result->error.kind == ERROR_DENIED;
    case ACTION_BROKER_DEFAULT: /* topics inherit it, and it may have a further step to take */
        return result->state == RESULT_DONE;
    case ACTION_EXTEND_OFFSET: /* a probe or a ledger is to follow */
        return result->state >= RESULT_DONE && plan->history->support.verdict != SUPPORT_HOLDS &&
               plan->history->support.verdict != SUPPORT_TESTING;
    case ACTION_SETTINGS:
    case ACTION_KAFKA_TOPIC:
        vec_foreach (item, &plan->defaults)
            if (item->awaits_topics && result->state >= RESULT_TAKEN)
                return true;
        return result->state == RESULT_TAKEN || result->value;
    default:
        return false;
    }
}

void actions_take_results(Plan *plan, const Results *results) {
    vec_foreach (topic, &plan->topics)
        if (topic_plan_changes(topic))
            topic->applied = !topic->dry_run && (topic_plan_sets(topic) || !topic->unconfirmed);
    vec_foreach (result, results) {
        take_result(plan, result);
        plan->urgent |= is_worth_a_look(plan, result);
    }
}
