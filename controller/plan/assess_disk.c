/* DiskSafe: whether each volume stays under its ceiling, with the limits that are in force. */
#include "common/number.h"
#include "controller/plan/steps.h"
#include "controller/plan/usage.h"

/* A volume that will pass its ceiling within this time is not safe. */
#define WARNING_MS ((double)DAY_MS)

typedef struct {
    double soon_bytes;  /* by the sweep after next */
    double worst_bytes; /* with every limit reached, and no controller */
    double stuck_bytes; /* what no sizing can take away */
    double stuck_bytes_per_ms;
    double stuck_growth_bytes; /* over the warning time */
    double backlog_bytes;      /* the part of the stuck bytes that is unread and growing */
    double unyielding_bytes;   /* history that gives way to other files, but not to a backlog */
    const Load *fastest;       /* the replica that adds most to them */
    double fastest_bytes_per_ms;
    const TopicPlan *unenforced; /* a topic that should have a lower limit than it has */
} Outlook;

static bool lacks_its_limit(const TopicPlan *topic) {
    if (!topic->wants_size || !topic->sized)
        return topic->wants_size;
    if (topic->keeps_unread)
        return !topic->applied || topic->topic->trim_denied || topic->blind.word;
    bool stuck = !topic->applied || topic->blind.word || topic->topic->trim_denied;
    return stuck && limit_is_below(number_from_double(topic->share.setting_bytes * 1.25),
                                   topic_size_limit_in_force(topic));
}

static void add_growth(Outlook *outlook, const Load *load, double bytes_per_ms, double headroom) {
    if (bytes_per_ms <= 0 || headroom <= 0)
        return;
    outlook->stuck_bytes_per_ms += bytes_per_ms;
    outlook->stuck_growth_bytes += fmin(bytes_per_ms * WARNING_MS, headroom);
    if (bytes_per_ms > outlook->fastest_bytes_per_ms) {
        outlook->fastest = load;
        outlook->fastest_bytes_per_ms = bytes_per_ms;
    }
}

/* The size at which the time limit stops a replica from growing. */
static double time_bound_bytes(const Load *load, double bytes_per_ms) {
    int64_t retention_ms = topic_value_in_force(load->topic, KEY_RETENTION_MS);
    double segment = fmin(bytes_per_ms * (double)topic_value_in_force(load->topic, KEY_SEGMENT_MS),
                          (double)topic_value_in_force(load->topic, KEY_SEGMENT_BYTES));
    return retention_ms < 0 ? INFINITY : bytes_per_ms * (double)retention_ms + segment;
}

static void add_load(Outlook *outlook, const Plan *plan, const Load *load) {
    const TopicPlan *topic = load->topic;
    const PartitionPlan *partition = load->partition;
    double bound = load_bound_bytes(plan, load, topic_size_limit_in_force(topic),
                                    topic_value_in_force(topic, KEY_SEGMENT_BYTES));
    bool lacking = lacks_its_limit(topic);
    if (lacking && !outlook->unenforced)
        outlook->unenforced = topic;
    if (topic->counted && !lacking) {
        Usage usage = {0};
        usage_add(&usage, plan, load, COUNT_REAL);
        outlook->soon_bytes += usage.soon_bytes * INDEX_OVERHEAD;
        outlook->worst_bytes += bound * INDEX_OVERHEAD;
        if (!topic->has_readers)
            outlook->unyielding_bytes += fmin(load->bytes, topic->share.yield_bytes);
        if (topic->keeps_unread) {
            double rate = partition->bytes_per_ms;
            outlook->stuck_bytes += partition->unread_bytes;
            outlook->backlog_bytes += partition->lag_growth > 0 ? partition->unread_bytes : 0;
            add_growth(outlook, load, rate * partition->lag_growth,
                       time_bound_bytes(load, rate) - partition->unread_bytes);
        }
        return;
    }
    double soon = load_unsized_bytes(plan, load);
    outlook->soon_bytes += soon;
    outlook->worst_bytes += topic->wants_size ? fmax(bound, soon) : soon;
    outlook->stuck_bytes += load->bytes;
    /* How much compaction will take back cannot be told from the traffic. */
    double rate = topic->topic->traits.compacted || partition->bytes_per_ms <= 0
                      ? 0
                      : partition->history_bytes_per_ms;
    add_growth(outlook, load, rate, fmin(bound, time_bound_bytes(load, rate)) - load->bytes);
}

