#include "controller/plan/sizing/sizing.h"

#include "controller/plan/sizing/burst.h"
#include "controller/plan/sizing/fill.h"
#include "controller/plan/sizing/segments.h"
#include "controller/plan/sizing/settle.h"
#include "controller/plan/sizing/volumes.h"

/* A limit below this holds no history worth the name. */
constexpr double LEAST_LIMIT_BYTES = 16.0 * KIB;

/* A busy topic gets room for this long an outage of the controller, if there is that much. */
constexpr double OUTAGE_MS = (double)DAY_MS;

static double most_bytes(const TopicPlan *topic) {
    double most = topic->rule->max_bytes ? (double)topic->rule->max_bytes : ANY_SIZE_BYTES;
    if (topic->may_not_rise && topic_size_limit(topic->topic) > 0)
        most = fmin(most, (double)topic_size_limit(topic->topic));
    /* Kafka refuses a local limit above the total one. */
    int64_t total = topic->topic->settings[KEY_RETENTION_BYTES].value;
    return topic->topic->traits.tiered && total > 0 ? fmin(most, (double)total) : most;
}

static double least_bytes(const TopicPlan *topic) {
    return fmin(fmax((double)topic->rule->min_bytes, LEAST_LIMIT_BYTES), most_bytes(topic));
}

static double floor_bytes(const TopicPlan *topic) {
    return fmax(floor(topic->share.even_bytes / 10), least_bytes(topic));
}

static double grown_bytes(const TopicPlan *topic) {
    double grown = 0;
    partition_foreach (partition, topic)
        grown = fmax(grown, partition_grown_bytes(partition));
    return fmin(grown, most_bytes(topic));
}

/* Bytes per unit of age. A topic with no traffic rises last, but it does rise. */
static double age_slope(const TopicPlan *topic) {
    double idle = fmax(topic->share.want_bytes, 1) / (double)LONGEST_DURATION_MS;
    return fmax(topic->share.history_bytes_per_ms, idle) * topic->rule->weight;
}

/* Whether the topic keeps all that it has. Only such topics get spare room. */
static bool is_whole(const TopicPlan *topic) {
    return topic->share.limit_bytes >= topic->share.want_bytes;
}

#define AIM(name) static Aim name(const TopicPlan *topic, [[maybe_unused]] const void *context)

AIM(by_weight) {
    return (Aim){0, topic->rule->weight, most_bytes(topic)};
}

AIM(up_to_floor) {
    return (Aim){0, floor_bytes(topic), floor_bytes(topic)};
}

/* The strategy's own aim. Even stops at its formula, and Adaptive at what the topic wants. */
AIM(by_strategy) {
    if (*(const Strategy *)context == STRATEGY_EVEN)
        return (Aim){0, topic->share.even_bytes, topic->share.even_bytes};
    return (Aim){0, age_slope(topic), fmin(topic->share.want_bytes, most_bytes(topic))};
}

AIM(by_age_without_end) {
    return (Aim){0, age_slope(topic), most_bytes(topic)};
}

AIM(up_to_yield) {
    return (Aim){0, topic->share.yield_bytes, topic->share.yield_bytes};
}

AIM(up_to_need) {
    return (Aim){0, age_slope(topic), topic->keeps_unread ? 0 : topic->share.need_bytes};
}

AIM(up_to_cushion) {
    const Share *share = &topic->share;
    double upper =
        fmin(with_cushion(share->need_bytes), fmax(most_bytes(topic), share->need_bytes));
    return (Aim){0, share->need_bytes, topic->keeps_unread ? 0 : upper};
}

AIM(up_to_headroom) {
    double limit = topic->share.limit_bytes;
    return is_whole(topic) ? (Aim){limit, grown_bytes(topic) - limit, grown_bytes(topic)}
                           : (Aim){0};
}

AIM(by_rate) {
    double rate = 0;
    partition_foreach (partition, topic)
        if (partition->bytes_per_ms > 0 || partition->history->watched_bytes)
            rate = fmax(rate, partition->history_bytes_per_ms * topic->rule->weight);
    double limit = topic->share.limit_bytes;
    double upper = fmin(topic->share.want_bytes + rate * OUTAGE_MS, most_bytes(topic));
    return is_whole(topic) ? (Aim){limit, rate, upper} : (Aim){0};
}

AIM(evenly) {
    return is_whole(topic) ? (Aim){0, topic->share.even_bytes, most_bytes(topic)} : (Aim){0};
}

