#include "controller/report/report.h"

#include <math.h>

#include "common/number.h"
#include "controller/plan/changes.h"
#include "controller/state/state.h"

constexpr size_t VOLUMES_LIMIT_BYTES = (size_t)64 << 10;
constexpr size_t LAGS_LIMIT_BYTES = (size_t)32 << 10;
constexpr size_t TOPICS_LIMIT_BYTES = (size_t)200 << 10;
constexpr int LONGEST_TEXT_BYTES = 500;
/* This many of the largest topics come first, and then as many of those in trouble. */
constexpr int LARGEST_FIRST = 50;

/* An item of one of the plan's lists. The lowest `rank` comes first, and then the largest. */
typedef struct {
    const void *item;
    int64_t rank;
    double size;
} Ranked;
typedef VEC(Ranked) Ranking;

static int compare_ranked(const void *left, const void *right) {
    const Ranked *a = left, *b = right;
    return COMPARE(a->rank, b->rank) ?: COMPARE(b->size, a->size) ?: COMPARE(a->item, b->item);
}

/* Takes the entry's size from `left_bytes`, or frees it if it does not fit. */
static bool fits(const Field *fields, void *entry, size_t *left_bytes) {
    AUTO_JSON *json = fields_write(fields, entry, json_object());
    if (!ckd_sub(left_bytes, *left_bytes, json_dumpb(json, nullptr, 0, JSON_COMPACT) + 1))
        return true;
    fields_clear(fields, entry);
    return false;
}

/* Fills `list` from the ranking, which it clears. `entry` is evaluated for each `ranked`. */
#define take_first(list, ranking, fields, limit_bytes, entry) \
    do { \
        size_t left_bytes = limit_bytes; \
        vec_sort(ranking, compare_ranked); \
        vec_foreach (ranked, ranking) { \
            auto next = entry; \
            if (!fits(fields, &next, &left_bytes)) \
                break; \
            vec_push(list, next); \
        } \
        vec_clear(ranking); \
    } while (0)

static char *bounded(const char *text) {
    return text ? text_valid_utf8(text, LONGEST_TEXT_BYTES) : nullptr;
}

static double fullness(const VolumePlan *volume) {
    return volume->capacity_bytes > 0 ? (double)volume->used_bytes / (double)volume->capacity_bytes
                                      : 0;
}

static VolumeFigures describe_volume(const Plan *plan, const VolumePlan *volume) {
    const Volume *found = volume->volume;
    const TopicPlan *largest = nullptr;
    double most = 0;
    double bytes = 0;
    /* A topic's replicas are adjacent. */
    vec_foreach (load, &volume->loads) {
        bytes =
            load->bytes + (load > volume->loads.items && load[-1].topic == load->topic ? bytes : 0);
        largest = bytes > most ? load->topic : largest;
        most = fmax(most, bytes);
    }
    bool known = volume->capacity_bytes != UNKNOWN;
    return (VolumeFigures){
        .id = bounded(found->id),
        .claim = bounded(found->claim),
        .note = bounded(found->note),
        .largest_topic = largest ? bounded(largest->topic->name) : nullptr,
        .backlog_group = volume->backlog_reader ? bounded(volume->backlog_reader->name) : nullptr,
        .broker = found->broker,
        .offline = found->offline,
        .stated_bytes = plan->policy->storage.capacity_bytes,
        .claim_bytes = found->claim_bytes,
        .total_bytes = found->total_bytes,
        .used_bytes = volume->used_bytes,
        .largest_topic_bytes = number_from_double(most),
        .capacity_bytes = volume->capacity_bytes,
        .threshold_bytes = known ? volume->threshold_bytes : UNKNOWN,
        .ceiling_bytes = known ? volume->ceiling_bytes : UNKNOWN,
        .other_bytes = known ? volume->other_bytes : UNKNOWN,
        .unsized_bytes = known ? volume->unsized_bytes : UNKNOWN,
        .budget_bytes = known ? volume->budget_bytes : UNKNOWN,
        .sized_replicas = known ? (int64_t)volume->sized_replicas : UNKNOWN,
        .time_to_full_ms = volume->time_to_full_ms};
}

