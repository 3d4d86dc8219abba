#include "controller/plan/scope.h"

/* Nobody gives a queue a limit this long, so a topic that has one of its own is an archive. */
constexpr int64_t KEPT_ON_PURPOSE_MS = 365 * DAY_MS;

static bool is_kafkas_own(const Topic *topic) {
    /* Brokers do not flag all of these as internal. */
    static const char *const names[] = {"__consumer_offsets", "__transaction_state",
                                        "__share_group_state", "__cluster_metadata",
                                        "__remote_log_metadata"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_equal(topic->name, names[i]))
            return true;
    return topic->internal;
}

/* A changelog is state and is read without a group, so no guard can see who needs it. */
static bool is_streams_own(const Topic *topic) {
    static const char *const globs[] = {
        "*-changelog", "*-repartition", "*-subscription-registration-topic",
        "*-subscription-response-topic", "*-KTABLE-FK-JOIN-SUBSCRIPTION-*-topic"};
    for (size_t i = 0; i < COUNT_OF(globs); i++)
        if (glob_matches(globs[i], topic->name))
            return true;
    return false;
}

/* A topic is judged by what we found, so that one which we made unlimited is still ours, and one
 * which we cut is not. */
static Setting original_setting(const Topic *topic, Key key) {
    return topic->originals[key].saved ? topic->originals[key].setting : topic->settings[key];
}

static bool has_long_limit_of_its_own(const Topic *topic) {
    Setting time = original_setting(topic, KEY_RETENTION_MS);
    return time.overridden && !limit_is_below(time.value, KEPT_ON_PURPOSE_MS);
}

/* On brokers that keep everything, an archive needs no setting of its own to be one. */
static bool has_no_limits(const Policy *policy, const Topic *topic) {
    int64_t time_ms = original_setting(topic, KEY_RETENTION_MS).value;
    Setting size = original_setting(topic, KEY_RETENTION_BYTES);
    bool inherits_ours =
        !size.overridden && json_at(policy->broker_defaults, "log.retention.bytes");
    return (inherits_ours || size.value < 0) && (time_ms < 0 || time_ms > LONGEST_DURATION_MS);
}

static void spare_from_wildcards(const Policy *policy, const Topic *topic, Reason *left_alone) {
    static const char fix[] = "name it in a rule, without a wildcard, to manage it";
    if (topic->name[0] == '_')
        reason_give(left_alone, REASON_UNDERSCORE, "its name starts with _; %s", fix);
    else if (topic->traits.compacted)
        reason_give(left_alone, REASON_COMPACTED, "it is compacted, and so holds state; %s", fix);
    else if (is_streams_own(topic))
        reason_give(left_alone, REASON_STREAMS, "by its name, Kafka Streams manages it; %s", fix);
    /* Everywhere but on Strimzi, these names start with an underscore. */
    else if (text_starts_with(topic->name, "strimzi.cruisecontrol."))
        reason_give(left_alone, REASON_CRUISE_CONTROL, "Cruise Control sets its limits; %s", fix);
    else if (has_no_limits(policy, topic))
        reason_give(left_alone, REASON_KEPT_ON_PURPOSE, "it has no time and no size limit; %s",
                    fix);
    else if (has_long_limit_of_its_own(topic))
        reason_give(left_alone, REASON_KEPT_ON_PURPOSE,
                    "its own retention.ms is unlimited, or a year or more; %s", fix);
}

static const Rule *choose_rule(const Policy *policy, const Topic *topic, Reason *left_alone) {
    const Rule *rule = policy_rule_for(policy, topic->name);
    if (is_kafkas_own(topic))
        reason_say(left_alone, REASON_INTERNAL);
    else if (globs_match(&policy->exclude_topics, topic->name))
        reason_say(left_alone, REASON_EXCLUDED);
    else if (!rule)
        reason_say(left_alone, REASON_NO_RULE);
    else if (!rule_names(rule, topic->name))
        spare_from_wildcards(policy, topic, left_alone);
    return left_alone->code ? nullptr : rule;
}

const Rule *scope_rule(const Policy *policy, const Topic *topic) {
    SCOPED(reason_clear) Reason left_alone = {0};
    /* Most of another policy's topics have none, and nobody asks for the words. */
    return policy_rule_for(policy, topic->name) ? choose_rule(policy, topic, &left_alone) : nullptr;
}

void scope_topics(Plan *plan) {
    const Policy *policy = plan->policy;
    bool owns_storage = policy->storage.managed && !plan->facts->storage_owner;
    vec_foreach (topic, &plan->topics) {
        const Rule *rule = choose_rule(policy, topic->topic, &topic->left_alone);
        topic->rule = rule;
        topic->wants_size = owns_storage && rule && topic->topic->traits.deletes &&
                            !topic->topic->sized_by && !topic_tiering_obstacle(topic->topic) &&
                            (rule->retention != RETENTION_FOREVER || topic->topic->traits.tiered);
        topic->yields_size =
            topic->wants_size && topic->topic->pinned[topic_size_key(topic->topic)];
        topic->wants_size &= !topic->yields_size;
        topic->dry_run = policy->dry_run || (rule && rule->dry_run);
        /* A whole policy's dry run shows what would be, so there its changes count as made. */
        topic->applied = (policy->dry_run || !topic->dry_run) && !topic->history->write_failed &&
                         !topic->block->code && !topic->topic->error;
    }
}
