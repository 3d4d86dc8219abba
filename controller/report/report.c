#include "controller/report/report.h"

#include <math.h>

#include "common/number.h"
#include "controller/plan/changes.h"
#include "controller/state/state.h"

constexpr size_t VOLUMES_LIMIT_BYTES = (size_t)64 << 10;
constexpr size_t LAGS_LIMIT_BYTES = (size_t)32 << 10;
constexpr size_t TOPICS_LIMIT_BYTES = (size_t)200 << 10;
constexpr int LONGEST_TEXT_BYTES = 500;
constexpr int LONGEST_MESSAGE_BYTES = 1024;
/* This many of the largest topics come first, and then as many of those in trouble. */
constexpr int LARGEST_FIRST = 50;

/* An item of one of the plan's lists. The lowest `rank` comes first, and then the largest. */
typedef struct {
    const void *item;
    int64_t rank;
    double size;
} Ranked;
typedef VEC(Ranked) Ranking;

typedef struct {
    const Plan *plan;
    bool carried_out;
} Reporter;

static int compare_ranked(const void *left, const void *right) {
    const Ranked *a = left, *b = right;
    return (a->rank > b->rank) - (a->rank < b->rank)
               ?: (a->size < b->size) - (a->size > b->size)
               ?: (a->item > b->item) - (a->item < b->item);
}

/* Clears the ranking. */
static json_t *take_first(const Reporter *reporter, Ranking *ranking, size_t limit_bytes,
                          json_t *(*describe)(const Reporter *, const void *)) {
    json_t *list = json_array();
    size_t bytes = 0;
    vec_sort(ranking, compare_ranked);
    vec_foreach (ranked, ranking) {
        AUTO_JSON *entry = describe(reporter, ranked->item);
        bytes += json_dumpb(entry, nullptr, 0, JSON_COMPACT) + 1;
        if (bytes > limit_bytes)
            break;
        json_array_append(list, entry);
    }
    vec_clear(ranking);
    return list;
}

static void put_text(json_t *object, const char *key, const char *text) {
    if (!text || !*text)
        return;
    AUTO_FREE char *bounded = text_valid_utf8(text, LONGEST_TEXT_BYTES);
    json_object_set_new(object, key, json_string(bounded));
}

/* Zero and false are left out. */
static void put_amount(json_t *object, const char *key, double amount) {
    if (number_from_double(amount) > 0)
        json_put_known(object, key, number_from_double(amount));
}

static double fullness(const VolumePlan *volume) {
    return volume->capacity_bytes > 0 ? (double)volume->used_bytes / (double)volume->capacity_bytes
                                      : 0;
}

static void put_largest_tenant(json_t *json, const VolumePlan *volume) {
    const TopicPlan *largest = nullptr;
    double most = 0;
    double bytes = 0;
    /* A topic's replicas are adjacent. */
    vec_foreach (load, &volume->loads) {
        bytes =
            load->bytes + (load > volume->loads.items && load[-1].topic == load->topic ? bytes : 0);
        if (bytes > most) {
            largest = load->topic;
            most = bytes;
        }
    }
    put_text(json, "largestTopic", largest ? largest->topic->name : nullptr);
    put_amount(json, "largestTopicBytes", most);
}

static json_t *describe_volume(const Reporter *reporter, const void *item) {
    const VolumePlan *volume = item;
    json_t *json = json_object();
    put_text(json, "id", volume->volume->id);
    json_put_known(json, "broker", volume->volume->broker);
    put_text(json, "claim", volume->volume->claim);
    put_text(json, "note", volume->volume->note);
    json_put_flag(json, "offline", volume->volume->offline);
    put_amount(json, "statedBytes", (double)reporter->plan->policy->storage.capacity_bytes);
    json_put_known(json, "claimBytes", volume->volume->claim_bytes);
    json_put_known(json, "totalBytes", volume->volume->total_bytes);
    json_put_known(json, "usedBytes", volume->used_bytes);
    put_largest_tenant(json, volume);
    put_text(json, "backlogGroup", volume->backlog_group ? volume->backlog_group->name : nullptr);
    if (volume->capacity_bytes == UNKNOWN)
        return json;
    json_put_known(json, "capacityBytes", volume->capacity_bytes);
    json_put_known(json, "thresholdBytes", volume->threshold_bytes);
    json_put_known(json, "ceilingBytes", volume->ceiling_bytes);
    json_put_known(json, "otherBytes", volume->other_bytes);
    json_put_known(json, "unsizedBytes", volume->unsized_bytes);
    json_put_known(json, "budgetBytes", volume->budget_bytes);
    json_put_known(json, "sizedReplicas", (int64_t)volume->sized_replicas);
    json_put_known(json, "timeToFullMs", volume->time_to_full_ms);
    return json;
}

