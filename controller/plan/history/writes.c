#include "controller/plan/history/writes.h"

#include "common/number.h"

/* One broker may show the old value after another showed ours. */
constexpr int64_t CONFIRMED_LAG_MS = 3 * SECOND_MS;
constexpr int64_t UNCONFIRMED_LAG_MS = 15 * SECOND_MS;
/* A tool that reverts us does so within minutes. Fighting it would only make the limit flap. */
constexpr int MOST_REVERTS = 3;
constexpr int64_t REVERT_WINDOW_MS = HOUR_MS;
constexpr int64_t REVERT_PAUSE_MS = 6 * HOUR_MS;
constexpr int64_t TRIM_RETRY_MS = 10 * MINUTE_MS;

static void count_revert(Reverts *reverts, const char *key, int64_t now_ms) {
    int before = now_ms - reverts->last_ms < REVERT_WINDOW_MS ? reverts->count : 0;
    *reverts = (Reverts){before + 1, now_ms, key};
}

static void block_if_reverted(const Reverts *reverts, Reason *block, int64_t now_ms) {
    if (reverts->count < MOST_REVERTS || now_ms - reverts->last_ms >= REVERT_PAUSE_MS)
        return;
    AUTO_FREE char *until = clock_format(reverts->last_ms + REVERT_PAUSE_MS, 0);
    reason_give(block, REASON_REVERTED,
                "something else has changed %s back %d times, so it is not written before %s; stop "
                "that tool or leave the setting to it, then set the annotation %s",
                reverts->key, reverts->count, until, REQUESTED_AT_ANNOTATION);
}

static void forgive(Reverts *reverts) {
    reverts->count = reverts->count >= MOST_REVERTS ? 0 : reverts->count;
}

static bool same_setting(Setting a, Setting b) {
    return a.value == b.value && a.overridden == b.overridden;
}

static bool may_be_on_its_way(const TopicWrites *writes, int64_t now_ms) {
    int64_t lag_ms = writes->state == WRITE_CONFIRMED ? CONFIRMED_LAG_MS : UNCONFIRMED_LAG_MS;
    return writes->state == WRITE_FAILED || now_ms - writes->written_ms <= lag_ms;
}

void writes_mend_lag(const History *last, Facts *facts) {
    vec_foreach (topic, &facts->topics) {
        const TopicHistory *known = history_of_same_topic(last, topic);
        if (!known || topic->error || known->writes.state == WRITE_FAILED ||
            !may_be_on_its_way(&known->writes, facts->now_ms))
            continue;
        /* A write's keys are applied together, so a broker that lags shows all as they were. */
        topic->lagging = known->writes.keys.count;
        vec_foreach (write, &known->writes.keys)
            topic->lagging &= same_setting(topic->settings[write->key], write->before);
        vec_foreach (write, &known->writes.keys)
            if (topic->lagging)
                topic->settings[write->key] = write->sent;
    }
}

static void compare(const TopicHistory *last, TopicHistory *fresh, int64_t now_ms) {
    const Topic *topic = fresh->topic;
    TopicWrites *writes = &fresh->writes;
    Setting expected[WRITTEN_KEY_COUNT];
    memcpy(expected, (last->topic->error ? topic : last->topic)->settings, sizeof(expected));
    bool landed = false;
    vec_foreach (write, &writes->keys) {
        bool late =
            writes->state == WRITE_FAILED && same_setting(topic->settings[write->key], write->sent);
        if (late || (writes->unseen && writes->state != WRITE_FAILED))
            expected[write->key] = write->sent;
        writes->ours[write->key] |= late;
        landed |= late;
    }
    const char *reverted = nullptr;
    for (int key = 0; key < WRITTEN_KEY_COUNT; key++) {
        /* What a topic inherits changes with the brokers' default, and nobody touched the topic. */
        if (topic->settings[key].value == expected[key].value ||
            (!expected[key].overridden && !topic->settings[key].overridden))
            continue;
        fresh->size_edited |= key == topic_size_key(topic);
        reverted = writes->ours[key] ? key_name(key) : reverted;
        writes->drifted[key] = true;
        writes->ours[key] = false;
    }
    writes->unseen = false;
    if (!topic->lagging && (landed || writes->state == WRITE_TAKEN))
        writes->state = WRITE_CONFIRMED;
    /* A change during a pause is what the pause is for. */
    if (reverted && !topic->block.code)
        count_revert(&writes->reverts, reverted, now_ms);
}

static void review_topic(const TopicHistory *last, TopicHistory *fresh, bool forgives,
                         int64_t now_ms) {
    TopicWrites *writes = &fresh->writes;
    *writes = last->writes;
    writes->keys = (typeof(writes->keys)){};
    vec_foreach (write, &last->writes.keys)
        if (writes->unseen || may_be_on_its_way(writes, now_ms))
            vec_push(&writes->keys, *write);
    fresh->least_segment_bytes = forgives && writes->segment_fixed ? 0 : last->least_segment_bytes;
    if (forgives) {
        forgive(&writes->reverts);
        writes->trim_denied_ms = 0;
    }
    if (fresh->topic->error)
        return;
    compare(last, fresh, now_ms);
    fresh->write_failed = writes->state == WRITE_FAILED || writes->size_refused;
    fresh->trim_denied = writes->trim_denied_ms && now_ms - writes->trim_denied_ms < TRIM_RETRY_MS;
    block_if_reverted(&writes->reverts, &fresh->reverted, now_ms);
}

