#include "controller/plan/planner.h"

#include <math.h>

#include "common/number.h"
#include "controller/model/timeline.h"
#include "controller/plan/actions.h"
#include "controller/plan/conditions/disk_safe.h"
#include "controller/plan/conditions/offsets_safe.h"
#include "controller/plan/conditions/records_safe.h"
#include "controller/plan/defaults/defaults.h"
#include "controller/plan/deletions.h"
#include "controller/plan/guard/guard.h"
#include "controller/plan/readers/readers.h"
#include "controller/plan/scope.h"
#include "controller/plan/sizing/demand.h"
#include "controller/plan/sizing/reassignment.h"
#include "controller/plan/sizing/size_limit.h"
#include "controller/plan/sizing/sizing.h"
#include "controller/plan/sizing/time_limit.h"
#include "controller/plan/sizing/valid_settings.h"
#include "controller/plan/sizing/volumes.h"

Plan *plan_begin(const Policy *policy, const History *history) {
    const Facts *facts = history->facts;
    Plan *plan = NEW(Plan);
    *plan = (Plan){policy, facts, history, .sweep_ms = (double)facts_sweep_ms(facts)};
    plan->horizon_ms = 2 * (plan->sweep_ms + (double)policy->interval_ms);
    vec_reserve(&plan->topics, facts->topics.count);
    vec_foreach (known, &history->topics) {
        const Topic *topic = known->topic;
        PartitionPlan *partitions = NEW_ARRAY(PartitionPlan, topic->partitions.count);
        for (size_t i = 0; i < topic->partitions.count; i++)
            partitions[i] =
                (PartitionPlan){&topic->partitions.items[i], &known->partitions.items[i],
                                .copy_limit_bytes = INFINITY};
        vec_push(&plan->topics, {topic, known, topic->block.code ? &topic->block : &known->reverted,
                                 .partitions = partitions,
                                 .delete_delay_ms = (double)topic_delete_delay_ms(facts, topic),
                                 .unconfirmed = known->writes.state == WRITE_TAKEN});
        plan->urgent |= topic->lagging || (known->unmeasured && policy->storage.managed);
    }
    scope_topics(plan);
    readers_find(plan);
    return plan;
}

/* A key that someone else sets in the topic's KafkaTopic is theirs. */
static void obey_pins(TopicPlan *topic) {
    const Topic *found = topic->topic;
    for (int key = 0; key < WRITTEN_KEY_COUNT; key++) {
        if (!found->pinned[key])
            continue;
        bool asked =
            topic->changes[key].kind || (key == (int)topic_size_key(found) && topic->yields_size);
        if (asked && topic->rule)
            reason_give(&topic->held, REASON_OWNED,
                        "its KafkaTopic sets %s; remove that from spec.config to hand it over",
                        key_name(key));
        if (asked && topic->rule && key == KEY_RETENTION_MS)
            topic->changes[KEY_SEGMENT_MS] = (Change){0};
        topic->changes[key] = (Change){0};
        topic->restored[key] = true;
    }
}

static void obey_block(TopicPlan *topic) {
    const Reason *block = topic->block;
    if (!block->code || !topic_plan_changes(topic))
        return;
    memset(topic->changes, 0, sizeof(topic->changes));
    vec_clear(&topic->trims);
    reason_clear(&topic->held);
    reason_give(&topic->held, block->code, "%s", block->text);
}

static void note_what_is_missing(const Plan *plan, TopicPlan *topic) {
    vec_foreach (history, &topic->history->partitions)
        topic->undecided |= !history->partition->unreadable && !history->stamps_failed &&
                            !timeline_bounds_min_retention(plan, topic, history);
    partition_foreach (partition, topic)
        topic->undecided |= partition->wanted_ms > 0 && !partition->history->stamps_failed;
    topic->undecided |= plan->lacks_groups;
}

static void decide(const Plan *plan, TopicPlan *topic) {
    if (topic->topic->error)
        return;
    time_limit_propose(plan, topic);
    size_limit_propose(plan, topic);
    guard_review(plan, topic);
    size_limit_finish(topic);
    if (topic->held.code)
        note_what_is_missing(plan, topic);
    settings_make_valid(plan, topic);
    obey_pins(topic);
    obey_block(topic);
    topic->deletes_bytes = deletions_estimate(plan, topic);
}

void plan_finish(Plan *plan) {
    demand_estimate(plan);
    volumes_lay_out(plan);
    sizing_allot(plan);
    reassignments_make_room(plan);
    vec_foreach (topic, &plan->topics)
        decide(plan, topic);
    defaults_decide(plan);
    actions_list(plan);
    plan_assess(plan);
}

Plan *plan_make(const Policy *policy, const History *history) {
    Plan *plan = plan_begin(policy, history);
    plan_finish(plan);
    return plan;
}

void plan_assess(Plan *plan) {
    conditions_clear(&plan->conditions);
    assess_disk(plan);
    assess_records(plan);
    assess_offsets(plan);
}