#define counted_foreach(topic, plan) \
    vec_foreach (topic, &(plan)->topics) \
        if (topic->counted)

static void start_from_least(Plan *plan, double part_of_even) {
    counted_foreach (topic, plan) {
        topic->share.limit_bytes =
            fmax(least_bytes(topic), floor(topic->share.even_bytes * part_of_even));
        topic->share.backlog_bytes = 0;
    }
}

static void find_even_shares(Plan *plan) {
    start_from_least(plan, 0);
    vec_foreach (volume, &plan->volumes) {
        volume->crowded =
            usage_of_volume(plan, volume, COUNT_EVEN).steady_bytes > volume->room_bytes;
        volume->out_of_reach =
            usage_of_volume(plan, volume, COUNT_FAIR).steady_bytes > volume->room_bytes;
    }
    fill_volumes(plan, (Fill){by_weight, .counting = COUNT_EVEN, .exact = true});
    counted_foreach (topic, plan)
        topic->share.even_bytes = topic->share.limit_bytes;
}

/* What each topic keeps when it gives way. Half of what it has now would halve again at each pass,
 * so this starts from the history that it would have in the long run. */
static void find_yields(Plan *plan) {
    start_from_least(plan, 0);
    bool adaptive = plan->policy->storage.strategy == STRATEGY_ADAPTIVE;
    if (adaptive)
        fill_volumes(plan, (Fill){by_age_without_end, .counting = COUNT_ENTITLED});
    counted_foreach (topic, plan) {
        Share *share = &topic->share;
        double entitled = adaptive ? share->limit_bytes : share->even_bytes;
        int64_t limit = topic_size_limit(topic->topic);
        double has = limit == UNLIMITED ? share->want_bytes : (double)limit;
        double yield =
            topic->has_readers ? fmax(entitled, share->fair_bytes) / 2 : fmax(entitled, has);
        share->yield_bytes = fmin(share->fair_bytes, fmax(ceil(yield), floor_bytes(topic)));
        share->limit_bytes = share->fair_bytes;
    }
}

static void name_backlogs(Plan *plan) {
    vec_foreach (volume, &plan->volumes) {
        bool costs_history = false;
        const PartitionPlan *largest = nullptr;
        vec_foreach (load, &volume->loads) {
            const Share *share = &load->topic->share;
            if (!load->topic->counted)
                continue;
            costs_history |= share->limit_bytes < 0.98 * fmin(share->fair_bytes, share->want_bytes);
            if (load->partition->need_bytes > share->limit_bytes &&
                (!largest || load->partition->unread_bytes > largest->unread_bytes))
                largest = load->partition;
        }
        volume->backlog_reader = costs_history && largest ? largest->reader : nullptr;
    }
}

/* The threshold bounds history. Unread records may go on from there until the ceiling is near. */
static void reprieve_backlogs(Plan *plan) {
    vec_foreach (volume, &plan->volumes)
        volume->futile = volume->used_bytes < volume->threshold_bytes &&
                         usage_of_volume(plan, volume, COUNT_SOON).soon_bytes > volume->room_bytes;
    fill_volumes(plan, (Fill){up_to_need, .counting = COUNT_SOON, .raises_backlog = true});
    fill_volumes(plan, (Fill){up_to_cushion, .counting = COUNT_BACKLOG, .raises_backlog = true});
}

/* Starts again, with unread records ahead of the history that others can spare. */
static void make_room_for_backlogs(Plan *plan, Fill strategy) {
    counted_foreach (topic, plan) {
        Share *share = &topic->share;
        share->limit_bytes =
            topic->has_readers ? fmin(floor_bytes(topic), share->fair_bytes) : share->yield_bytes;
        share->backlog_bytes = topic->keeps_unread ? 0 : fmin(share->need_bytes, share->fair_bytes);
    }
    fill_volumes(plan, (Fill){up_to_yield, .counting = COUNT_REAL});
    fill_volumes(plan, (Fill){up_to_need, .counting = COUNT_REAL, .raises_backlog = true});
    fill_volumes(plan, (Fill){up_to_cushion, .counting = COUNT_REAL, .raises_backlog = true});
    strategy.counting = COUNT_REAL;
    fill_volumes(plan, strategy);
    reprieve_backlogs(plan);
    name_backlogs(plan);
}

/* A topic that still grows gets headroom even where none is left to pay for it, or its limit would
 * be written at each pass. It may grow towards the age of the others, which give way as it does. */