static LagFigures describe_lag(const Lag *lag) {
    return (LagFigures){bounded(lag->reader->name),
                        bounded(lag->topic->topic->name),
                        lag->reader->members,
                        lag->records,
                        lag->age_ms,
                        lag->time_to_loss_ms};
}

/* The one that bounds the topic's share: with the least budget for each replica under Even, and
 * otherwise the fullest. Null if it is on none. */
static const VolumePlan *tightest_volume(const Plan *plan, const TopicPlan *topic) {
    const VolumePlan *tightest = nullptr;
    double least = INFINITY;
    vec_foreach (partition, &topic->topic->partitions) {
        for (size_t i = 0; i < partition->replicas.count && plan->volumes.count; i++) {
            const VolumePlan *volume = &plan->volumes.items[partition->replicas.items[i].volume];
            double room =
                plan->policy->storage.strategy == STRATEGY_EVEN
                    ? (double)volume->budget_bytes / fmax((double)volume->sized_replicas, 1)
                    : -fullness(volume);
            if (room < least) {
                tightest = volume;
                least = room;
            }
        }
    }
    return tightest;
}

static ShareFigures describe_share(const Plan *plan, const TopicPlan *topic) {
    const Share *share = &topic->share;
    double rate = share->history_bytes_per_ms;
    return (ShareFigures){.volume = bounded(tightest_volume(plan, topic)->volume->id),
                          .even_bytes = number_from_double(share->even_bytes),
                          .want_bytes = number_from_double(share->want_bytes),
                          .need_bytes = number_from_double(share->need_bytes),
                          .fair_bytes = number_from_double(share->fair_bytes),
                          .limit_bytes = number_from_double(share->limit_bytes),
                          .setting_bytes = number_from_double(share->setting_bytes),
                          .history_ms =
                              rate > 0 ? number_from_double(share->limit_bytes / rate) : 0,
                          .keeps_unread = topic->keeps_unread,
                          .burst_room = share_has_burst_room(share),
                          .dropping = share->dropping};
}

static void add_demand(TopicFigures *figures, const TopicPlan *topic) {
    const PartitionPlan *behind = nullptr;
    double rate = 0;
    double largest = 0;
    partition_foreach (partition, topic) {
        rate += partition->history->bytes_per_second;
        largest = fmax(largest, partition->size_bytes);
        if (partition->reader && (!behind || partition->unread_bytes > behind->unread_bytes))
            behind = partition;
    }
    figures->bytes_per_second = number_from_double(rate);
    figures->largest_partition_bytes = number_from_double(largest);
    if (behind)
        figures->slowest =
            (SlowestFigures){bounded(behind->reader->name), behind->partition->index,
                             behind->partition->end - behind->slowest,
                             number_from_double(behind->unread_bytes), behind->lag_growth > 0};
}

static bool is_made(const TopicPlan *topic, bool carried_out) {
    return carried_out && topic->applied && !topic->dry_run;
}

static TopicFigures describe_topic(const Plan *plan, const TopicPlan *topic, bool carried_out) {
    const Topic *log = topic->topic;
    TopicPlan now = *topic;
    now.applied = is_made(topic, carried_out);
    AUTO_FREE char *changes = topic_plan_changes(topic) ? topic_plan_changes_text(topic) : nullptr;
    TopicFigures figures = {
        .name = bounded(log->name),
        .error = bounded(log->error),
        .size_key = log->traits.tiered ? text_copy(key_name(topic_size_key(log))) : nullptr,
        .left_alone = bounded(topic->left_alone.text),
        .timed_by = bounded(log->timed_by),
        .blind = bounded(topic->blind.text),
        .made = now.applied ? bounded(changes) : nullptr,
        .planned = now.applied ? nullptr : bounded(changes),
        .partitions = (int64_t)log->partitions.count,
        .bytes = topic_bytes(log),
        .history_ms = topic_history_ms(plan, topic),
        .time_limit_ms = log->error ? UNKNOWN : topic_value_in_force(&now, KEY_RETENTION_MS),
        .size_limit_bytes = log->error ? UNKNOWN : topic_size_limit_in_force(&now),
        .segment_bytes = log->error ? UNKNOWN : topic_value_in_force(&now, KEY_SEGMENT_BYTES),
        .rule = topic->rule ? topic->rule - plan->policy->rules.items : UNKNOWN,
        .slowest.partition = UNKNOWN,
        .share = topic->sized ? describe_share(plan, topic) : (ShareFigures){},
        .held = {topic->held.code, bounded(topic->held.text)},
        .deletes_bytes = max64(topic->deletes_bytes, 0),
        .tiered = log->traits.tiered,
        .has_readers = topic->has_readers,
        .deletes_unknown = topic->deletes_bytes == UNKNOWN,
        .dry_run = topic->dry_run};
    add_demand(&figures, topic);
    return figures;
}

