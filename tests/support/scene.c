#include "tests/support/scene.h"

#include "controller/plan/planner.h"
#include "tests/support/policy.h"

constexpr int64_t PASS_MS = 30 * SECOND_MS;
constexpr int STAMPS = 200;

Scene scene_new(int volumes, int64_t claim_bytes) {
    Facts *facts = facts_new();
    facts->now_ms = SCENE_NOW_MS;
    for (int broker = 0; broker < volumes; broker++) {
        AUTO_FREE char *id = text_format("v%d", broker);
        facts_add_volume(facts, id, broker)->claim_bytes = claim_bytes;
    }
    History *history = history_new(facts);
    history->previous_ms = SCENE_NOW_MS - PASS_MS;
    return (Scene){facts, .history = history};
}

void scene_clear(Scene *scene) {
    plan_free(scene->plan);
    policy_free(scene->policy);
    history_free(scene->history);
    facts_free(scene->facts);
}

static void write_evenly(PartitionHistory *partition, TopicShape shape) {
    partition->previous_end -= SCENE_RECORDS * PASS_MS / shape.age_ms;
    partition->bytes_per_second = (double)shape.bytes * SECOND_MS / (double)shape.age_ms;
    partition->oldest_ms = SCENE_NOW_MS - shape.age_ms;
    for (int64_t i = 1; i < STAMPS; i++)
        vec_push(&partition->timeline,
                 {partition->oldest_ms + shape.age_ms * i / STAMPS, SCENE_RECORDS * i / STAMPS});
}

Topic *scene_add_topic(Scene *scene, const char *name, TopicShape shape) {
    Topic *topic = facts_add_topic(scene->facts, name);
    for (int index = 0; index < (shape.partitions ?: 1); index++) {
        Partition *partition =
            vec_push(&topic->partitions, {index, .end = shape.bytes ? SCENE_RECORDS : 0});
        for (int i = 0; i < (shape.replicas ?: 1); i++)
            vec_push(&partition->replicas, {shape.first_volume + (size_t)i, .bytes = shape.bytes});
    }
    history_add_topic(scene->history, topic);
    vec_foreach (history, &history_of_topic(scene->history, topic)->partitions)
        if (shape.age_ms)
            write_evenly(history, shape);
    return topic;
}

Group *scene_add_group(Scene *scene, const char *name, const char *topic, double part_read) {
    Facts *facts = scene->facts;
    Group *group = vec_push(&facts->groups, {.name = text_copy(name)});
    const Topic *read = memory_check(facts_topic(facts, topic));
    vec_foreach (partition, &read->partitions)
        vec_push(&group->positions, {(size_t)(read - facts->topics.items), partition->index,
                                     .offset = (int64_t)(part_read * (double)partition->end)});
    return group;
}

VolumeHistory *scene_volume_history(const Scene *scene, const Volume *volume) {
    history_grow(scene->history);
    return &scene->history->volumes.items[volume - scene->facts->volumes.items];
}

TopicHistory *scene_topic_history(const Scene *scene, const Topic *topic) {
    history_grow(scene->history);
    return history_of_topic(scene->history, topic);
}

PartitionHistory *scene_partition_history(const Scene *scene, const Partition *partition) {
    history_grow(scene->history);
    vec_foreach (topic, &scene->history->topics)
        vec_foreach (history, &topic->partitions)
            if (history->partition == partition)
                return history;
    abort();
}

GroupHistory *scene_group_history(const Scene *scene, const Group *group) {
    history_grow(scene->history);
    return history_of_group(scene->history, group);
}

const Plan *scene_plan(Scene *scene, const char *spec) {
    plan_free(scene->plan);
    policy_free(scene->policy);
    scene->policy = policy_from_spec(spec);
    history_grow(scene->history);
    scene->plan = plan_make(scene->policy, scene->history);
    return scene->plan;
}

const TopicPlan *scene_topic(const Scene *scene, const char *name) {
    const Topic *topic = memory_check(facts_topic(scene->facts, name));
    return &scene->plan->topics.items[topic - scene->facts->topics.items];
}

int64_t scene_value(const Scene *scene, const char *topic, Key key) {
    return topic_plan_value(scene_topic(scene, topic), key);
}

const Condition *scene_condition(const Scene *scene, const char *type) {
    vec_foreach (condition, &scene->plan->conditions)
        if (text_equal(condition_type_name(condition->type), type))
            return condition;
    abort();
}
