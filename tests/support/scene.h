/* Builds small snapshots by hand, for the planner's tests. */
#pragma once

#include "controller/model/plan.h"

constexpr int64_t SCENE_NOW_MS = 1800000000000;
/* Each partition's log is this many records, whatever its size. */
constexpr int64_t SCENE_RECORDS = 1000000;

typedef struct {
    Facts *facts;
    History *history;
    Policy *policy;
    Plan *plan;
} Scene;

/* `volumes` claims of that size, on brokers from 0, with Kafka's default timings. */
Scene scene_new(int volumes, int64_t claim_bytes);
void scene_clear(Scene *scene);
#define SCENE(name, ...) SCOPED(scene_clear) Scene name = scene_new(__VA_ARGS__)

typedef struct {
    int partitions; /* 0 is 1 */
    int replicas;   /* 0 is 1; they are on consecutive volumes */
    size_t first_volume;
    int64_t bytes;  /* of each replica */
    int64_t age_ms; /* if not 0, the log was written evenly over this time, and still is */
} TopicShape;

/* Add topics in order of name. The address holds until the next is added. */
Topic *scene_add_topic(Scene *scene, const char *name, TopicShape shape);
/* A group that has read that part of each partition of a topic. */
Group *scene_add_group(Scene *scene, const char *name, const char *topic, double part_read);

/* The history of one of the scene's volumes, topics, partitions or groups. */
#define LEARNED(scene, part) \
    _Generic((part), \
        Volume *: scene_volume_history, \
        Topic *: scene_topic_history, \
        Partition *: scene_partition_history, \
        Group *: scene_group_history)(scene, part)
VolumeHistory *scene_volume_history(const Scene *scene, const Volume *volume);
TopicHistory *scene_topic_history(const Scene *scene, const Topic *topic);
PartitionHistory *scene_partition_history(const Scene *scene, const Partition *partition);
GroupHistory *scene_group_history(const Scene *scene, const Group *group);

/* Plans with a spec in YAML, without `kafka`, in place of any earlier plan. */
const Plan *scene_plan(Scene *scene, const char *spec);
const TopicPlan *scene_topic(const Scene *scene, const char *name);
/* A key's value once the plan is applied. */
int64_t scene_value(const Scene *scene, const char *topic, Key key);
const Condition *scene_condition(const Scene *scene, const char *type);
