#include "controller/plan/conditions/disk_safe.h"

#include "common/number.h"
#include "controller/plan/conditions/condition.h"
#include "controller/plan/sizing/usage.h"
#include "controller/plan/sizing/volumes.h"

/* A volume that will pass its ceiling within this time is not safe. */
constexpr double WARNING_MS = (double)DAY_MS;

/* Less than this part of the spare space proves no trend. */
constexpr double EVIDENCE = 0.1;

/* Why bytes cannot be cut. */
typedef enum : uint8_t {
    STUCK_UNSIZED,
    STUCK_COMPACTED,
    STUCK_UNREAD,
    STUCK_SEGMENTS,
    STUCK_KINDS
} StuckKind;

/* The topic that adds most to a sum. A topic's replicas are adjacent. */
typedef struct {
    const Load *leader, *last;
    double most, running;
} Culprit;

typedef struct {
    double bytes_per_ms;
    double bytes;      /* over the warning time */
    double seen_bytes; /* so far */
    Culprit culprit;
} Growth;

typedef struct {
    double next_bytes;       /* written before the last sweep's files go, or the next pass looks */
    double soon_bytes;       /* by the sweep after next */
    double worst_bytes;      /* with every limit reached, and no controller */
    double stuck_bytes;      /* what no sizing can take away */
    double unyielding_bytes; /* history that gives way to other files, but not to a backlog */
    Growth growth[STUCK_KINDS];
    Culprit backlog, unsized, arriving, lingering;
    const TopicPlan *unenforced; /* a topic that should have a lower limit than it has */
} Outlook;

static void culprit_add(Culprit *culprit, const Load *load, double amount) {
    bool is_same = culprit->last && culprit->last->topic == load->topic;
    culprit->running = amount + (is_same ? culprit->running : 0);
    culprit->last = load;
    if (amount > 0 && culprit->running > culprit->most) {
        culprit->most = culprit->running;
        culprit->leader = load;
    }
}

static bool lacks_its_limit(const TopicPlan *topic) {
    if (!topic->wants_size || !topic->sized)
        return topic->wants_size;
    if (topic->keeps_unread)
        return !topic->applied || topic->history->trim_denied || topic->blind.code;
    bool stuck = !topic->applied || topic->blind.code || topic->history->trim_denied;
    return stuck && limit_is_below(number_from_double(topic->share.setting_bytes * 1.25),
                                   topic_size_limit_in_force(topic));
}

static void add_growth(Growth *growth, const Load *load, double bytes_per_ms, double headroom,
                       double seen_bytes) {
    if (bytes_per_ms <= 0 || headroom <= 0)
        return;
    growth->bytes_per_ms += bytes_per_ms;
    growth->bytes += fmin(bytes_per_ms * WARNING_MS, headroom);
    growth->seen_bytes += seen_bytes;
    culprit_add(&growth->culprit, load, bytes_per_ms);
}

/* How much more a replica can take before its time limit stops it from growing. */
static double time_headroom_bytes(const Plan *plan, const Load *load, double bytes_per_ms,
                                  double bytes) {
    const TopicPlan *topic = load->topic;
    int64_t oldest_ms = load->partition->history->oldest_ms;
    int64_t retention_ms = topic_value_in_force(topic, KEY_RETENTION_MS);
    if (retention_ms < 0 || !topic->topic->traits.deletes)
        return INFINITY;
    double segment = fmin(bytes_per_ms * (double)topic_value_in_force(topic, KEY_SEGMENT_MS),
                          (double)topic_value_in_force(topic, KEY_SEGMENT_BYTES));
    double kept_ms = (double)retention_ms + topic->delete_delay_ms;
    /* Nothing goes before the oldest record does, which may be stamped in the future. */
    double idle_ms = oldest_ms == UNKNOWN ? 0 : (double)(oldest_ms - plan->facts->now_ms) + kept_ms;
    return fmax(bytes_per_ms * kept_ms + segment - bytes, bytes_per_ms * idle_ms);
}