static void lend_headroom(Plan *plan, const double *levels) {
    counted_foreach (topic, plan) {
        Share *share = &topic->share;
        double level = INFINITY;
        topic_volume_foreach (volume, plan, topic)
            level = fmin(level, levels[volume - plan->volumes.items]);
        double lent =
            fmax(isinf(level) ? 0 : level * age_slope(topic),
                 share->limit_bytes < share->want_bytes * 1.01 ? share->want_bytes * 1.05 : 0);
        if (is_whole(topic))
            share->limit_bytes = fmax(share->limit_bytes, floor(fmin(lent, grown_bytes(topic))));
    }
}

static void spread_spare_room(Plan *plan, const double *levels) {
    fill_volumes(plan, (Fill){up_to_headroom, .counting = COUNT_GROWN});
    fill_volumes(plan, (Fill){by_rate, .counting = COUNT_FULL, .takes_half = true});
    fill_volumes(plan, (Fill){evenly, .counting = COUNT_FULL});
    lend_headroom(plan, levels);
}

static void allot(Plan *plan) {
    AUTO_FREE double *levels = NEW_ARRAY(double, plan->volumes.count);
    Fill strategy = {by_strategy, &plan->policy->storage.strategy, COUNT_FAIR, .levels = levels};
    segments_bound(plan);
    find_even_shares(plan);
    /* Only a disk that is about to pass its ceiling leaves a topic below its floor. */
    start_from_least(plan, 0.01);
    fill_volumes(plan, (Fill){up_to_floor, .counting = COUNT_FAIR});
    fill_volumes(plan, strategy);

    bool backlog = false;
    bool falling_behind = false;
    counted_foreach (topic, plan) {
        Share *share = &topic->share;
        share->fair_bytes = share->yield_bytes = share->limit_bytes;
        backlog |= fmax(share->need_bytes, share->pinned_bytes) > share->fair_bytes;
        partition_foreach (partition, topic)
            falling_behind |= partition->lag_growth > 0;
    }
    if (backlog || falling_behind)
        find_yields(plan);
    if (backlog)
        make_room_for_backlogs(plan, strategy);
    if (plan->policy->storage.strategy == STRATEGY_ADAPTIVE) {
        spread_spare_room(plan, levels);
        bursts_find_room(plan);
    }
    settle_limits(plan);
}

/* Takes the topics off a volume that has no budget for them, and says whether there were any. */
static bool give_up_where_nothing_fits(Plan *plan) {
    bool any = false;
    volumes_measure(plan);
    vec_foreach (volume, &plan->volumes) {
        if ((double)volume->budget_bytes >= (double)volume->sized_replicas * LEAST_LIMIT_BYTES)
            continue;
        any = true;
        vec_foreach (load, &volume->loads) {
            if (!load->topic->counted)
                continue;
            load->topic->counted = load->topic->sized = false;
            reason_give(
                &load->topic->held, REASON_NOTHING_FITS,
                "volume %s has no budget left for it; enlarge the volume, or free space on it",
                volume->volume->id);
        }
    }
    return any;
}

static bool can_be_sized(Plan *plan, TopicPlan *topic) {
    if (!topic->wants_size || topic->topic->error)
        return false;
    if (plan->facts->sizes_error && plan->policy->storage.strategy == STRATEGY_ADAPTIVE)
        reason_give(&topic->held, REASON_SIZES_UNKNOWN,
                    "Adaptive needs partition sizes, and Even does not: %s",
                    plan->facts->sizes_error);
    bool placed = false;
    topic_volume_foreach (volume, plan, topic) {
        placed = true;
        topic->may_not_rise |= volume->volume->offline && volume->volume->pooled;
        if (volume->capacity_bytes == UNKNOWN)
            volume_explain_unknown(volume, &topic->held);
    }
    return placed && !topic->held.code;
}

void sizing_allot(Plan *plan) {
    vec_foreach (topic, &plan->topics)
        topic->sized = topic->counted = can_be_sized(plan, topic);
    /* A topic whose limit will not reach the broker keeps the share from the first round, to be
     * shown or tried again. The others are then sized around what it really holds. */
    for (bool again = true; again;) {
        while (give_up_where_nothing_fits(plan))
            continue;
        allot(plan);
        again = false;
        vec_foreach (topic, &plan->topics) {
            bool in_place = topic->share.setting_bytes == (double)topic_size_limit(topic->topic) &&
                            !topic->keeps_unread;
            if (topic->counted && !topic->applied && !in_place) {
                topic->counted = false;
                again = true;
            }
        }
    }
}
