/* Which idle positions to keep past the broker's offset retention, and for how long. Pure, like the
 * rest of the planner. docs/offsets.md gives the reasons. */
#pragma once

#include "controller/model/plan.h"

typedef enum : uint8_t {
    KEEP_NOT_OURS, /* the group is live, or the policy does not look after this position */
    KEEP_NEEDLESS, /* the broker keeps it for long enough */
    KEEP_OFF,      /* the policy does not ask for it */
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
    const Policy *policy;
    const History *history;
    int64_t shortest_ms, longest_ms; /* the brokers' offset retention; 0 if unknown */
} OffsetRules;

OffsetRules offset_rules(const Policy *policy, const History *history);
/* For the group's position with that index. */
Keeping offsets_decide(const Plan *plan, const OffsetRules *rules, const GroupHistory *group,
                       size_t index);
/* The record of a position that is kept now. `extended` says that a commit was taken. */
Kept offsets_record(const OffsetRules *rules, const GroupHistory *group, size_t index,
                    int64_t life_ms, int64_t retention_ms, bool extended);
/* Whether the policy asks to commit for that group on that topic, and whether as a dry run. */
bool offsets_are_kept(const Plan *plan, const char *group, const TopicPlan *topic);
bool offsets_are_dry_run(const Plan *plan, const TopicPlan *topic);
/* When to try again for a group whose positions could not be kept. */
int64_t offsets_retry_ms(const OffsetRules *rules);

/* For a position that the last pass saw and this one lacks: whether it expired, or was deleted. */
Remembered offsets_judge_loss(const OffsetRules *rules, const GroupHistory *was, size_t index,
                              int64_t life_ms, bool is_live);
/* What has become of a position that we kept and the facts lack. */
typedef enum : uint8_t { ABSENCE_UNSURE, ABSENCE_EXPIRED, ABSENCE_FINAL } Absence;
Absence offsets_judge_absence(const OffsetRules *rules, const Extension *item);
/* For a kept position that the broker no longer has: whether it expired too soon and goes back.
 * Otherwise its time was up, or somebody deleted it. */
bool offsets_should_restore(const OffsetRules *rules, const Kept *kept);
/* A record whose time was up before this is dropped, even if the position is still there. */
int64_t offsets_stale_before_ms(const Facts *facts);
/* Whether a probe is out, so that its position must be read. */
bool offsets_await_probe(const Policy *policy, const Facts *facts);
/* What a probe shows: a position that was committed at `tested_ms` to last a moment. */
Support offsets_judge_probe(const OffsetRules *rules, bool still_there);

/* The longest that a record of the topic can live, up to LONGEST_DURATION_MS. */
int64_t topic_record_life_ms(const TopicPlan *topic);
/* Whether the policy looks after positions on the topic. */
bool topic_keeps_offsets(const TopicPlan *topic);