static void add_sized_load(Outlook *outlook, const Plan *plan, const Load *load) {
    const TopicPlan *topic = load->topic;
    const PartitionPlan *partition = load->partition;
    if (!topic->has_readers)
        outlook->unyielding_bytes += fmin(load->bytes, topic->share.yield_bytes);
    double unread = topic->keeps_unread ? partition->unread_bytes : 0;
    /* A pause of the producers does not end a backlog. */
    double rate = fmax(partition->bytes_per_ms, partition->history_bytes_per_ms);
    if (topic->keeps_unread) {
        culprit_add(&outlook->backlog, load, unread);
        add_growth(&outlook->growth[STUCK_UNREAD], load, rate * partition->lag_growth,
                   time_headroom_bytes(plan, load, rate, unread), unread);
    }
    /* Kafka deletes no segment that is still being written. */
    double segment = topic->share.least_segment_bytes;
    outlook->stuck_bytes += fmax(unread, fmin(load->bytes, segment));
    rate = partition->lasting_bytes_per_ms;
    if (load->bytes < segment)
        add_growth(&outlook->growth[STUCK_SEGMENTS], load, rate,
                   fmin(segment - load->bytes, time_headroom_bytes(plan, load, rate, load->bytes)),
                   0);
}

static void add_unsized_load(Outlook *outlook, const Plan *plan, const Load *load, double bound) {
    const PartitionPlan *partition = load->partition;
    const PartitionHistory *log = partition->history;
    double bytes = load->bytes + load->missing_bytes;
    outlook->stuck_bytes += bytes;
    culprit_add(&outlook->unsized, load, bytes);
    double rate = partition->bytes_per_ms <= 0
                      ? 0
                      : fmax(partition->history_bytes_per_ms, partition->steady_bytes_per_ms);
    double headroom = fmin(bound - bytes, time_headroom_bytes(plan, load, rate, bytes));
    if (!load->topic->topic->traits.compacted) {
        add_growth(&outlook->growth[STUCK_UNSIZED], load, rate, headroom, 0);
    } else if (log->watched_bytes > 0) {
        /* How much compaction takes back shows only in how the log has grown so far. */
        double stays = fmin((double)log->grown_bytes / (double)log->watched_bytes, 1);
        add_growth(&outlook->growth[STUCK_COMPACTED], load, rate * stays, headroom,
                   (double)log->grown_bytes);
    }
}

static void add_load(Outlook *outlook, const Plan *plan, const Load *load) {
    const TopicPlan *topic = load->topic;
    double bound = load_bound_bytes(plan, load, topic_size_limit_in_force(topic),
                                    topic_value_in_force(topic, KEY_SEGMENT_BYTES));
    bool lacking = lacks_its_limit(topic);
    if (lacking && !outlook->unenforced)
        outlook->unenforced = topic;
    outlook->next_bytes += load->partition->lasting_bytes_per_ms * INDEX_OVERHEAD *
                           fmin(topic->delete_delay_ms, (double)plan->policy->interval_ms);
    culprit_add(&outlook->arriving, load, load->missing_bytes);
    culprit_add(&outlook->lingering, load,
                load->partition->bytes_per_ms * (topic->delete_delay_ms - plan->sweep_ms));
    if (topic->counted && !lacking) {
        Usage usage = {0};
        usage_add(&usage, plan, load, COUNT_REAL);
        outlook->soon_bytes += usage.soon_bytes * INDEX_OVERHEAD;
        outlook->worst_bytes += bound * INDEX_OVERHEAD;
        add_sized_load(outlook, plan, load);
        return;
    }
    double soon = load_unsized_bytes(plan, load);
    outlook->soon_bytes += soon;
    outlook->worst_bytes += topic->wants_size ? fmax(bound, soon) : soon;
    add_unsized_load(outlook, plan, load, bound);
}

