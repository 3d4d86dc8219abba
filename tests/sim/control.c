/* The controller's pass over a simulated cluster: the real memory, questions and planner. */
#include <inttypes.h>
#include <stdio.h>

#include "common/number.h"
#include "controller/observe/history.h"
#include "controller/plan/changes.h"
#include "controller/plan/plan_write.h"
#include "controller/plan/planner.h"
#include "controller/plan/questions.h"
#include "tests/sim/cluster.h"

static void observe_topic(const SimTopic *source, Snapshot *snapshot) {
    size_t index = snapshot->topics.count;
    Topic *topic = snapshot_add_topic(snapshot, source->name);
    memcpy(topic->settings, source->settings, sizeof(topic->settings));
    if (source->compacted)
        topic_set_config(topic, "cleanup.policy", "compact,delete", true);
    topic->originals[KEY_SEGMENT_BYTES] = source->first_segment;
    topic->sized_ms = source->first_segment.saved ? source->sized_ms : UNKNOWN;
    Group *group = source->has_reader ? vec_push(&snapshot->groups,
                                                 {.name = text_copy(source->name), .members = 1})
                                      : nullptr;
    vec_foreach (model, &source->partitions) {
        Partition *partition = topic_add_partition(topic, (int32_t)topic->partitions.count);
        partition->start = model->log.start;
        partition->end = model->log.end;
        for (size_t i = 0; i < model->replicas; i++)
            vec_push(&partition->replicas, {model->volumes[i], .bytes = model->log.bytes});
        if (model->copy.bytes_per_second > 0)
            vec_push(&partition->replicas,
                     {model->copy.volume, model->copy.bytes, !model->copy.in_sync, UNKNOWN});
        if (group)
            vec_push(&group->positions, {index, partition->index, model->commit});
    }
}

static Snapshot *observe(const Cluster *cluster) {
    Snapshot *snapshot = snapshot_new();
    snapshot->now_ms = cluster->now_ms;
    vec_foreach (model, &cluster->volumes) {
        AUTO_FREE char *id = text_format("v%zu", snapshot->volumes.count);
        Volume *volume = snapshot_add_volume(snapshot, id, (int32_t)snapshot->volumes.count);
        volume->claim_bytes = model->capacity_bytes;
        volume->usable_bytes = max64(
            model->capacity_bytes - (int64_t)((double)model->used_bytes * (1 + SIM_INDEX_PART)), 0);
        volume->other_bytes = 0;
        vec_foreach (files, &model->lingering)
            volume->other_bytes += files->bytes;
    }
    vec_foreach (topic, &cluster->topics)
        observe_topic(topic, snapshot);
    return snapshot;
}

static void answer_questions(Cluster *cluster, Snapshot *snapshot) {
    for (int round = 0; round < MOST_QUESTION_ROUNDS; round++) {
        Questions questions = questions_for(cluster->policy, snapshot);
        if (!questions.count)
            return;
        vec_foreach (question, &questions) {
            const SimTopic *topic =
                &cluster->topics.items[question->topic - snapshot->topics.items];
            int64_t offset = UNKNOWN;
            int64_t stamp_ms = UNKNOWN;
            sim_log_find(&topic->partitions.items[question->partition->index].log, question->about,
                         &offset, &stamp_ms);
            if (question->kind == QUESTION_TAIL)
                question_answer_tail(question, true);
            else
                question_answer(question, offset, stamp_ms);
        }
        cluster->account.questions += (int64_t)questions.count;
        vec_clear(&questions);
    }
}

static Plan *plan_with_samples(Cluster *cluster, const Snapshot *snapshot) {
    for (int round = 0;; round++) {
        AUTO(Plan) *plan = plan_make(cluster->policy, snapshot);
        Questions questions =
            round < MOST_QUESTION_ROUNDS ? questions_for_sizes(plan) : (Questions){0};
        if (!questions.count)
            return TAKE(plan);
        vec_foreach (question, &questions) {
            const SimTopic *topic =
                &cluster->topics.items[question->topic - snapshot->topics.items];
            Stretch stretch = {question->about, question->about, 0};
            stretch.bytes = sim_log_read(&topic->partitions.items[question->partition->index].log,
                                         &stretch.end, question->bytes);
            if (cluster->read_denied)
                question_fail(snapshot, question);
            else
                question_answer_size(
                    question, stretch,
                    sim_log_stamp(&topic->partitions.items[question->partition->index].log,
                                  question->about));
        }
        cluster->account.questions += (int64_t)questions.count;
        vec_clear(&questions);
    }
}

static void forget(Snapshot *snapshot) {
    vec_foreach (topic, &snapshot->topics) {
        topic->lowered_ms = UNKNOWN;
        vec_foreach (partition, &topic->partitions) {
            partition->watched_bytes = partition->watched_ms = partition->old_segment_bytes = 0;
            partition->lag_growth = UNKNOWN;
            partition->marks[0].offset = partition->marks[1].offset = UNKNOWN;
        }
    }
}

static void apply(Cluster *cluster, const TopicPlan *plan, Topic *topic, SimTopic *model) {
    if (plan->changes[KEY_SEGMENT_BYTES].kind && !model->first_segment.saved) {
        model->first_segment =
            (Original){.saved = true, .setting = topic->settings[KEY_SEGMENT_BYTES]};
        model->sized_ms = cluster->now_ms;
    }
    for (int key = 0; key < WRITTEN_KEY_COUNT; key++)
        model->settings[key].value = topic_plan_value(plan, key);
    model->dropping = plan->share.dropping;
    cluster->account.config_writes += topic_plan_sets(plan);
    history_note_changes(topic, plan, cluster->now_ms);
    vec_foreach (trim, &plan->trims) {
        SimPartition *partition = &model->partitions.items[trim->partition];
        if (model->has_reader)
            cluster->account.lost_records +=
                max64(trim->before - max64(partition->commit, partition->log.start), 0);
        sim_log_trim(&partition->log, trim->before);
        history_note_trim(topic, trim->partition, cluster->now_ms);
        cluster->account.trims++;
    }
}

static void take_note(Cluster *cluster, const Plan *plan) {
    vec_foreach (condition, &plan->conditions) {
        cluster->account.needed_controller |= condition->reason == REASON_NEEDS_CONTROLLER;
        if (text_equal(condition->type, "RecordsSafe"))
            cluster->records_safe = condition->status == STATUS_TRUE;
        if (!text_equal(condition->type, "DiskSafe"))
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
    Snapshot *snapshot = observe(cluster);
    history_carry(cluster->policy, cluster->last, snapshot);
    snapshot_free(cluster->last);
    cluster->last = snapshot;
    if (snapshot->previous_ms == UNKNOWN)
        return;
    if (cluster->forgetful)
        forget(snapshot);
    answer_questions(cluster, snapshot);
    AUTO(Plan) *plan = plan_with_samples(cluster, snapshot);
    history_note_plan(snapshot, plan);
    take_note(cluster, plan);
    if (getenv("SIM_TRACE"))
        trace(cluster, plan);
    for (size_t i = 0; i < plan->topics.count; i++)
        apply(cluster, &plan->topics.items[i], &snapshot->topics.items[i],
              &cluster->topics.items[i]);
}