static json_t *describe_lag(const Reporter *, const void *item) {
    const Lag *lag = item;
    json_t *json = json_object();
    put_text(json, "group", lag->group->name);
    put_text(json, "topic", lag->topic->topic->name);
    json_put_known(json, "members", lag->group->members);
    json_put_known(json, "records", lag->records);
    json_put_known(json, "ageMs", lag->age_ms);
    json_put_known(json, "timeToLossMs", lag->time_to_loss_ms);
    return json;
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

static json_t *describe_share(const Plan *plan, const TopicPlan *topic) {
    const Share *share = &topic->share;
    const VolumePlan *volume = tightest_volume(plan, topic);
    json_t *json = json_object();
    put_text(json, "volume", volume ? volume->volume->id : nullptr);
    put_amount(json, "evenBytes", share->even_bytes);
    put_amount(json, "wantBytes", share->want_bytes);
    put_amount(json, "needBytes", share->need_bytes);
    put_amount(json, "fairBytes", share->fair_bytes);
    put_amount(json, "limitBytes", share->limit_bytes);
    put_amount(json, "settingBytes", share->setting_bytes);
    if (share->history_bytes_per_ms > 0)
        put_amount(json, "historyMs", share->limit_bytes / share->history_bytes_per_ms);
    json_put_flag(json, "keepsUnread", topic->keeps_unread);
    json_put_flag(json, "burstRoom", share_has_burst_room(share));
    json_put_flag(json, "dropping", share->dropping);
    return json;
}

static void put_demand(json_t *json, const TopicPlan *topic) {
    const PartitionPlan *behind = nullptr;
    double rate = 0;
    double largest = 0;
    partition_foreach (partition, topic) {
        rate += partition->partition->bytes_per_second;
        largest = fmax(largest, partition->size_bytes);
        if (partition->group && (!behind || partition->unread_bytes > behind->unread_bytes))
            behind = partition;
    }
    put_amount(json, "bytesPerSecond", rate);
    put_amount(json, "largestPartitionBytes", largest);
    json_put_flag(json, "hasReaders", topic->has_readers);
    put_text(json, "blind", topic->blind.text);
    if (!behind)
        return;
    json_t *slowest = json_ensure_object(json, "slowest");
    put_text(slowest, "group", behind->group->name);
    json_put_known(slowest, "partition", behind->partition->index);
    json_put_known(slowest, "records", behind->partition->end - behind->slowest);
    put_amount(slowest, "bytes", behind->unread_bytes);
    json_put_flag(slowest, "fallingBehind", behind->lag_growth > 0);
}

static bool is_changing(const TopicPlan *topic) {
    return topic_plan_sets(topic) || topic->trims.count;
}

static json_t *describe_topic(const Reporter *reporter, const void *item) {
    const TopicPlan *topic = item;
    const Topic *log = topic->topic;
    bool made = reporter->carried_out && topic->applied && !topic->dry_run;
    json_t *json = json_object();
    put_text(json, "name", log->name);
    json_put_known(json, "partitions", (int64_t)log->partitions.count);
    json_put_known(json, "bytes", topic_bytes(log));
    json_put_known(json, "historyMs", topic_history_ms(reporter->plan, topic));
    put_text(json, "error", log->error);
    json_put_flag(json, "tiered", log->traits.tiered);
    put_text(json, "sizeKey", log->traits.tiered ? key_name(topic_size_key(log)) : nullptr);
    if (!log->error) {
        json_put_known(json, "timeLimitMs",
                       made ? topic_plan_value(topic, KEY_RETENTION_MS)
                            : log->settings[KEY_RETENTION_MS].value);
        json_put_known(json, "sizeLimitBytes",
                       made ? topic_size_limit_in_force(topic) : topic_size_limit(log));
        json_put_known(json, "segmentBytes",
                       made ? topic_plan_value(topic, KEY_SEGMENT_BYTES)
                            : log->settings[KEY_SEGMENT_BYTES].value);
    }
    if (topic->rule)
        json_put_known(json, "rule", topic->rule - reporter->plan->policy->rules.items);
    put_text(json, "leftAlone", topic->left_alone.text);
    put_text(json, "timedBy", log->timed_by);
    put_demand(json, topic);
    if (topic->sized)
        json_object_set_new(json, "share", describe_share(reporter->plan, topic));
    put_text(json, "held", reason_name(topic->held.code));
    put_text(json, "heldBecause", topic->held.text);
    AUTO_FREE char *changes = topic_plan_changes_text(topic);
    put_text(json, made ? "made" : "planned", changes);
    put_amount(json, "deletesBytes", (double)topic->deletes_bytes);
    json_put_flag(json, "deletesUnknown", topic->deletes_bytes == UNKNOWN);
    json_put_flag(json, "dryRun", topic->dry_run);
    return json;
}

static json_t *list_topics(const Reporter *reporter, const TopicPlan *asked) {
    Ranking ranking = {0};
    vec_foreach (topic, &reporter->plan->topics)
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
    return take_first(reporter, &ranking, TOPICS_LIMIT_BYTES, describe_topic);
}

static json_t *count_topics(const Reporter *reporter) {
    json_int_t held = 0, made = 0, planned = 0, made_bytes = 0, planned_bytes = 0;
    vec_foreach (topic, &reporter->plan->topics) {
        held += topic->held.code != REASON_NONE;
        if (!is_changing(topic))
            continue;
        bool is_made = reporter->carried_out && topic->applied && !topic->dry_run;
        json_int_t *bytes = is_made ? &made_bytes : &planned_bytes;
        *bytes = deleted_bytes_add(*bytes, topic->deletes_bytes);
        ++*(is_made ? &made : &planned);
    }
    json_t *counts =
        json_pack("{s:I,s:I,s:I,s:I}", "topics", (json_int_t)reporter->plan->topics.count, "held",
                  held, "made", made, "planned", planned);
    json_put_known(counts, "madeDeletesBytes", made_bytes);
    json_put_known(counts, "plannedDeletesBytes", planned_bytes);
    return counts;
}

static json_t *list_conditions(const Plan *plan) {
    json_t *list = json_array();
    vec_foreach (condition, &plan->conditions) {
        AUTO_FREE char *message = text_valid_utf8(condition->message, LONGEST_MESSAGE_BYTES);
        json_array_append_new(list, json_pack("{s:s,s:s,s:s}", "type", condition->type, "status",
                                              condition_status_name(condition->status), "message",
                                              message));
    }
    return list;
}

json_t *report_figures(const Plan *plan, const char *topic, bool carried_out) {
    const Reporter reporter = {plan, carried_out};
    const Topic *found = topic ? snapshot_topic(plan->snapshot, topic) : nullptr;
    const TopicPlan *asked =
        found ? &plan->topics.items[found - plan->snapshot->topics.items] : nullptr;
    const VolumePlan *its_volume = asked ? tightest_volume(plan, asked) : nullptr;
    Ranking volumes = {0};
    Ranking lags = {0};
    vec_foreach (volume, &plan->volumes)
        vec_push(&volumes, {volume, volume != its_volume, fullness(volume)});
    vec_foreach (lag, &plan->lags)
        if (lag->records)
            vec_push(&lags,
                     {lag, lag->time_to_loss_ms == UNKNOWN ? INT64_MAX : lag->time_to_loss_ms,
                      (double)lag->age_ms});
    json_t *counts = count_topics(&reporter);
    json_put_known(counts, "volumes", (int64_t)volumes.count);
    json_put_known(counts, "lags", (int64_t)lags.count);
    return json_pack("{s:i,s:I,s:I,s:o,s:o,s:o,s:o,s:o}", "version", REPORT_VERSION, "timeMs",
                     (json_int_t)plan->snapshot->now_ms, "horizonMs",
                     (json_int_t)number_from_double(plan->horizon_ms), "conditions",
                     list_conditions(plan), "counts", counts, "volumes",
                     take_first(&reporter, &volumes, VOLUMES_LIMIT_BYTES, describe_volume), "lags",
                     take_first(&reporter, &lags, LAGS_LIMIT_BYTES, describe_lag), "topics",
                     list_topics(&reporter, asked));
}

char *report_name(const char *policy) {
    return state_object_name(policy, "report");
}