static char *describe_growth(StuckKind kind, const Load *load) {
    const char *topic = load->topic->topic->name;
    if (kind == STUCK_UNREAD && load->partition->reader)
        return text_format("group \"%s\" is behind on topic %s, which keeps unread records",
                           load->partition->reader->name, topic);
    if (kind == STUCK_UNREAD)
        return text_format("topic %s keeps all that is within minRetention", topic);
    if (kind == STUCK_SEGMENTS)
        return text_format(
            "topic %s has %zu partitions, and each keeps a segment of %s whatever its limit", topic,
            load->topic->topic->partitions.count,
            QUANTITY_TEXT(number_from_double(load->topic->share.least_segment_bytes)));
    return text_format("topic %s grows and is not sized", topic);
}

static char *describe_ceiling(const VolumePlan *volume) {
    if (volume->used_bytes > volume->ceiling_bytes)
        return text_format("volume %s is already over its ceiling", volume->volume->id);
    AUTO_FREE char *when = describe_wait((double)volume->time_to_full_ms);
    return text_format("volume %s reaches its ceiling %s", volume->volume->id, when);
}

/* Whether what cannot be cut reaches the ceiling within the warning time. */
static void judge_growth(Reason *unsafe, VolumePlan *volume, const Outlook *outlook) {
    const Growth *kinds = outlook->growth;
    double spare = fmax((double)volume->ceiling_bytes - outlook->stuck_bytes, 0);
    Growth all = {0};
    StuckKind leading = 0;
    for (StuckKind kind = 0; kind < STUCK_KINDS; kind++) {
        /* Compaction may be just about to run, and segments stop growing soon in most clusters. */
        if ((kind == STUCK_COMPACTED && kinds[kind].seen_bytes <= spare * EVIDENCE) ||
            (kind == STUCK_SEGMENTS &&
             (all.bytes > spare || all.bytes + kinds[kind].bytes <= spare)))
            continue;
        all.bytes += kinds[kind].bytes;
        all.bytes_per_ms += kinds[kind].bytes_per_ms;
        if (kinds[kind].culprit.most > all.culprit.most) {
            all.culprit = kinds[kind].culprit;
            leading = kind;
        }
    }
    if (!all.culprit.leader)
        return;
    bool by_backlog = leading == STUCK_UNREAD;
    spare = fmax(spare - (by_backlog ? outlook->unyielding_bytes : 0), 0);
    if (volume->time_to_full_ms == UNKNOWN)
        volume->time_to_full_ms = number_from_double(spare / all.bytes_per_ms);
    /* A reader that is only a moment behind is not yet a backlog. */
    if (all.bytes <= spare || (by_backlog && kinds[leading].seen_bytes <= spare * EVIDENCE))
        return;
    volume->alarm_backlog_bytes = by_backlog ? number_from_double(outlook->backlog.most) : 0;
    AUTO_FREE char *when = describe_ceiling(volume);
    AUTO_FREE char *cause = describe_growth(leading, all.culprit.leader);
    double enough = (outlook->stuck_bytes + all.bytes + outlook->unyielding_bytes) *
                    (double)volume->capacity_bytes / (double)max64(volume->threshold_bytes, 1);
    reason_give(unsafe, REASON_FILLING, "%s: %s. %s would last a day", when, cause,
                QUANTITY_TEXT(number_from_double(enough)));
}

/* The alarm over a backlog lasts until the reader has really caught up on part of it. */
static void judge_backlog(Reason *unsafe, VolumePlan *volume, const Outlook *outlook) {
    double alarming = (double)volume->history->alarm_backlog_bytes;
    if (alarming == 0 || outlook->backlog.most < alarming * (1 - EVIDENCE) ||
        !outlook->backlog.leader)
        return;
    volume->alarm_backlog_bytes =
        max64(volume->alarm_backlog_bytes, volume->history->alarm_backlog_bytes);
    AUTO_FREE char *cause = describe_growth(STUCK_UNREAD, outlook->backlog.leader);
    reason_give(unsafe, REASON_FILLING, "volume %s was filling, and the backlog has not shrunk: %s",
                volume->volume->id, cause);
}

