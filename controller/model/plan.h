/* What the planner decided, and why. A plan borrows its policy, facts and history, and its topics,
 * partitions and volumes are in their order. Sizes that are estimates are doubles. */
#pragma once

#include "controller/model/actions.h"
#include "controller/model/conditions.h"
#include "controller/model/policy/policy.h"
#include "controller/model/readers.h"
#include "controller/model/topic_config.h"

/* Kafka's time limit stops at the first segment with a young record, so that record shields the old
 * ones behind it. Each offset is UNKNOWN if none is known. */
typedef struct {
    int64_t young; /* the last young record up to the reader's next */
    int64_t old;   /* the first after it that was found to be old */
} Shield;

typedef struct {
    const Partition *partition;
    const PartitionHistory *history;

    /* Readers. */
    int64_t slowest;      /* the first offset that a reader has not read, or the end */
    const Reader *reader; /* that reader, or null */
    int64_t position;     /* as `slowest`, without the margin of those that may go back */
    int64_t wanted_ms;    /* a time whose offset would tell better what a reader needs; or 0 */
    bool is_overrun;      /* its position is missing or below the start, so `slowest` moves alone */
    int64_t keep_from;    /* or earlier: for the clock, for unseen readers, and for the shield */
    Shield shield;
    double lag_growth; /* from 0 (it keeps up) to 1 (it has stopped) */

    /* Demand, per replica. */
    double size_bytes;
    double bytes_per_ms;         /* now */
    double steady_bytes_per_ms;  /* in each of the last few passes */
    double lasting_bytes_per_ms; /* now, less a rise that has yet to last */
    double history_bytes_per_ms; /* over the history that it holds */
    double want_bytes;           /* its size, plus growth until the sweep after next */
    double entitled_bytes;       /* what its time limit lets it grow to */
    double unread_bytes;         /* a best guess */
    double need_bytes;           /* unread, with a margin and growth */
    double sure_bytes;           /* a limit that is certain to spare what is unread */
    double pinned_bytes;         /* cannot be taken away, however full the disk is */
    double old_segment_bytes;    /* a segment that may be on disk, whatever the setting becomes */
    double copy_limit_bytes;     /* the most that a new replica has room for; or infinite */
} PartitionPlan;

/* A topic's size, per partition. */
typedef struct {
    double even_bytes;                           /* by the even formula */
    double want_bytes, need_bytes, pinned_bytes; /* of its largest partition */
    double history_bytes_per_ms;
    double fair_bytes;                     /* its share if nobody were behind */
    double yield_bytes;                    /* what it keeps when it gives way to a backlog */
    double limit_bytes;                    /* the history that it is given */
    double backlog_bytes;                  /* how far its unread records may go beyond that */
    double burst_bytes, least_burst_bytes; /* room above its unread records; 0 unless it is quiet */
    double setting_bytes;                  /* the size limit that gives it all three */
    double segment_fraction, least_segment_bytes, most_segment_bytes;
    bool dropping; /* the disk is full, and its unread records do not fit */
} Share;

static inline bool share_has_burst_room(const Share *share) {
    return share->burst_bytes > 0 && share->setting_bytes > share->limit_bytes &&
           share->setting_bytes > share->backlog_bytes;
}

typedef struct {
    int32_t partition;
    int64_t before; /* the new first offset */
} Trim;

typedef struct TopicPlan {
    const Topic *topic;
    const TopicHistory *history;
    const Reason *block; /* rules out writes, if it has a code */
    const Rule *rule;    /* null if the topic is left alone */
    Reason left_alone;
    PartitionPlan *partitions;

    bool has_readers;
    bool reader_keeps_unread; /* one of them has whenFull: KeepUnread */
    Reason blind; /* a group or a partition that could not be read may have unread records */

    bool wants_size;        /* the policy asks for a size limit from the budget */
    bool yields_size;       /* it would, but someone else sets that limit in the KafkaTopic */
    bool sized;             /* and `share` holds it */
    bool counted;           /* the volumes' budgets rely on that share */
    bool may_not_rise;      /* it is on a disk that cannot be told from others for now */
    bool keeps_unread;      /* space comes back by trimming, and never through the limit */
    double delete_delay_ms; /* until a deleted segment leaves the disk */
    Share share;

    Change changes[WRITTEN_KEY_COUNT];
    bool restored[WRITTEN_KEY_COUNT]; /* the key is no longer ours, and is back at its original */
    VEC(Trim) trims;
    Reason held;
    bool undecided;        /* held only because the snapshot lacks what a live pass would ask */
    int64_t deletes_bytes; /* over all replicas; an estimate, or UNKNOWN */
    bool dry_run;

    bool applied;       /* the assessment takes its changes as made */
    bool unconfirmed;   /* they were sent, and the brokers do not show them yet */
    const Error *error; /* of one of its actions, or null */
} TopicPlan;

/* One of the brokers' defaults that the policy asks for, or once did. */
typedef struct DefaultPlan {
    const char *key;
    char *now; /* null if the brokers do not say */
    ChangeKind kind;
    char *value; /* for CHANGE_UNSET, what the brokers will use */
    Reason held;
    bool awaits_topics;       /* held only until this plan's changes to topics are made */
    bool restoring, restored; /* it is no longer asked for; and is back at its original */
    const Error *error;       /* of its action, or null */
} DefaultPlan;

