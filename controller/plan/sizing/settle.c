#include "controller/plan/sizing/settle.h"

#include "controller/plan/sizing/burst.h"
#include "controller/plan/sizing/usage.h"

/* How far a limit may be above its share. A volume that cannot afford one step takes the next. */
static const double SLACK[] = {0.25, 0.1, 0.04, 0.015, 0.004};
/* How far it may be below, if it is about to bite and if it is not. */
constexpr double BITING_SHORTFALL = 0.05;
constexpr double IDLE_SHORTFALL = 0.25;
constexpr double BACKLOG_SLACK = 2.0;
/* Even is a formula that people check, and so is a limit just after they edited something. */
constexpr double EVEN_SLACK = 0.01;
constexpr double EDITED_SLACK = 0.001;
/* What slack may add to a volume's budget. */
constexpr double VOLUME_SLACK = 1.03;

typedef struct {
    Share ideal;
    size_t step;         /* in SLACK */
    bool beside_backlog; /* on one of its volumes, so its share moves with that backlog */
} Candidate;

static double ideal_setting(const Plan *plan, const TopicPlan *topic) {
    if (!topic->keeps_unread)
        return fmax(topic->share.limit_bytes, topic->share.backlog_bytes);
    double capacity = 0;
    topic_volume_foreach (volume, plan, topic)
        capacity = fmax(capacity, (double)volume->capacity_bytes);
    return capacity;
}

static bool is_near_enough(const Plan *plan, const TopicPlan *topic, const Candidate *candidate) {
    const Share *ideal = &candidate->ideal;
    const Rule *rule = topic->rule;
    double now = (double)topic_size_limit(topic->topic);
    double wanted = ideal->setting_bytes;
    bool for_backlog = wanted > ideal->limit_bytes;
    if (now <= 0 || topic->keeps_unread || now < (double)rule->min_bytes ||
        (rule->max_bytes && now > (double)rule->max_bytes && !for_backlog))
        return false;
    double most_slack = INFINITY;
    if (topic->history->size_edited)
        most_slack = EDITED_SLACK;
    else if (plan->policy->storage.strategy == STRATEGY_EVEN && !candidate->beside_backlog)
        most_slack = EVEN_SLACK;
    /* A reader that hovers around its topic's share must not move the limit up and down. */
    if (now >= wanted)
        return now <= wanted * (1 + fmin(SLACK[candidate->step], most_slack)) ||
               (candidate->step == 0 && !rule->max_bytes &&
                now <= ideal->need_bytes * BACKLOG_SLACK);
    bool cuts_needlessly = now < ideal->want_bytes && wanted >= ideal->want_bytes &&
                           plan->policy->storage.strategy == STRATEGY_ADAPTIVE;
    if (cuts_needlessly || (now < ideal->need_bytes && (!ideal->dropping || wanted > now * 1.01)))
        return false;
    double shortfall = now < ideal->want_bytes && !for_backlog ? BITING_SHORTFALL : IDLE_SHORTFALL;
    return wanted <= now * (1 + fmin(shortfall, most_slack));
}

static void choose(const Plan *plan, TopicPlan *topic, const Candidate *candidate) {
    Share *share = &topic->share;
    *share = candidate->ideal;
    double now = (double)topic_size_limit(topic->topic);
    double for_burst = burst_limit_bytes(topic);
    share->setting_bytes = fmax(share->setting_bytes, for_burst);
    if (for_burst > candidate->ideal.setting_bytes || now < for_burst ||
        !is_near_enough(plan, topic, candidate))
        return;
    bool for_backlog = share->setting_bytes > share->limit_bytes;
    share->setting_bytes = now;
    share->limit_bytes = for_backlog ? fmin(share->limit_bytes, now) : now;
    share->backlog_bytes = for_backlog ? now : fmin(share->backlog_bytes, now);
}

/* What slack may bring a volume to: what it allows, or where it stands with ideal limits. */
static Usage tolerated(const Plan *plan, const VolumePlan *volume, Counting counting) {
    Usage ideal = usage_of_volume(plan, volume, counting);
    Usage allowed = usage_allowed(volume, counting);
    /* Limits that add up to too much in any case are not worth trimming to add up to less. */
    if (counting == COUNT_FULL && ideal.steady_bytes > volume->room_bytes)
        return (Usage){INFINITY, INFINITY, INFINITY};
    return (Usage){fmax(allowed.kept_bytes, ideal.kept_bytes) * VOLUME_SLACK,
                   fmax(allowed.steady_bytes, ideal.steady_bytes),
                   fmax(allowed.soon_bytes, ideal.soon_bytes)};
}

static void mark_beside_backlog(const Plan *plan, const VolumePlan *volume, Candidate *candidates) {
    bool has_backlog = false;
    vec_foreach (load, &volume->loads) {
        const Share *share = &load->topic->share;
        const PartitionPlan *partition = load->partition;
        /* What a reader that keeps up needs is only growth, which moves no share. */
        has_backlog |= load->topic->counted &&
                       partition->keep_from < partition->history->previous_end &&
                       partition->need_bytes * BACKLOG_SLACK > share->limit_bytes;
    }
    vec_foreach (load, &volume->loads)
        candidates[load->topic - plan->topics.items].beside_backlog |= has_backlog;
}

void settle_limits(Plan *plan) {
    AUTO_FREE Candidate *candidates = NEW_ARRAY(Candidate, plan->topics.count);
    AUTO_FREE Usage *real = NEW_ARRAY(Usage, plan->volumes.count);
    AUTO_FREE Usage *full = NEW_ARRAY(Usage, plan->volumes.count);
    for (size_t i = 0; i < plan->volumes.count; i++) {
        real[i] = tolerated(plan, &plan->volumes.items[i], COUNT_REAL);
        full[i] = tolerated(plan, &plan->volumes.items[i], COUNT_FULL);
        mark_beside_backlog(plan, &plan->volumes.items[i], candidates);
    }
    vec_foreach (topic, &plan->topics) {
        if (!topic->counted)
            continue;
        Share *share = &topic->share;
        share->setting_bytes = ideal_setting(plan, topic);
        share->dropping = share->setting_bytes < floor(share->need_bytes) && !topic->keeps_unread;
        candidates[topic - plan->topics.items].ideal = *share;
    }
    bool tightened = true;
    for (size_t step = 1; tightened; step++) {
        vec_foreach (topic, &plan->topics)
            if (topic->counted)
                choose(plan, topic, &candidates[topic - plan->topics.items]);
        tightened = false;
        for (size_t i = 0; i < plan->volumes.count && step < COUNT_OF(SLACK); i++) {
            const VolumePlan *volume = &plan->volumes.items[i];
            if (usage_within(usage_of_volume(plan, volume, COUNT_REAL), real[i]) &&
                usage_within(usage_of_volume(plan, volume, COUNT_FULL), full[i]))
                continue;
            tightened = true;
            vec_foreach (load, &volume->loads)
                candidates[load->topic - plan->topics.items].step = step;
        }
    }
}
