#include "controller/plan/sizing/time_limit.h"

#include "controller/model/timeline.h"
#include "controller/plan/changes.h"

/* A record lives until its segment rolls and then for the limit, so long segments outlast it. */
static void match_segments(const Plan *plan, TopicPlan *topic, int64_t retention_ms) {
    Change back = change_to_original(plan, topic, KEY_SEGMENT_MS);
    if (limit_is_below(retention_ms,
                       back.kind ? back.value : topic->topic->settings[KEY_SEGMENT_MS].value)) {
        topic->restored[KEY_SEGMENT_MS] = false;
        change_set(topic, KEY_SEGMENT_MS, retention_ms);
    } else {
        topic->changes[KEY_SEGMENT_MS] = back;
    }
}

/* Whether the limit goes to the rule's maxRetention, ahead of unread records. */
static bool rises_for_reader(const Plan *plan, TopicPlan *topic, int64_t wanted_ms) {
    const Rule *rule = topic->rule;
    int64_t now_ms = topic->topic->settings[KEY_RETENTION_MS].value;
    int64_t longer_ms = limit_is_below(wanted_ms, now_ms) ? now_ms : wanted_ms;
    if (!rule->max_retention_ms || !rule->guard ||
        !limit_is_below(longer_ms, rule->max_retention_ms))
        return false;
    const PartitionPlan *at_risk = timeline_find_at_risk(plan, topic, longer_ms);
    if (at_risk) {
        change_set(topic, KEY_RETENTION_MS, rule->max_retention_ms);
        hold_for_unread(topic, at_risk, KEY_RETENTION_MS, wanted_ms);
    }
    return at_risk;
}

void time_limit_propose(const Plan *plan, TopicPlan *topic) {
    const Rule *rule = topic->rule;
    if (topic->topic->timed_by)
        return;
    if (!rule || rule->retention == RETENTION_UNMANAGED) {
        topic->changes[KEY_RETENTION_MS] = change_to_original(plan, topic, KEY_RETENTION_MS);
        topic->changes[KEY_SEGMENT_MS] = change_to_original(plan, topic, KEY_SEGMENT_MS);
        return;
    }
    int64_t wanted_ms = rule->retention == RETENTION_DURATION ? rule->retention_ms : UNLIMITED;
    if (rises_for_reader(plan, topic, wanted_ms))
        return;
    change_set(topic, KEY_RETENTION_MS, wanted_ms);
    match_segments(plan, topic, wanted_ms);
}