static Ranking rank_topics(const Plan *plan, const TopicPlan *asked) {
    Ranking ranking = {};
    vec_foreach (topic, &plan->topics)
        vec_push(&ranking, {topic, 0, (double)topic_bytes(topic->topic)});
    vec_sort(&ranking, compare_ranked);
    size_t troubled = 0;
    vec_foreach (ranked, &ranking) {
        const TopicPlan *topic = ranked->item;
        bool in_trouble = topic->held.code || topic->share.dropping;
        if (topic == asked)
            ranked->rank = -1;
        else if (ranked - ranking.items >= LARGEST_FIRST)
            ranked->rank = in_trouble && troubled++ < LARGEST_FIRST ? 1 : 2;
    }
    return ranking;
}

static FigureCounts count_topics(const Plan *plan, bool carried_out) {
    FigureCounts counts = {.topics = (int64_t)plan->topics.count};
    vec_foreach (topic, &plan->topics) {
        counts.held += topic->held.code != REASON_NONE;
        if (!topic_plan_changes(topic))
            continue;
        bool made = is_made(topic, carried_out);
        int64_t *bytes = made ? &counts.made_deletes_bytes : &counts.planned_deletes_bytes;
        *bytes = deleted_bytes_add(*bytes, topic->deletes_bytes);
        ++*(made ? &counts.made : &counts.planned);
    }
    return counts;
}

Figures report_figures(const Plan *plan, const char *topic, bool carried_out) {
    Figures figures = {FIGURES_VERSION, plan->facts->now_ms, number_from_double(plan->horizon_ms),
                       plan->policy->generation, .counts = count_topics(plan, carried_out)};
    vec_foreach (condition, &plan->conditions)
        conditions_add(&figures.conditions, condition->type, condition->status, condition->reason,
                       condition->message);
    const TopicPlan *asked = topic ? plan_topic(plan, facts_topic(plan->facts, topic)) : nullptr;
    const VolumePlan *its_volume = asked ? tightest_volume(plan, asked) : nullptr;
    Ranking volumes = {};
    Ranking lags = {};
    Ranking topics = rank_topics(plan, asked);
    vec_foreach (volume, &plan->volumes)
        vec_push(&volumes, {volume, volume != its_volume, fullness(volume)});
    vec_foreach (lag, &plan->lags)
        if (lag->records)
            vec_push(&lags,
                     {lag, lag->time_to_loss_ms == UNKNOWN ? INT64_MAX : lag->time_to_loss_ms,
                      (double)lag->age_ms});
    figures.counts.volumes = (int64_t)volumes.count;
    figures.counts.lags = (int64_t)lags.count;
    take_first(&figures.volumes, &volumes, VOLUME_FIGURES, VOLUMES_LIMIT_BYTES,
               describe_volume(plan, ranked->item));
    take_first(&figures.lags, &lags, LAG_FIGURES, LAGS_LIMIT_BYTES, describe_lag(ranked->item));
    take_first(&figures.topics, &topics, TOPIC_FIGURES, TOPICS_LIMIT_BYTES,
               describe_topic(plan, ranked->item, carried_out));
    return figures;
}

char *report_name(const char *policy) {
    return state_object_name(policy, "report");
}
