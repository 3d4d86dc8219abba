#include "controller/plan/sizing/valid_settings.h"

#include "common/number.h"
#include "controller/plan/changes.h"

/* Kafka refuses less from 4.1. */
constexpr int64_t LEAST_SEGMENT_BYTES = MIB;

/* With Kafka's own tiering, each of these may not pass the one before it. */
typedef struct {
    Key total, local, lag;
    const char *local_default, *lag_default;
} Chain;
static const Chain TIME_CHAIN = {KEY_RETENTION_MS, KEY_LOCAL_RETENTION_MS, KEY_REMOTE_COPY_LAG_MS,
                                 "log.local.retention.ms", "log.remote.copy.lag.ms"};
static const Chain SIZE_CHAIN = {KEY_RETENTION_BYTES, KEY_LOCAL_RETENTION_BYTES,
                                 KEY_REMOTE_COPY_LAG_BYTES, "log.local.retention.bytes",
                                 "log.remote.copy.lag.bytes"};

static bool is_lag(Key key) {
    return key == KEY_REMOTE_COPY_LAG_MS || key == KEY_REMOTE_COPY_LAG_BYTES;
}

static bool is_within(Key key, int64_t value, int64_t bound) {
    bool derived = is_lag(key) ? value < 0 : value == SAME_AS_TOTAL;
    return derived || !limit_is_below(bound, value);
}

static bool is_valid(const Topic *topic, Key key, int64_t value, int64_t bound) {
    if (!topic->traits.tiered || topic->traits.tiering != TIERING_KAFKA)
        return true;
    if (topic->traits.remote_copy_disabled && !is_lag(key))
        return value == SAME_AS_TOTAL || value == bound;
    return is_within(key, value, bound);
}

/* A key that someone else sets in the topic's KafkaTopic stays as it is, whatever we plan. */
static int64_t next_value(const TopicPlan *topic, Key key) {
    return topic->topic->pinned[key] ? topic->topic->settings[key].value
                                     : topic_plan_value(topic, key);
}

/* Where the inner key cannot follow the outer one down, the outer one stops at it. */
static void stop_at_pin(TopicPlan *topic, Key outer, Key inner) {
    const Topic *found = topic->topic;
    int64_t pin = found->settings[inner].value;
    if (!found->pinned[inner] || !topic->changes[outer].kind ||
        topic->changes[outer].value == SAME_AS_TOTAL ||
        is_valid(found, inner, pin, topic->changes[outer].value))
        return;
    topic->changes[outer] = (Change){0};
    if (limit_is_below(pin, found->settings[outer].value))
        change_set(topic, outer, pin);
    if (outer == KEY_RETENTION_MS)
        topic->changes[KEY_SEGMENT_MS] = (Change){0};
    reason_give(&topic->held, REASON_OWNED,
                "its KafkaTopic sets %s, and Kafka refuses a %s that conflicts with it; remove "
                "that from spec.config to hand it over",
                key_name(inner), key_name(outer));
}

/* Takes the planned change if it is valid. Otherwise the key stays, or goes to its bound. */
static void keep_within(TopicPlan *topic, Key key, Key outer, int64_t bound) {
    const Topic *found = topic->topic;
    if (found->pinned[key] || is_valid(found, key, topic_plan_value(topic, key), bound))
        return;
    bool sized = topic->sized && key == topic_size_key(found);
    topic->changes[key] = (Change){0};
    topic->restored[key] = false;
    if (sized || !is_valid(found, key, found->settings[key].value, bound))
        change_set(topic, key, max64(bound, is_lag(key) ? 0 : UNLIMITED));
    if (!topic->rule && found->originals[key].saved)
        reason_give(&topic->held, REASON_CONFLICTS,
                    "%s does not go back yet: Kafka refuses its old value beside the present %s",
                    key_name(key), key_name(outer));
}

