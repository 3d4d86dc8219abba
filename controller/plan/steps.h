/* The planner's steps, in the order in which they run. Private to this folder. */
#pragma once

#include "controller/plan/plan.h"

/* Runs the first two steps, which is enough to know what to ask the brokers. */
Plan *plan_begin(const Policy *policy, const Snapshot *snapshot);

/* Gives each topic its rule, or the reason why it is left alone. */
void scope_topics(Plan *plan);
/* Finds each partition's slowest reader, each group's lag, and what was lost. */
void readers_find(Plan *plan);
/* Turns sizes, rates and lag into what each partition wants and needs. */
void demand_estimate(Plan *plan);
/* Lays out the volumes, and gives each sized topic its share. */
void volumes_lay_out(Plan *plan);
/* For a volume whose capacity is unknown. */
void volume_explain_unknown(const VolumePlan *volume, Reason *reason);
void sizing_allot(Plan *plan);
/* Sets the bounds of the segment size in the share of each topic that is `counted`. */
void segments_bound(Plan *plan);
/* Gives each quiet topic that has a reader its room for a burst. */
void bursts_find_room(Plan *plan);
/* The limit that has that room above the topic's unread records, or 0 if it gets none. */
double burst_limit_bytes(const TopicPlan *topic);
/* Keeps each limit that is near enough to its share, so that a steady cluster is not written to. */
void settle_limits(Plan *plan);
/* Bounds the partitions whose new replicas would fill a volume before its next sweep. */
void reassignments_make_room(Plan *plan);
/* Each proposes its changes to a topic, and the guard takes back those that could cost a reader a
 * record. */
void time_limit_propose(const Plan *plan, TopicPlan *topic);
void size_limit_propose(const Plan *plan, TopicPlan *topic);
void guard_review(const Plan *plan, TopicPlan *topic);
/* Drops what the guard has left that is not worth a write. */
void size_limit_finish(TopicPlan *topic);
/* The bytes that the topic's changes delete, or UNKNOWN. */
int64_t deletions_estimate(const Plan *plan, const TopicPlan *topic);
/* The conditions. */
void assess_disk(Plan *plan);
void assess_records(Plan *plan);

/* Adds a condition from the first of the three reasons that was given. */
void conclude(Plan *plan, const char *type, const Reason *unsafe, const Reason *unknown,
              const Reason *safe);
/* "in 2h", or "now". The caller frees it. */
char *describe_wait(double wait_ms);

/* Plans to set a key, unless it has that value. */
void change_set(TopicPlan *topic, Key key, int64_t value);
/* The change that puts a key back as it was before our first write. If it is back already, or was
 * never written, there is none. */
Change change_to_original(const Plan *plan, TopicPlan *topic, Key key);
/* A key's value before our first write, which is its value now if there was none. */
int64_t original_value(const Topic *topic, Key key);

static inline bool is_guarded(const TopicPlan *topic) {
    return !topic->rule || topic->rule->guard;
}

/* Below a tiered topic's local limit, records are still in remote storage. */
static inline bool can_lose_to_size(const TopicPlan *topic) {
    return is_guarded(topic) && !topic->topic->traits.tiered;
}

/* Whether any record lies at or after the offset. */
bool has_records_from(const Partition *partition, int64_t offset);
/* Holds the topic, naming the reader of the partition that stands in the way of a lower limit. */
void hold_for_unread(TopicPlan *topic, const PartitionPlan *partition, Key key, int64_t wanted);