/* One replica on a volume. */
typedef struct {
    TopicPlan *topic;
    const PartitionPlan *partition;
    const Replica *replica;
    double bytes;
    double missing_bytes; /* what it has yet to copy */
} Load;

typedef struct {
    const Volume *volume;
    const VolumeHistory *history;
    VEC(Load) loads;
    int64_t capacity_bytes; /* or UNKNOWN, and then the rest means nothing */
    int64_t threshold_bytes, ceiling_bytes;
    int64_t other_bytes;   /* what is not a replica in the facts */
    int64_t used_bytes;    /* or UNKNOWN */
    int64_t unsized_bytes; /* replicas that the policy does not size */
    int64_t budget_bytes;
    double room_bytes; /* up to the ceiling, for sized replicas and their overshoot */
    size_t sized_replicas;
    bool out_of_reach;           /* no limits can keep it under the ceiling */
    bool futile;                 /* nor would dropping unread records, and it is not full yet */
    bool crowded;                /* none could if every replica filled up */
    int64_t worst_case_bytes;    /* if every sized replica reached its limit */
    int64_t time_to_full_ms;     /* 0 if it is over its ceiling, and UNKNOWN if it is not filling */
    int64_t alarm_backlog_bytes; /* the backlog that is filling it at this pass, or 0 */
    const Reader *backlog_reader; /* whose unread records cost other topics history, or null */
} VolumePlan;

/* A reader's standing on one topic. */
typedef struct {
    const Reader *reader;
    const TopicPlan *topic;
    int64_t records;
    int64_t unknown_partitions; /* on which its position is missing, or cannot be judged */
    int64_t age_ms;             /* of its oldest unread record; an estimate, or UNKNOWN */
    int64_t time_to_loss_ms;    /* or UNKNOWN if no limit is closing in */
} Lag;

/* Records that were deleted before a reader read them: [first, end). */
typedef struct {
    const char *reader;
    const Topic *topic;
    int32_t partition;
    int64_t first, end;
    bool possible; /* it may have read them just in time */
} Loss;

typedef struct {
    const Policy *policy;
    const Facts *facts;
    const History *history;
    Readers readers;
    double sweep_ms;
    double horizon_ms; /* until the sweep after next, with time for us to react */
    bool urgent;       /* it rests on something that a second look, soon, would measure */
    bool lacks_groups; /* the snapshot omits one that the policy protects */
    VEC(TopicPlan) topics;
    VEC(VolumePlan) volumes;
    VEC(DefaultPlan) defaults;
    VEC(Lag) lags;
    VEC(Loss) losses;
    Strings reader_warnings;
    Conditions conditions;
    Actions actions; /* by kind */
} Plan;

void plan_free(Plan *plan);
DEFINE_AUTO(Plan, plan_free)

/* Declares `item`, and points it to each PartitionPlan of a TopicPlan. */
#define partition_foreach(item, topic_plan) \
    for (PartitionPlan *item = (topic_plan)->partitions; \
         item < (topic_plan)->partitions + (topic_plan)->topic->partitions.count; item++)

static inline PartitionPlan *topic_plan_partition(const TopicPlan *topic, int32_t index) {
    return &topic
                ->partitions[topic_partition(topic->topic, index) - topic->topic->partitions.items];
}

/* Takes one of the facts' topics, and gives null for null. */
static inline TopicPlan *plan_topic(const Plan *plan, const Topic *topic) {
    return topic ? &plan->topics.items[topic - plan->facts->topics.items] : nullptr;
}

static inline bool is_guarded(const TopicPlan *topic) {
    return !topic->rule || topic->rule->guard;
}

/* Below a tiered topic's local limit, records are still in remote storage. */
static inline bool can_lose_to_size(const TopicPlan *topic) {
    return is_guarded(topic) && !topic->topic->traits.tiered;
}

bool topic_plan_sets(const TopicPlan *topic);
/* Whether it sets a key or trims. */
bool topic_plan_changes(const TopicPlan *topic);
bool topic_plan_lowers(const TopicPlan *topic, Key key);
/* A key's value once the plan is applied. */
int64_t topic_plan_value(const TopicPlan *topic, Key key);
/* Values as the assessment takes them: the planned ones only if the topic is `applied`. */
int64_t topic_value_in_force(const TopicPlan *topic, Key key);
int64_t topic_size_limit_in_force(const TopicPlan *topic);
/* The age of the oldest record of its largest partition, or UNKNOWN. */
int64_t topic_history_ms(const Plan *plan, const TopicPlan *topic);
/* A sum that stays UNKNOWN once a part of it is. */
int64_t deleted_bytes_add(int64_t total, int64_t bytes);
/* Whether the snapshot lacks something that the controller would look up before it decides. */
bool plan_is_in_doubt(const Plan *plan);

/* A key's value before our first write, which is its value now if there was none. */
int64_t original_value(const Topic *topic, Key key);
