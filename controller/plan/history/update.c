#include "controller/plan/history/update.h"

#include <math.h>

#include "common/number.h"
#include "controller/model/timeline.h"
#include "controller/plan/history/overruns.h"
#include "controller/plan/history/positions.h"
#include "controller/plan/history/traffic.h"
#include "controller/plan/history/writes.h"

/* Stamps kept per partition: those around the slowest reader, and the latest others. */
constexpr int MOST_STAMPS = 6;
/* The weight of one pass in the estimate of how fast a reader falls behind. */
constexpr double LAG_WEIGHT = 0.3;
/* Less than this is the jitter of a reader's commits. */
constexpr double LEAST_LAG_GROWTH = 0.02;

/* A pass that comes sooner than this after the last measures no new rate. */
static int64_t least_sample_gap_ms(int64_t interval_ms) {
    return min64(interval_ms / 2, SECOND_MS);
}

static void keep_answers(const PartitionHistory *last, PartitionHistory *fresh) {
    const Partition *was = last->partition, *is = fresh->partition;
    /* Kafka finds no first record until it has swept the segments that a trim left behind. */
    if (is->start == was->start && was->start < was->end && last->oldest_ms != UNKNOWN) {
        fresh->oldest_ms = last->oldest_ms;
        fresh->oldest_asked = last->oldest_asked;
    }
    if (is->end == was->end && !last->tail_failed) {
        fresh->markers_from = last->markers_from;
        fresh->tail_asked = last->tail_asked;
    }
    /* "No record is that young" is true only until more arrive. */
    vec_foreach (stamp, &last->timeline)
        if (stamp->offset >= is->start && (stamp->offset < was->end || is->end == was->end))
            vec_push(&fresh->timeline, *stamp);
    vec_foreach (sample, &last->samples)
        if (sample->offset >= is->start)
            vec_push(&fresh->samples, *sample);
}

/* The two looks that a pass compares. */
typedef struct {
    const History *last;
    History *fresh;
    const Facts *facts;
    Span span;
    int64_t interval_ms;
} Looks;

static bool is_same_volume(const Volume *a, const Volume *b) {
    return a->broker == b->broker && text_equal(a->log_dir, b->log_dir);
}

/* A throttled follower fetches in bursts, and a short pass may fall between two. */
static double copy_rate(const Looks *looks, const Replica *was, double rate,
                        const Replica *replica) {
    if (replica->bytes < was->bytes || !looks->span.is_sample || !looks->span.was_sample)
        return rate;
    double pass_ms = (double)looks->span.pass_ms;
    double sample = (double)(replica->bytes - was->bytes) * SECOND_MS / pass_ms;
    if (rate >= 0)
        return fmax(sample, rate * exp(-pass_ms / MINUTE_MS));
    return sample ?: (double)replica->bytes * SECOND_MS / (double)looks->interval_ms;
}

static void measure_copies(const Looks *looks, const PartitionHistory *last,
                           PartitionHistory *fresh) {
    vec_foreach (replica, &fresh->partition->replicas)
        vec_foreach (was, &last->partition->replicas)
            if (replica->incoming && was->incoming &&
                is_same_volume(&looks->last->facts->volumes.items[was->volume],
                               &looks->facts->volumes.items[replica->volume]))
                replica_set_copy_rate(fresh, replica,
                                      copy_rate(looks, was, replica_copy_rate(last, was), replica));
}

/* Segments that go before the next sweep are left to `smooth_other_files`. */
static void note_lingering(const Looks *looks, const Topic *topic, const Partition *partition,
                           int64_t bytes) {
    int64_t delay_ms = bytes ? topic_delete_delay_ms(looks->facts, topic) : 0;
    if (!delay_ms || delay_ms + looks->interval_ms <= facts_sweep_ms(looks->facts))
        return;
    int64_t until_ms = looks->facts->now_ms + delay_ms;
    vec_foreach (replica, &partition->replicas) {
        auto files = &looks->fresh->volumes.items[replica->volume].lingering;
        if (!files->count || files->items[files->count - 1].until_ms != until_ms)
            vec_push(files, {until_ms, 0});
        Lingering *latest = &files->items[files->count - 1];
        latest->bytes = add_saturating(latest->bytes, bytes);
    }
}

