#include "controller/plan/defaults/defaults_guard.h"

#include "common/number.h"
#include "controller/plan/changes.h"
#include "controller/plan/guard/guard.h"
#include "controller/plan/sizing/valid_settings.h"

/* Also where the topic's override is on its way: that write may fail. */
static bool inherits(const TopicPlan *topic, Key key) {
    return !topic->topic->settings[key].overridden || topic->changes[key].kind == CHANGE_UNSET;
}

static bool sees_every_topic(const Plan *plan, DefaultPlan *item) {
    const Facts *facts = plan->facts;
    const char *hidden = facts->topics_error ?: facts->sizes_error;
    if (hidden)
        reason_give(&item->held, REASON_TOPICS_UNKNOWN, "it could cut a topic that is not seen: %s",
                    hidden);
    vec_foreach (topic, &facts->topics)
        if (topic->error)
            reason_give(&item->held, REASON_TOPICS_UNKNOWN, "it could cut topic %s: %s",
                        topic->name, topic->error);
    return !item->held.code;
}

/* Asks the guard what it would say to this value on the topic itself. */
static void ask_guard(const Plan *plan, const TopicPlan *topic, Key key, int64_t value,
                      DefaultPlan *item) {
    TopicPlan trial = {.topic = topic->topic,
                       .history = topic->history,
                       .partitions = topic->partitions,
                       .blind = topic->blind};
    change_set(&trial, key, value);
    guard_review(plan, &trial);
    if (trial.held.code)
        reason_give(&item->held, trial.held.code, "topic %s inherits it, and its %s",
                    topic->topic->name, trial.held.text);
    reason_clear(&trial.held);
}

/* Why the key is not ours to lower on this topic, or null. */
static const char *why_untouchable(const TopicPlan *topic, Key key) {
    const Topic *found = topic->topic;
    if (!topic->rule)
        return topic->left_alone.text;
    if (topic->block->code)
        return topic->block->text;
    if (topic_key_owner(found, key))
        return "another policy sets that limit";
    if (topic->dry_run && !topic->applied)
        return "its rule is a dry run";
    return !key_is_time(key) && found->traits.tiered ? "that would delete from remote storage"
                                                     : nullptr;
}

static bool rule_sets(const TopicPlan *topic, Key key) {
    if (key_is_time(key))
        return topic->rule->retention != RETENTION_UNMANAGED;
    return topic->wants_size || topic->rule->retention == RETENTION_FOREVER;
}

static bool would_be_cut(const TopicPlan *topic, Key key, int64_t value) {
    return topic->topic->traits.deletes && inherits(topic, key) &&
           (limit_is_below(value, topic->topic->settings[key].value) ||
            limit_is_below(value, topic_plan_value(topic, key)));
}

static void guard_limit(Plan *plan, DefaultPlan *item, Key key, int64_t value) {
    const char *in_the_way = settings_default_in_the_way(plan->facts, key, value);
    if (in_the_way) {
        reason_give(&item->held, REASON_CONFLICTS,
                    "the brokers refuse a value below their %s; lower that", in_the_way);
        return;
    }
    int64_t now = UNLIMITED;
    bool lowers = !number_parse(item->now, &now) || limit_is_below(value, now);
    /* Where brokers differ, `now` is the lowest of their values. */
    vec_foreach (topic, &plan->topics)
        lowers |= would_be_cut(topic, key, value);
    if (!lowers || !sees_every_topic(plan, item))
        return;
    vec_foreach (topic, &plan->topics) {
        if (!would_be_cut(topic, key, value))
            continue;
        /* The way back leads to what these topics had without us, so only readers can hold it. */
        const char *why = item->restoring ? nullptr : why_untouchable(topic, key);
        if (why)
            reason_give(&item->held, REASON_WOULD_CUT,
                        "it would cut topic %s, which is left alone (%s); set %s on that topic",
                        topic->topic->name, why, key_name(key));
        else if (is_guarded(topic) && (why_untouchable(topic, key) || !rule_sets(topic, key)))
            ask_guard(plan, topic, key, value, item);
    }
    if (item->held.code)
        return;
    vec_foreach (topic, &plan->topics) {
        if (!would_be_cut(topic, key, value) || why_untouchable(topic, key) ||
            !rule_sets(topic, key))
            continue;
        /* Any negative limit means none, but a topic's retention.ms may not be below -1. */
        topic->changes[key] = (Change){CHANGE_SET, max64(topic_plan_value(topic, key), UNLIMITED)};
        item->awaits_topics = true;
        reason_give(&item->held, REASON_AWAITING_TOPICS, "topic %s first gets a %s of its own",
                    topic->topic->name, key_name(key));
    }
}

static void guard_segments(const Plan *plan, DefaultPlan *item, int64_t value) {
    int64_t now = INT64_MAX;
    if (number_parse(item->now, &now) && value >= now)
        return;
    int64_t fetch_bytes = facts_follower_fetch_bytes(plan->facts);
    if (value < fetch_bytes && !item->restoring) {
        AUTO_FREE char *fetch = key_format(KEY_SEGMENT_BYTES, fetch_bytes);
        reason_give(&item->held, REASON_WOULD_STOP_REPLICATION,
                    "a follower appends up to %s at once (replica.fetch.max.bytes), and stops "
                    "for good if that is more than a segment",
                    fetch);
    }
    if (item->held.code || !sees_every_topic(plan, item))
        return;
    vec_foreach (topic, &plan->topics)
        if (inherits(topic, KEY_SEGMENT_BYTES) &&
            topic->topic->settings[KEY_MAX_MESSAGE_BYTES].value > value)
            reason_give(&item->held, REASON_WOULD_REFUSE_BATCHES,
                        "topic %s inherits it, and allows batches that are larger than that",
                        topic->topic->name);
}

/* Compaction deletes too, and no guard can time it. */
static void guard_cleanup(const Plan *plan, DefaultPlan *item) {
    bool deletes = strstr(item->value, "delete") != nullptr;
    bool compacts = strstr(item->value, "compact") != nullptr;
    if (!sees_every_topic(plan, item))
        return;
    vec_foreach (topic, &plan->facts->topics)
        if (!topic->traits.cleanup_overridden &&
            ((deletes && !topic->traits.deletes) || (compacts && !topic->traits.compacted)))
            reason_give(&item->held, REASON_WOULD_CUT,
                        "topic %s inherits it, and would start to lose records to %s; set "
                        "cleanup.policy on that topic",
                        topic->name,
                        deletes && !topic->traits.deletes ? "its limits" : "compaction");
}

void defaults_guard(Plan *plan, DefaultPlan *item) {
    int64_t value = 0;
    int64_t now = 0;
    if (text_equal(item->key, "log.cleanup.policy"))
        guard_cleanup(plan, item);
    else if (!number_parse(item->value, &value))
        return;
    else if (text_equal(item->key, "log.retention.ms"))
        guard_limit(plan, item, KEY_RETENTION_MS, value);
    else if (text_equal(item->key, "log.retention.bytes"))
        guard_limit(plan, item, KEY_RETENTION_BYTES, value);
    else if (text_equal(item->key, "log.segment.bytes"))
        guard_segments(plan, item, value);
    else if (strstr(item->key, "offset") && !item->restoring &&
             (!number_parse(item->now, &now) || limit_is_below(value, now)))
        reason_give(&item->held, REASON_WOULD_EXPIRE,
                    "it is %s, and a lower value would expire idle groups' offsets",
                    item->now ?: "not set");
}