/* It comes first, since it is what an operator can stop at once. */
static void judge_copies(Reason *unsafe, const VolumePlan *volume, const Culprit *arriving) {
    if (!arriving->leader ||
        arriving->most <= (double)(volume->ceiling_bytes - volume->threshold_bytes) * EVIDENCE)
        return;
    reason_give(
        unsafe, REASON_OVER_CEILING,
        "volume %s passes its ceiling of %s: a reassignment, or a replica that is catching up, "
        "has yet to copy %s of topic %s onto it. Throttle or cancel that",
        volume->volume->id, QUANTITY_TEXT(volume->ceiling_bytes),
        QUANTITY_TEXT(number_from_double(arriving->most)), arriving->leader->topic->topic->name);
}

/* What takes most of the space that a volume lacks. The caller frees it. */
static char *describe_shortage(const VolumePlan *volume, const Outlook *outlook) {
    const Culprit *lingering = &outlook->lingering;
    double gap = (double)(volume->ceiling_bytes - volume->threshold_bytes);
    if (lingering->leader && lingering->most > gap)
        return text_format(
            "deleted segments of topic %s stay on it for %s. Lower its file.delete.delay.ms",
            lingering->leader->topic->topic->name,
            DURATION_TEXT(number_from_double(lingering->leader->topic->delete_delay_ms)));
    if (outlook->unsized.leader && outlook->unsized.most > (double)volume->budget_bytes)
        return text_format(
            "topic %s takes %s and is not sized. Enlarge the volume, or limit that topic",
            outlook->unsized.leader->topic->topic->name,
            QUANTITY_TEXT(number_from_double(outlook->unsized.most)));
    return text_copy("too much arrives between sweeps or cannot be cut. Enlarge it, or lower "
                     "log.retention.check.interval.ms");
}

static void judge(Reason *unsafe, const Plan *plan, VolumePlan *volume, const Outlook *outlook) {
    const char *id = volume->volume->id;
    double ceiling = (double)volume->ceiling_bytes;
    bool is_over = volume->used_bytes > volume->ceiling_bytes;
    volume->time_to_full_ms = is_over ? 0 : UNKNOWN;
    volume->alarm_backlog_bytes = 0;
    bool overflows = (double)volume->used_bytes + outlook->next_bytes > ceiling ||
                     fmax(outlook->soon_bytes, volume_peak_bytes(plan, volume)) > ceiling * 1.001;
    if (overflows)
        judge_copies(unsafe, volume, &outlook->arriving);
    judge_growth(unsafe, volume, outlook);
    judge_backlog(unsafe, volume, outlook);
    AUTO_FREE char *shortage = describe_shortage(volume, outlook);
    if (volume->out_of_reach && volume->sized_replicas)
        reason_give(unsafe, REASON_NOTHING_FITS,
                    "no limit can keep volume %s under its ceiling of %s: %s", id,
                    QUANTITY_TEXT(volume->ceiling_bytes), shortage);
    const TopicPlan *topic = outlook->unenforced;
    const char *cause = topic ? topic->block->text ?: topic->held.text : nullptr;
    if (topic && topic->held.code == REASON_NOTHING_FITS && outlook->worst_bytes > ceiling)
        reason_give(unsafe, REASON_NOTHING_FITS, "volume %s has no budget left for its topics: %s",
                    id, shortage);
    if (topic && outlook->worst_bytes > ceiling)
        reason_give(unsafe, REASON_NOT_ENFORCED,
                    "volume %s can pass its ceiling, since topic %s %s%s%s", id, topic->topic->name,
                    topic->keeps_unread ? "is not being trimmed" : "does not have its size limit",
                    cause ? ": " : "", cause ?: "");
    if (overflows)
        reason_give(unsafe, REASON_OVER_CEILING,
                    "volume %s %s its ceiling of %s before enough can be deleted: %s", id,
                    is_over ? "has passed" : "passes", QUANTITY_TEXT(volume->ceiling_bytes),
                    shortage);
}