static void carry_partition(const Looks *looks, const Topic *topic, const PartitionHistory *last,
                            PartitionHistory *fresh) {
    const Partition *was = last->partition, *is = fresh->partition;
    fresh->trimmed_ms = last->trimmed_ms;
    fresh->sample_failed_ms = last->sample_failed_ms;
    if (is->unreadable || is->start < last->old_segments_end) {
        fresh->old_segment_bytes = last->old_segment_bytes;
        fresh->old_segments_end = last->old_segments_end;
    }
    measure_copies(looks, last, fresh);
    /* A log that shrank at its end was truncated, and what we knew of it no longer holds. */
    if (is->unreadable || was->unreadable || is->end < was->end)
        return traffic_keep(last, fresh);
    Traffic traffic = traffic_measure(looks->fresh, topic, last, fresh, looks->span);
    note_lingering(looks, topic, is, traffic.freed_bytes);
    keep_answers(last, fresh);
    fresh->lag_growth = last->lag_growth;
    fresh->slowest = last->slowest;
    for (size_t i = 0; i < COUNT_OF(fresh->marks) && partition_bytes(is) != UNKNOWN; i++)
        fresh->marks[i] = (Mark){last->marks[i].offset,
                                 add_saturating(last->marks[i].bytes_since, traffic.written_bytes)};
}

/* All that a partition holds was written since the last pass, if it was not there then. */
static void start_partition(PartitionHistory *fresh, Span span) {
    const Partition *is = fresh->partition;
    if (is->unreadable || is->start > 0 || span.sample_ms <= 0)
        return;
    int64_t gap_ms = max64(span.sample_ms, SECOND_MS);
    fresh->previous_end = 0;
    fresh->bytes_per_second = (double)max64(partition_bytes(is), 0) * SECOND_MS / (double)gap_ms;
}

static void carry_topic(const Looks *looks, TopicHistory *fresh) {
    const Topic *topic = fresh->topic;
    const TopicHistory *last = history_of_same_topic(looks->last, topic);
    if (!last) {
        vec_foreach (partition, &topic->partitions)
            fresh->unmeasured |= partition->end > partition->start;
        return;
    }
    fresh->unmeasured = last->unmeasured && !looks->span.is_sample;
    /* A limit that is lower than we last saw may not have been swept yet. */
    if (!limit_is_below(topic_size_limit(topic), topic_size_limit(last->topic)))
        fresh->lowered_ms = last->lowered_ms;
    vec_foreach (partition, &fresh->partitions) {
        const PartitionHistory *known = history_of_partition(last, partition->partition->index);
        if (known)
            carry_partition(looks, topic, known, partition);
        else
            start_partition(partition, looks->span);
    }
}

/* Deleted segments linger and look like other files, so this takes the least over a sweep. */
static void smooth_other_files(const Facts *facts, const VolumeHistory *last,
                               VolumeHistory *fresh) {
    fresh->lingering_bytes = min64(fresh->lingering_bytes, fresh->other_bytes);
    int64_t other = fresh->other_bytes - fresh->lingering_bytes;
    fresh->window_ms = last->window_ms;
    fresh->last_least_bytes = last->last_least_bytes;
    fresh->least_bytes = last->window_ms
                             ? last->least_bytes
                             : min64(other, last->other_bytes < 0 ? other : last->other_bytes);
    int64_t sweep_ms = facts_sweep_ms(facts);
    if (facts->now_ms - fresh->window_ms >=
        sweep_ms + min64(facts_delete_delay_ms(facts), sweep_ms)) {
        fresh->window_ms = facts->now_ms;
        fresh->last_least_bytes = fresh->least_bytes;
        fresh->least_bytes = other;
    }
    fresh->least_bytes = min64(fresh->least_bytes, other);
    fresh->other_bytes = min64(fresh->least_bytes, fresh->last_least_bytes);
}

static void carry_volume(const Facts *facts, const VolumeHistory *last, VolumeHistory *fresh) {
    vec_foreach (files, &last->lingering)
        if (files->until_ms > facts->now_ms)
            vec_push(&fresh->lingering, *files);
    vec_foreach (files, &fresh->lingering)
        fresh->lingering_bytes = add_saturating(fresh->lingering_bytes, files->bytes);
    if (fresh->volume->usable_bytes != UNKNOWN && fresh->other_bytes != UNKNOWN)
        smooth_other_files(facts, last, fresh);
    else if (fresh->volume->offline || facts->sizes_error)
        fresh->other_bytes = last->other_bytes;
    /* A backlog is no longer alarming once it has stood for a day, or the volume has changed. */
    if (facts->now_ms - last->alarm_ms < DAY_MS &&
        fresh->volume->claim_bytes == last->volume->claim_bytes) {
        fresh->alarm_backlog_bytes = last->alarm_backlog_bytes;
        fresh->alarm_ms = last->alarm_ms;
    }
}

