/* The controller's own pass, with a simulated cluster for its servers. */
#include <inttypes.h>
#include <stdio.h>

#include "common/number.h"
#include "controller/plan/changes.h"
#include "controller/plan/plan_write.h"
#include "tests/sim/cluster.h"

static void observe_topic(const SimTopic *source, Facts *facts) {
    size_t index = facts->topics.count;
    Topic *topic = facts_add_topic(facts, source->name);
    memcpy(topic->settings, source->settings, sizeof(topic->settings));
    if (source->compacted)
        topic_set_config(topic, "cleanup.policy", "compact,delete", true);
    topic->originals[KEY_SEGMENT_BYTES] = source->first_segment;
    topic->sized_ms = source->first_segment.saved ? source->sized_ms : UNKNOWN;
    Group *group = source->has_reader
                       ? vec_push(&facts->groups, {.name = text_copy(source->name), .members = 1})
                       : nullptr;
    vec_foreach (model, &source->partitions) {
        Partition *partition =
            vec_push(&topic->partitions, {.index = (int32_t)topic->partitions.count});
        partition->start = model->log.start;
        partition->end = model->log.end;
        for (size_t i = 0; i < model->replicas; i++)
            vec_push(&partition->replicas, {model->volumes[i], .bytes = model->log.bytes});
        if (model->copy.bytes_per_second > 0)
            vec_push(&partition->replicas,
                     {model->copy.volume, model->copy.bytes, !model->copy.in_sync});
        if (group)
            vec_push(&group->positions, {index, partition->index, .offset = model->commit});
    }
}

static Facts *observe(Pass *pass, const History *, Error *) {
    const Cluster *cluster = pass->context;
    Facts *facts = facts_new();
    facts->now_ms = cluster->now_ms;
    vec_foreach (model, &cluster->volumes) {
        AUTO_FREE char *id = text_format("v%zu", facts->volumes.count);
        Volume *volume = facts_add_volume(facts, id, (int32_t)facts->volumes.count);
        volume->claim_bytes = model->capacity_bytes;
        volume->usable_bytes = max64(
            model->capacity_bytes - (int64_t)((double)model->used_bytes * (1 + SIM_INDEX_PART)), 0);
        volume->other_bytes = 0;
        vec_foreach (files, &model->lingering)
            volume->other_bytes += files->bytes;
    }
    vec_foreach (topic, &cluster->topics)
        observe_topic(topic, facts);
    return facts;
}

static bool answer(Pass *pass, Questions *questions, Error *) {
    Cluster *cluster = pass->context;
    vec_foreach (question, questions) {
        const SimTopic *topic =
            &cluster->topics.items[question->topic - pass->snapshot.facts->topics.items];
        const Log *log = &topic->partitions.items[question->partition->index].log;
        question->has_records = true;
        question->offset = question->stamp_ms = UNKNOWN;
        if (question->kind != QUESTION_SIZE) {
            sim_log_find(log, question->about, &question->offset, &question->stamp_ms);
            continue;
        }
        question->failed = cluster->read_denied;
        question->stretch = (Stretch){question->about, question->about, 0};
        question->stretch.bytes = sim_log_read(log, &question->stretch.end, question->bytes);
        question->stamp_ms = sim_log_stamp(log, question->about);
    }
    cluster->account.questions += (int64_t)questions->count;
    return true;
}

static void forget(History *history) {
    vec_foreach (topic, &history->topics) {
        topic->lowered_ms = UNKNOWN;
        vec_foreach (partition, &topic->partitions) {
            partition->watched_bytes = partition->watched_ms = partition->old_segment_bytes = 0;
            partition->lag_growth = partition->slowest = UNKNOWN;
            partition->marks[0].offset = partition->marks[1].offset = UNKNOWN;
        }
    }
}