static void blame_growth(Reason *unsafe, const VolumePlan *volume, const Outlook *outlook) {
    const TopicPlan *topic = outlook->fastest->topic;
    const Group *group = topic->keeps_unread ? outlook->fastest->partition->group : NULL;
    AUTO_FREE char *cause =
        group ? text_format("group \"%s\" is behind on topic %s, which keeps unread records",
                            group->name, topic->topic->name)
              : text_format("topic %s grows and is not sized", topic->topic->name);
    AUTO_FREE char *when = describe_wait((double)volume->time_to_full_ms);
    double enough =
        (outlook->stuck_bytes + outlook->stuck_growth_bytes + outlook->unyielding_bytes) *
        (double)volume->capacity_bytes / (double)max64(volume->threshold_bytes, 1);
    reason_give(unsafe, "Filling", "volume %s reaches its ceiling %s: %s. %s would last a day",
                volume->volume->id, when, cause, QUANTITY_TEXT(number_from_double(enough)));
}

static void judge(Reason *unsafe, VolumePlan *volume, const Outlook *outlook) {
    const char *id = volume->volume->id;
    double ceiling = (double)volume->ceiling_bytes;
    bool by_backlog = outlook->fastest && outlook->fastest->topic->keeps_unread;
    double spare =
        fmax(ceiling - outlook->stuck_bytes - (by_backlog ? outlook->unyielding_bytes : 0), 0);
    if (outlook->fastest)
        volume->time_to_full_ms = number_from_double(spare / outlook->stuck_bytes_per_ms);
    /* A reader that is only a moment behind is not yet a backlog. */
    bool filling = outlook->fastest && outlook->stuck_growth_bytes > spare &&
                   (!by_backlog || outlook->backlog_bytes > spare / 10);
    if (filling)
        blame_growth(unsafe, volume, outlook);
    if (volume->out_of_reach && volume->sized_replicas)
        reason_give(unsafe, "NothingFits",
                    "no limit can keep volume %s under its ceiling of %s: too much arrives between "
                    "sweeps or is not sized. Enlarge it, or lower log.retention.check.interval.ms",
                    id, QUANTITY_TEXT(volume->ceiling_bytes));
    const TopicPlan *topic = outlook->unenforced;
    const char *cause = topic ? topic->topic->block.message ?: topic->held.text : NULL;
    if (topic && outlook->worst_bytes > ceiling)
        reason_give(unsafe,
                    text_equal(topic->held.word, "NothingFits") ? "NothingFits" : "NotEnforced",
                    "volume %s can pass its ceiling, since topic %s %s%s%s", id, topic->topic->name,
                    topic->keeps_unread ? "is not being trimmed" : "does not have its size limit",
                    cause ? ": " : "", cause ?: "");
    if (volume->used_bytes > volume->ceiling_bytes || outlook->soon_bytes > ceiling * 1.001)
        reason_give(unsafe, "OverCeiling",
                    "volume %s passes its ceiling of %s before enough can be deleted", id,
                    QUANTITY_TEXT(volume->ceiling_bytes));
}

static void find_unknowns(const Plan *plan, Reason *unknown) {
    if (!plan->policy->storage.managed)
        reason_give(unknown, "NotManaged", "the policy has no storage section");
    if (plan->snapshot->storage_owner)
        reason_give(unknown, "Superseded", "policy %s owns this cluster's storage",
                    plan->snapshot->storage_owner);
    if (plan->snapshot->sizes_error)
        reason_give(unknown, "SizesUnknown", "%s", plan->snapshot->sizes_error);
    if (!plan->volumes.count)
        reason_give(unknown, "CapacityUnknown", "no volume is known");
}

void assess_disk(Plan *plan) {
    SCOPED(reason_clear) Reason unknown = {0};
    SCOPED(reason_clear) Reason unsafe = {0};
    SCOPED(reason_clear) Reason safe = {0};
    find_unknowns(plan, &unknown);
    bool can_judge = !unknown.word;
    if (plan->snapshot->topics_error)
        reason_give(&unknown, "HiddenTopics", "%s", plan->snapshot->topics_error);
    if (plan->snapshot->broker_config_error)
        reason_give(&unknown, "SweepUnknown",
                    "Kafka's default times between sweeps are assumed: %s",
                    plan->snapshot->broker_config_error);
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
            judge(&unsafe, volume, &outlook);
        if (volume->volume->offline)
            reason_give(&unknown, "VolumeOffline",
                        "volume %s does not answer; it keeps its capacity, and its replicas count "
                        "as their live copies",
                        volume->volume->id);
        if (outlook.worst_bytes > (double)volume->ceiling_bytes + 1)
            reason_give(
                &safe, "NeedsController",
                "the limits on volume %s add up to more than its ceiling, so it stays under "
                "only while the controller runs",
                volume->volume->id);
    }
    reason_give(&safe, "Fits", "the limits keep every volume under its ceiling");
    conclude(plan, "DiskSafe", &unsafe, &unknown, &safe);
    Condition *condition = &plan->conditions.items[plan->conditions.count - 1];
    vec_foreach (volume, &plan->volumes) {
        if (volume->backlog_group) {
            text_replace(&condition->message,
                         text_format("%s. The backlog of group \"%s\" costs other topics history",
                                     condition->message, volume->backlog_group->name));
            break;
        }
    }
}