static void measure(const Policy *policy, const History *last, History *fresh) {
    const Facts *facts = fresh->facts;
    int64_t last_ms = last->facts->now_ms;
    int64_t least_gap_ms = least_sample_gap_ms(policy->interval_ms);
    Span span = {.pass_ms = facts->now_ms - last_ms,
                 .smooth_ms = 2 * (double)(facts_sweep_ms(facts) + policy->interval_ms)};
    span.was_sample = last->previous_ms == UNKNOWN || last_ms - last->previous_ms >= least_gap_ms;
    fresh->previous_ms = span.was_sample ? last_ms : last->previous_ms;
    span.sample_ms = facts->now_ms - fresh->previous_ms;
    span.is_sample = span.sample_ms >= least_gap_ms;
    const Looks looks = {last, fresh, facts, span, policy->interval_ms};
    vec_foreach (topic, &fresh->topics)
        carry_topic(&looks, topic);
    vec_foreach (volume, &fresh->volumes)
        vec_foreach (known, &last->volumes)
            if (is_same_volume(known->volume, volume->volume))
                carry_volume(facts, known, volume);
    overruns_find(policy, last, fresh);
}

History *history_update(const Policy *policy, const History *last, const Facts *facts) {
    History *history = history_new(facts);
    vec_foreach (topic, &history->topics)
        topic->lowered_ms = facts->now_ms;
    if (last && !text_equal(last->facts->cluster_id, facts->cluster_id))
        last = nullptr;
    if (last && facts->now_ms >= last->facts->now_ms)
        measure(policy, last, history);
    writes_review(policy, last, history);
    positions_review(policy, last, history);
    return history;
}

/* Stamps around the reader stay, since they are what the next pass would ask for again. */
static void thin_answers(PartitionHistory *history, const PartitionPlan *plan) {
    StampBounds bounds = timeline_bounds(history, plan->slowest);
    StampBounds own = timeline_bounds(history, plan->position);
    auto stamps = &history->timeline;
    vec_keep(stamp, stamps,
             (size_t)(stamp - stamps->items) + MOST_STAMPS - 2 >= stamps->count ||
                 stamp->time_ms == bounds.at_least_ms || stamp->time_ms == bounds.below_ms ||
                 stamp->time_ms == own.at_least_ms || stamp->time_ms == own.below_ms);
    auto samples = &history->samples;
    vec_keep(sample, samples,
             sample + 1 == samples->items + samples->count ||
                 sample->offset == plan->shield.young || sample->offset == plan->shield.old);
}

static void note_reader(PartitionHistory *history, const PartitionPlan *plan, bool is_sample) {
    const Partition *partition = history->partition;
    thin_answers(history, plan);
    /* The older mark is the last that the readers passed, and the newer one waits for them. */
    if (history->marks[1].offset <= plan->keep_from && partition_bytes(partition) != UNKNOWN) {
        history->marks[0] = history->marks[1];
        history->marks[1] = (Mark){partition->end, 0};
    }
    if (!is_sample)
        return;
    int64_t arrived = partition->end - history->previous_end;
    if (arrived > 0 && history->slowest != UNKNOWN) {
        int64_t read = plan->is_overrun ? 0 : plan->position - history->slowest;
        double growth = fmax(1 - (double)read / (double)arrived, -1);
        double before = history->lag_growth < 0 ? growth : history->lag_growth;
        growth = fmin(before + (growth - before) * LAG_WEIGHT, 1);
        history->lag_growth = growth < LEAST_LAG_GROWTH ? 0 : growth;
    }
    history->slowest = plan->position;
}

void history_learn(History *history, const Plan *plan, const Results *results) {
    int64_t now_ms = history->facts->now_ms;
    bool is_sample =
        history->previous_ms == UNKNOWN ||
        now_ms - history->previous_ms >= least_sample_gap_ms(plan->policy->interval_ms);
    for (size_t i = 0; i < plan->volumes.count; i++) {
        VolumeHistory *volume = &history->volumes.items[i];
        if (volume->alarm_backlog_bytes != plan->volumes.items[i].alarm_backlog_bytes)
            volume->alarm_ms = now_ms;
        volume->alarm_backlog_bytes = plan->volumes.items[i].alarm_backlog_bytes;
    }
    vec_foreach (topic, &plan->topics) {
        PartitionHistory *partitions = history_of_topic(history, topic->topic)->partitions.items;
        partition_foreach (partition, topic)
            if (!partition->partition->unreadable)
                note_reader(&partitions[partition - topic->partitions], partition, is_sample);
    }
    writes_learn(history, plan, results);
    positions_learn(history, plan, results);
}