static void carry_out(Cluster *cluster, const Action *action, SimTopic *model) {
    const TopicPlan *plan = action->topic;
    if (action->kind == ACTION_TRIM) {
        SimPartition *partition = &model->partitions.items[action->partition];
        if (model->has_reader)
            cluster->account.lost_records +=
                max64(action->offset - max64(partition->commit, partition->log.start), 0);
        sim_log_trim(&partition->log, action->offset);
        cluster->account.trims++;
        return;
    }
    if (action->kind != ACTION_SETTINGS)
        abort();
    if (plan->changes[KEY_SEGMENT_BYTES].kind && !model->first_segment.saved) {
        model->first_segment =
            (Original){.saved = true, .setting = plan->topic->settings[KEY_SEGMENT_BYTES]};
        model->sized_ms = cluster->now_ms;
    }
    for (int key = 0; key < WRITTEN_KEY_COUNT; key++)
        model->settings[key].value = topic_plan_value(plan, key);
    cluster->account.config_writes++;
}

static bool apply(Pass *pass, Error *) {
    Cluster *cluster = pass->context;
    const Plan *plan = pass->plan;
    vec_foreach (topic, &plan->topics)
        cluster->topics.items[topic - plan->topics.items].dropping = topic->share.dropping;
    vec_foreach (action, &plan->actions) {
        carry_out(cluster, action, &cluster->topics.items[action->topic - plan->topics.items]);
        vec_push(&pass->results, {action, RESULT_DONE, .time_ms = cluster->now_ms});
    }
    return true;
}

static void take_note(Cluster *cluster, const Plan *plan) {
    vec_foreach (condition, &plan->conditions) {
        cluster->account.needed_controller |= condition->reason == REASON_NEEDS_CONTROLLER;
        if (condition->type == CONDITION_RECORDS_SAFE)
            cluster->records_safe = condition->status == STATUS_TRUE;
        if (condition->type != CONDITION_DISK_SAFE)
            continue;
        int64_t since_ms = cluster->disk_unsafe_since_ms ?: cluster->now_ms;
        cluster->disk_unsafe_since_ms = condition->status == STATUS_FALSE ? since_ms : 0;
    }
    size_t stuck = 0;
    vec_foreach (topic, &cluster->topics)
        vec_foreach (partition, &topic->partitions)
            stuck += topic->has_reader && partition->commit < partition->log.start;
    cluster->account.unreported_losses +=
        plan->losses.count < stuck ||
        (cluster->lost_since_pass && (cluster->records_safe || !plan->losses.count));
    cluster->account.alarms += cluster->disk_unsafe_since_ms || !cluster->records_safe;
    cluster->lost_since_pass = false;
    cluster->urgent = plan->urgent;
}

static void trace(const Cluster *cluster, const Plan *plan) {
    printf("minute %.1f:", (double)(cluster->ticks * SIM_TICK_MS) / MINUTE_MS);
    vec_foreach (volume, &cluster->volumes)
        printf(" %.3f", (double)volume->used_bytes / (double)volume->capacity_bytes);
    printf(" %s %s, lost %" PRId64 "\n", reason_name(plan->conditions.items[0].reason),
           reason_name(plan->conditions.items[1].reason), cluster->account.lost_records);
    vec_foreach (topic, &plan->topics) {
        AUTO_FREE char *changes = topic_plan_changes_text(topic);
        AUTO_FREE char *why = topic_plan_why(plan, topic);
        if (*changes)
            printf("  %s: %s; deletes %s; %s\n", topic->topic->name, changes,
                   QUANTITY_TEXT(max64(topic->deletes_bytes, 0)), why);
    }
}

void cluster_control(Cluster *cluster) {
    static const Servers servers = {observe, answer, apply};
    Pass *pass = &cluster->pass;
    pass->servers = &servers;
    pass->context = cluster;
    pass->observer.policy = cluster->policy;
    if (!pass_run(pass, nullptr))
        abort();
    if (!pass->plan)
        return;
    take_note(cluster, pass->plan);
    if (getenv("SIM_TRACE"))
        trace(cluster, pass->plan);
    pass_drop_plan(pass);
    if (cluster->forgetful)
        forget(pass->snapshot.history);
}