static void find_unknowns(const Plan *plan, Reason *unknown) {
    if (!plan->policy->storage.managed)
        reason_say(unknown, REASON_NOT_MANAGED);
    if (plan->facts->storage_owner)
        reason_give(unknown, REASON_SUPERSEDED, "policy %s owns this cluster's storage",
                    plan->facts->storage_owner);
    if (plan->facts->sizes_error)
        reason_give(unknown, REASON_SIZES_UNKNOWN, "%s", plan->facts->sizes_error);
    if (!plan->volumes.count)
        reason_say(unknown, REASON_CAPACITY_UNKNOWN);
}

static bool has_any_rate(const History *history) {
    vec_foreach (topic, &history->topics)
        vec_foreach (partition, &topic->partitions)
            if (partition->bytes_per_second > 0)
                return true;
    return false;
}

void assess_disk(Plan *plan) {
    SCOPED(reason_clear) Reason unknown = {0};
    SCOPED(reason_clear) Reason unsafe = {0};
    SCOPED(reason_clear) Reason safe = {0};
    find_unknowns(plan, &unknown);
    bool can_judge = !unknown.code;
    if (plan->facts->topics_error)
        reason_give(&unknown, REASON_HIDDEN_TOPICS, "%s", plan->facts->topics_error);
    if (plan->facts->broker_config_error)
        reason_give(&unknown, REASON_SWEEP_UNKNOWN,
                    "Kafka's default times between sweeps are assumed: %s",
                    plan->facts->broker_config_error);
    if (plan->history->previous_ms == UNKNOWN && !has_any_rate(plan->history))
        reason_say(&unknown, REASON_MEASURING);
    vec_foreach (topic, &plan->topics)
        if (topic->history->unmeasured)
            reason_give(&unknown, REASON_MEASURING,
                        "the traffic of topic %s has yet to be measured", topic->topic->name);
    vec_foreach (volume, &plan->volumes) {
        if (volume->capacity_bytes == UNKNOWN) {
            volume_explain_unknown(volume, &unknown);
            continue;
        }
        double other = (double)volume->other_bytes;
        Outlook outlook = {.soon_bytes = other, .worst_bytes = other, .stuck_bytes = other};
        vec_foreach (load, &volume->loads)
            add_load(&outlook, plan, load);
        /* With no limit at all, the disk itself is the worst case. */
        volume->worst_case_bytes = isinf(outlook.worst_bytes)
                                       ? volume->capacity_bytes
                                       : number_from_double(outlook.worst_bytes);
        if (can_judge)
            judge(&unsafe, plan, volume, &outlook);
        if (volume->volume->offline)
            reason_give(&unknown, REASON_VOLUME_OFFLINE,
                        "volume %s does not answer; it keeps its capacity, and its replicas count "
                        "as their live copies",
                        volume->volume->id);
        if (outlook.worst_bytes > (double)volume->ceiling_bytes + 1)
            reason_give(
                &safe, REASON_NEEDS_CONTROLLER,
                "the limits on volume %s add up to more than its ceiling, so it stays under "
                "only while the controller runs",
                volume->volume->id);
    }
    reason_say(&safe, REASON_FITS);
    conclude(plan, CONDITION_DISK_SAFE, &unsafe, &unknown, &safe);
    Condition *condition = &plan->conditions.items[plan->conditions.count - 1];
    vec_foreach (volume, &plan->volumes) {
        if (volume->backlog_reader) {
            text_replace(&condition->message,
                         text_format("%s. The backlog of group \"%s\" costs other topics history",
                                     condition->message, volume->backlog_reader->name));
            break;
        }
    }
}
