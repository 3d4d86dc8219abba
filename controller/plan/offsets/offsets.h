/* Which idle positions to keep past the broker's offset retention, and for how long. Pure, like the
 * rest of the planner. docs/offsets.md gives the reasons. */
#pragma once

#include "controller/model/plan.h"

typedef enum {
    KEEP_NOT_OURS, /* the group is live, or the policy does not look after this position */
    KEEP_NEEDLESS, /* the broker keeps it for long enough */
    KEEP_OFF,      /* the policy may not write */
    KEEP_LATER,
    KEEP_NOW,
    KEEP_DONE,
} KeepAction;

typedef struct {
    KeepAction action;
    int64_t life_ms, retention_ms; /* for KEEP_NOW */
    int64_t expiry_ms;             /* it lasts at least until then; 0 if unknown */
} Keeping;

/* What the plan needs once, and not for each position. */
typedef struct {
    const Plan *plan;
    int64_t shortest_ms, longest_ms; /* the brokers' offset retention; 0 if unknown */
} OffsetRules;

OffsetRules offset_rules(const Plan *plan);
/* For `group->positions.items[index]`. */
Keeping offsets_decide(const OffsetRules *rules, const Group *group, size_t index);
/* The record of a position that is kept now. `extended` says that a commit was taken. */
Kept offsets_record(const OffsetRules *rules, const Group *group, size_t index,
                    const Keeping *keeping, bool extended);
/* Whether the policy may commit for that group on that topic. */
bool offsets_may_write(const Plan *plan, const char *group, const TopicPlan *topic);
/* For a kept position that the broker no longer has: whether it expired too soon and goes back.
 * Otherwise its time was up, or somebody deleted it. */
bool offsets_should_restore(const OffsetRules *rules, const Kept *kept);
/* A record whose time was up before this is dropped, even if the position is still there. */
int64_t offsets_stale_before_ms(const Snapshot *snapshot);
/* What a probe shows: a position that was committed at `tested_ms` to last a moment. */
Support offsets_judge_probe(const OffsetRules *rules, bool still_there);

/* The longest that a record of the topic can live, up to LONGEST_DURATION_MS. */
int64_t topic_record_life_ms(const TopicPlan *topic);
/* Whether the policy looks after positions on the topic. */
bool topic_keeps_offsets(const TopicPlan *topic);
