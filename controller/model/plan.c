#include "controller/model/plan.h"

#include "common/number.h"

static void defaults_clear(Plan *plan) {
    vec_foreach (item, &plan->defaults) {
        free(item->now);
        free(item->value);
        reason_clear(&item->held);
    }
    vec_clear(&plan->defaults);
}

void plan_free(Plan *plan) {
    if (!plan)
        return;
    vec_foreach (topic, &plan->topics) {
        free(topic->partitions);
        vec_clear(&topic->trims);
        reason_clear(&topic->left_alone);
        reason_clear(&topic->blind);
        reason_clear(&topic->held);
    }
    vec_foreach (volume, &plan->volumes)
        vec_clear(&volume->loads);
    defaults_clear(plan);
    vec_clear(&plan->topics);
    vec_clear(&plan->volumes);
    vec_clear(&plan->lags);
    vec_clear(&plan->losses);
    strings_clear(&plan->reader_warnings);
    conditions_clear(&plan->conditions);
    vec_clear(&plan->actions);
    vec_foreach (reader, &plan->readers)
        if (reader->owns_positions)
            vec_clear(&reader->positions);
    vec_clear(&plan->readers);
    free(plan);
}

bool plan_is_in_doubt(const Plan *plan) {
    vec_foreach (topic, &plan->topics)
        if (topic->undecided)
            return true;
    return plan->policy->storage.managed && !plan->volumes.count;
}

int64_t topic_history_ms(const Plan *plan, const TopicPlan *topic) {
    /* Limits bite the largest partition first. */
    const PartitionHistory *largest = nullptr;
    vec_foreach (history, &topic->history->partitions)
        if (history->oldest_ms != UNKNOWN &&
            (!largest || partition_bytes(history->partition) > partition_bytes(largest->partition)))
            largest = history;
    return largest ? max64(plan->facts->now_ms - largest->oldest_ms, 0) : UNKNOWN;
}

int64_t original_value(const Topic *topic, Key key) {
    const Original *original = &topic->originals[key];
    return original->saved ? original->setting.value : topic->settings[key].value;
}

int64_t topic_plan_value(const TopicPlan *topic, Key key) {
    const Change *change = &topic->changes[key];
    return change->kind ? change->value : topic->topic->settings[key].value;
}

int64_t topic_value_in_force(const TopicPlan *topic, Key key) {
    return topic->applied ? topic_plan_value(topic, key) : topic->topic->settings[key].value;
}

int64_t topic_size_limit_in_force(const TopicPlan *topic) {
    return limit_lower(topic_value_in_force(topic, topic_size_key(topic->topic)),
                       topic_value_in_force(topic, KEY_RETENTION_BYTES));
}

bool topic_plan_sets(const TopicPlan *topic) {
    for (int key = 0; key < WRITTEN_KEY_COUNT; key++)
        if (topic->changes[key].kind)
            return true;
    return false;
}

bool topic_plan_changes(const TopicPlan *topic) {
    return topic_plan_sets(topic) || topic->trims.count;
}

bool topic_plan_lowers(const TopicPlan *topic, Key key) {
    return limit_is_below(topic_plan_value(topic, key), topic->topic->settings[key].value);
}

int64_t deleted_bytes_add(int64_t total, int64_t bytes) {
    return total == UNKNOWN || bytes == UNKNOWN ? UNKNOWN : add_saturating(total, bytes);
}
