/* What a partition's known timestamps prove, and what they suggest.
 *
 * Kafka deletes segments from the oldest, and stops at the first that has a record as young as the
 * cut-off. So a time limit spares an offset if any record up to it is that young, whatever order
 * the timestamps are in. */
#pragma once

#include "controller/model/plan.h"

/* Bounds on the latest timestamp among the records up to and including an offset. */
typedef struct {
    int64_t at_least_ms; /* INT64_MIN if nothing is known */
    int64_t below_ms;    /* INT64_MAX if nothing is known */
} StampBounds;

StampBounds timeline_bounds(const PartitionHistory *history, int64_t offset);
/* An offset that no record stamped at or after the time lies before. */
int64_t timeline_offset_at_most(const PartitionHistory *history, int64_t time_ms);

/* Interpolated between the known points. UNKNOWN if there are too few. */
int64_t timeline_guess_time(const PartitionHistory *history, int64_t now_ms, int64_t offset);
int64_t timeline_guess_offset(const PartitionHistory *history, int64_t now_ms, int64_t time_ms);

/* Unread records must be stamped at or after this time for the topic's limit to be lowered to
 * `retention_ms`. */
int64_t timeline_cut_threshold(const Plan *plan, const TopicPlan *topic, int64_t retention_ms);
/* Those stamped before this time are close to being lost to that limit. */
int64_t timeline_risk_threshold(const Plan *plan, int64_t retention_ms);
/* Whether a group's unread records are close to being lost to that limit: by proof if there is
 * any, and otherwise by a guess. */
bool timeline_at_risk(const Plan *plan, const PartitionPlan *partition, int64_t retention_ms);
/* Whether enough is known of where the rule's minRetention begins, if it has one. */
bool timeline_bounds_min_retention(const Plan *plan, const TopicPlan *topic,
                                   const PartitionHistory *history);
/* The first partition that is at risk, or null. */
const PartitionPlan *timeline_find_at_risk(const Plan *plan, const TopicPlan *topic,
                                           int64_t retention_ms);
/* Under the time limit in force, or the lower one that the topic's rule asks for. */
Shield timeline_shield(const Plan *plan, const TopicPlan *topic, const PartitionPlan *partition);