static bool has_tiering_original(const Topic *topic) {
    for (int key = 0; key < WRITTEN_KEY_COUNT; key++)
        if (key_is_tiering(key) && topic->originals[key].saved)
            return true;
    return false;
}

static void follow_chain(const Plan *plan, TopicPlan *topic, const Chain *chain) {
    /* Sizing has decided on the local size limit. */
    if (key_is_time(chain->local))
        topic->changes[chain->local] = change_to_original(plan, topic, chain->local);
    topic->changes[chain->lag] = change_to_original(plan, topic, chain->lag);

    stop_at_pin(topic, chain->total, chain->local);
    stop_at_pin(topic, chain->total, chain->lag);
    stop_at_pin(topic, chain->local, chain->lag);
    keep_within(topic, chain->local, chain->total, next_value(topic, chain->total));
    Key outer = next_value(topic, chain->local) == SAME_AS_TOTAL ? chain->total : chain->local;
    keep_within(topic, chain->lag, outer, next_value(topic, outer));
}

int64_t settings_least_segment_bytes(const Facts *facts, const TopicPlan *topic) {
    /* A leader appends a batch whole, and a follower all that it has fetched. */
    int64_t batch = min64(max64(topic->topic->settings[KEY_MAX_MESSAGE_BYTES].value, 0), INT32_MAX);
    int64_t append = max64(min64(2 * batch, INT32_MAX), facts_follower_fetch_bytes(facts));
    return max64(append, max64(topic->history->least_segment_bytes, LEAST_SEGMENT_BYTES));
}

/* A segment size of ours must follow what is appended also while sizing is held. */
static void keep_segments_appendable(const Plan *plan, TopicPlan *topic) {
    const Topic *found = topic->topic;
    const Original *original = &found->originals[KEY_SEGMENT_BYTES];
    if (!topic->wants_size || !original->saved || original->lent)
        return;
    int64_t least = settings_least_segment_bytes(plan->facts, topic);
    if (topic_plan_value(topic, KEY_SEGMENT_BYTES) < least)
        change_set(topic, KEY_SEGMENT_BYTES, least);
}

/* A topic that became tiered loses our total limit, which may be all that bounds its disk. */
static void hand_limit_to_local_key(TopicPlan *topic) {
    Key key = topic_size_key(topic->topic);
    if (topic->sized && key != KEY_RETENTION_BYTES && topic->changes[KEY_RETENTION_BYTES].kind &&
        !topic->changes[key].kind)
        change_set(topic, key, topic_size_limit(topic->topic));
}

static void name_tiering_obstacle(const Plan *plan, TopicPlan *topic) {
    const char *obstacle = topic_tiering_obstacle(topic->topic);
    if (obstacle && topic->rule && plan->policy->storage.managed && !plan->facts->storage_owner)
        reason_give(&topic->held, REASON_TIERING_INCOMPLETE, "it is not sized: %s", obstacle);
}

void settings_make_valid(const Plan *plan, TopicPlan *topic) {
    keep_segments_appendable(plan, topic);
    hand_limit_to_local_key(topic);
    /* A new default can leave a topic invalid. That is ours to mend only for a write of ours. */
    if (topic_plan_sets(topic) || has_tiering_original(topic->topic)) {
        if (!topic->topic->timed_by)
            follow_chain(plan, topic, &TIME_CHAIN);
        if (!topic->topic->sized_by)
            follow_chain(plan, topic, &SIZE_CHAIN);
    }
    name_tiering_obstacle(plan, topic);
}

const char *settings_default_in_the_way(const Facts *facts, Key key, int64_t value) {
    const Chain *chain = key_is_time(key) ? &TIME_CHAIN : &SIZE_CHAIN;
    int64_t local = facts_broker_number(facts, chain->local_default, SAME_AS_TOTAL);
    int64_t lag = facts_broker_number(facts, chain->lag_default, 0);
    if (!is_within(chain->local, local, value))
        return chain->local_default;
    return is_within(chain->lag, lag, value) ? nullptr : chain->lag_default;
}