static void review_default(const DefaultWrite *last, History *fresh, bool forgives) {
    const Facts *facts = fresh->facts;
    DefaultWrite *write = vec_push(&fresh->defaults, {.reverts = last->reverts});
    if (forgives)
        forgive(&write->reverts);
    const json_t *found = json_at(facts->defaults, last->reverts.key);
    if (!found || !last->value || text_equal(json_text_at(found, "cluster"), last->value))
        write->value = text_copy(last->value);
    else if (!facts->defaults_block.code)
        count_revert(&write->reverts, last->reverts.key, facts->now_ms);
    block_if_reverted(&write->reverts, &fresh->defaults_reverted, facts->now_ms);
}

void writes_review(const Policy *policy, const History *last, History *fresh) {
    fresh->generation = policy->generation;
    fresh->requested_at = text_copy(policy->requested_at);
    if (!last)
        return;
    bool edited = last->generation != fresh->generation;
    bool forgives = edited || !text_equal(last->requested_at, fresh->requested_at);
    vec_foreach (topic, &fresh->topics) {
        const TopicHistory *known = history_of_same_topic(last, topic->topic);
        topic->size_edited = edited;
        if (known)
            review_topic(known, topic, forgives, fresh->facts->now_ms);
    }
    vec_foreach (write, &last->defaults)
        review_default(write, fresh, forgives);
}

/* Kafka deletes whole segments, and those from before a smaller segment.bytes stay as they are. */
static void note_old_segments(TopicHistory *history, const TopicPlan *topic) {
    int64_t segment_bytes = topic_plan_value(topic, KEY_SEGMENT_BYTES);
    for (size_t i = 0; i < history->partitions.count; i++) {
        PartitionHistory *partition = &history->partitions.items[i];
        int64_t old_bytes = number_from_double(topic->partitions[i].old_segment_bytes);
        /* Segments that are older and larger still are the ones to wait for. */
        if (old_bytes > segment_bytes && old_bytes > partition->old_segment_bytes) {
            partition->old_segment_bytes = old_bytes;
            partition->old_segments_end = partition->partition->end;
        }
    }
}

/* Also after a failure, since a write that got no answer may have been applied. */
static void learn_changes(TopicHistory *history, const Result *result) {
    const TopicPlan *topic = result->action->topic;
    const Topic *found = topic->topic;
    TopicWrites *writes = &history->writes;
    if (result->state == RESULT_QUEUED && !topic_plan_sets(topic))
        return;
    bool taken = result->state == RESULT_TAKEN && !found->kafka_topic;
    writes->state = result->state == RESULT_DONE ? WRITE_CONFIRMED
                    : taken                      ? WRITE_TAKEN
                                                 : WRITE_FAILED;
    writes->size_refused = result->refused[topic_size_key(found)];
    if (result->value && result->state != RESULT_FAILED) {
        history->least_segment_bytes = (int32_t)result->value;
        writes->segment_fixed = result->value >= found->settings[KEY_SEGMENT_BYTES].value;
    }
    if (!topic_plan_sets(topic))
        return;
    writes->written_ms = result->time_ms;
    writes->unseen = true;
    writes->keys.count = 0;
    for (int key = 0; key < WRITTEN_KEY_COUNT; key++) {
        Change change = topic->changes[key];
        if (!change.kind)
            continue;
        vec_push(&writes->keys,
                 {key, found->settings[key], {change.value, change.kind == CHANGE_SET}});
        writes->ours[key] |= writes->state != WRITE_FAILED;
        writes->drifted[key] &= writes->state == WRITE_FAILED;
    }
    if (limit_is_below(topic_plan_value(topic, topic_size_key(found)), topic_size_limit(found)))
        history->lowered_ms = result->time_ms;
    if (topic_plan_lowers(topic, KEY_SEGMENT_BYTES))
        note_old_segments(history, topic);
}

static void learn_trim(TopicHistory *history, const Result *result) {
    history->trim_denied |= result->error.kind == ERROR_DENIED;
    if (result->error.kind == ERROR_DENIED)
        history->writes.trim_denied_ms = result->time_ms;
    else
        history_of_partition(history, result->action->partition)->trimmed_ms = result->time_ms;
}

static void learn_default(History *history, const DefaultPlan *item) {
    DefaultWrite *write = nullptr;
    vec_foreach (known, &history->defaults)
        write = text_equal(known->reverts.key, item->key) ? known : write;
    write = write ?: vec_push(&history->defaults, {.reverts.key = item->key});
    text_replace(&write->value, item->restoring ? nullptr : text_copy(item->value));
}

void writes_learn(History *history, const Plan *plan, const Results *results) {
    vec_foreach (topic, &plan->topics) {
        TopicWrites *writes = &history_of_topic(history, topic->topic)->writes;
        /* What failed is no longer wanted. */
        if (topic->history->write_failed && !topic_plan_sets(topic)) {
            writes->state = WRITE_CONFIRMED;
            writes->size_refused = false;
            writes->keys.count = 0;
        }
    }
    vec_foreach (result, results) {
        const Action *action = result->action;
        if (action->kind == ACTION_TRIM)
            learn_trim(history_of_topic(history, action->topic->topic), result);
        else if (action->kind == ACTION_SETTINGS || action->kind == ACTION_KAFKA_TOPIC)
            learn_changes(history_of_topic(history, action->topic->topic), result);
        else if (action->kind == ACTION_BROKER_DEFAULT && result->state == RESULT_DONE)
            learn_default(history, action->broker_default);
    }
}
