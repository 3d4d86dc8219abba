#include "tests/support/scene.h"

#include "controller/plan/planner.h"
#include "tests/support/policy.h"

constexpr int64_t PASS_MS = 30 * SECOND_MS;
constexpr int STAMPS = 200;

Scene scene_new(int volumes, int64_t claim_bytes) {
    Snapshot *snapshot = snapshot_new();
    snapshot->now_ms = SCENE_NOW_MS;
    snapshot->previous_ms = SCENE_NOW_MS - PASS_MS;
    for (int broker = 0; broker < volumes; broker++) {
        AUTO_FREE char *id = text_format("v%d", broker);
        snapshot_add_volume(snapshot, id, broker)->claim_bytes = claim_bytes;
    }
    return (Scene){.snapshot = snapshot};
}

void scene_clear(Scene *scene) {
    plan_free(scene->plan);
    policy_free(scene->policy);
    snapshot_free(scene->snapshot);
}

static void write_evenly(Partition *partition, TopicShape shape) {
    partition->previous_end -= SCENE_RECORDS * PASS_MS / shape.age_ms;
    partition->bytes_per_second = (double)shape.bytes * SECOND_MS / (double)shape.age_ms;
    partition->oldest_ms = SCENE_NOW_MS - shape.age_ms;
    for (int64_t i = 1; i < STAMPS; i++)
        vec_push(&partition->timeline,
                 {partition->oldest_ms + shape.age_ms * i / STAMPS, SCENE_RECORDS * i / STAMPS});
}

Topic *scene_add_topic(Scene *scene, const char *name, TopicShape shape) {
    Topic *topic = snapshot_add_topic(scene->snapshot, name);
    for (int index = 0; index < (shape.partitions ?: 1); index++) {
        Partition *partition = topic_add_partition(topic, index);
        partition->end = partition->previous_end = shape.bytes ? SCENE_RECORDS : 0;
        for (int i = 0; i < (shape.replicas ?: 1); i++)
            vec_push(&partition->replicas, {shape.first_volume + (size_t)i, .bytes = shape.bytes});
        if (shape.age_ms)
            write_evenly(partition, shape);
    }
    return topic;
}

Group *scene_add_group(Scene *scene, const char *name, const char *topic, double part_read) {
    Snapshot *snapshot = scene->snapshot;
    Group *group = vec_push(&snapshot->groups, {.name = text_copy(name)});
    const Topic *read = memory_check(snapshot_topic(snapshot, topic));
    vec_foreach (partition, &read->partitions)
        vec_push(&group->positions, {(size_t)(read - snapshot->topics.items), partition->index,
                                     (int64_t)(part_read * (double)partition->end)});
    return group;
}

const Plan *scene_plan(Scene *scene, const char *spec) {
    plan_free(scene->plan);
    policy_free(scene->policy);
    scene->policy = policy_from_spec(spec);
    scene->plan = plan_make(scene->policy, scene->snapshot);
    return scene->plan;
}

const TopicPlan *scene_topic(const Scene *scene, const char *name) {
    const Topic *topic = memory_check(snapshot_topic(scene->snapshot, name));
    return &scene->plan->topics.items[topic - scene->snapshot->topics.items];
}

int64_t scene_value(const Scene *scene, const char *topic, Key key) {
    return topic_plan_value(scene_topic(scene, topic), key);
}

const Condition *scene_condition(const Scene *scene, const char *type) {
    vec_foreach (condition, &scene->plan->conditions)
        if (text_equal(condition->type, type))
            return condition;
    abort();
}
