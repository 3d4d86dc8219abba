#include "controller/observe/history.h"

#include <math.h>

#include "common/number.h"
#include "controller/model/timeline.h"
#include "controller/observe/readers/overruns.h"
#include "controller/observe/traffic.h"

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

static void keep_answers(const Partition *last, Partition *fresh) {
    /* Kafka finds no first record until it has swept the segments that a trim left behind. */
    if (fresh->start == last->start && last->start < last->end && last->oldest_ms != UNKNOWN) {
        fresh->oldest_ms = last->oldest_ms;
        fresh->notes.oldest_asked = last->notes.oldest_asked;
    }
    if (fresh->end == last->end && !last->notes.tail_failed) {
        fresh->markers_from = last->markers_from;
        fresh->notes.tail_asked = last->notes.tail_asked;
    }
    /* "No record is that young" is true only until more arrive. */
    vec_foreach (stamp, &last->timeline)
        if (stamp->offset >= fresh->start && (stamp->offset < last->end || fresh->end == last->end))
            vec_push(&fresh->timeline, *stamp);
    vec_foreach (sample, &last->samples)
        if (sample->offset >= fresh->start)
            vec_push(&fresh->samples, *sample);
}

/* The two looks that a pass compares. */
typedef struct {
    const Snapshot *last;
    Snapshot *fresh;
    Span span;
    int64_t interval_ms;
} Looks;

static bool is_same_volume(const Volume *a, const Volume *b) {
    return a->broker == b->broker && text_equal(a->log_dir, b->log_dir);
}

/* A throttled follower fetches in bursts, and a short pass may fall between two. */
static double copy_rate(const Looks *looks, const Replica *was, const Replica *replica) {
    double pass_ms = (double)looks->span.pass_ms;
    double sample = (double)(replica->bytes - was->bytes) * SECOND_MS / pass_ms;
    if (was->copy_bytes_per_second >= 0)
        return fmax(sample, was->copy_bytes_per_second * exp(-pass_ms / MINUTE_MS));
    return sample ?: (double)replica->bytes * SECOND_MS / (double)looks->interval_ms;
}

static void measure_copies(const Looks *looks, const Partition *last, Partition *fresh) {
    vec_foreach (replica, &fresh->replicas) {
        for (size_t i = 0; replica->incoming && i < last->replicas.count; i++) {
            const Replica *was = &last->replicas.items[i];
            if (!was->incoming || !is_same_volume(&looks->last->volumes.items[was->volume],
                                                  &looks->fresh->volumes.items[replica->volume]))
                continue;
            replica->copy_bytes_per_second =
                replica->bytes < was->bytes || !looks->span.is_sample || !looks->span.was_sample
                    ? was->copy_bytes_per_second
                    : (float)copy_rate(looks, was, replica);
        }
    }
}

/* Segments that go before the next sweep are left to `smooth_other_files`. */
static void note_lingering(const Looks *looks, const Topic *topic, const Partition *partition,
                           int64_t bytes) {
    int64_t delay_ms = bytes ? topic_delete_delay_ms(looks->fresh, topic) : 0;
    if (!delay_ms || delay_ms + looks->interval_ms <= snapshot_sweep_ms(looks->fresh))
        return;
    int64_t until_ms = looks->fresh->now_ms + delay_ms;
    vec_foreach (replica, &partition->replicas) {
        auto files = &looks->fresh->volumes.items[replica->volume].notes.lingering;
        if (!files->count || files->items[files->count - 1].until_ms != until_ms)
            vec_push(files, {until_ms, 0});
        Lingering *latest = &files->items[files->count - 1];
        latest->bytes = add_saturating(latest->bytes, bytes);
    }
}

static void carry_partition(const Looks *looks, const Topic *topic, const Partition *last,
                            Partition *fresh) {
    fresh->trimmed_ms = last->trimmed_ms;
    fresh->notes.sample_failed_ms = last->notes.sample_failed_ms;
    if (fresh->unreadable || fresh->start < last->notes.old_segments_end) {
        fresh->old_segment_bytes = last->old_segment_bytes;
        fresh->notes.old_segments_end = last->notes.old_segments_end;
    }
    measure_copies(looks, last, fresh);
    /* A log that shrank at its end was truncated, and what we knew of it no longer holds. */
    if (fresh->unreadable || last->unreadable || fresh->end < last->end) {
        traffic_keep(last, fresh);
        return;
    }
    Traffic traffic = traffic_measure(looks->fresh, topic, last, fresh, looks->span);
    int64_t written = traffic.written_bytes;
    note_lingering(looks, topic, fresh, traffic.freed_bytes);
    keep_answers(last, fresh);
    fresh->lag_growth = last->lag_growth;
    fresh->notes.slowest = last->notes.slowest;
    for (size_t i = 0; i < COUNT_OF(fresh->marks) && partition_bytes(fresh) != UNKNOWN; i++)
        fresh->marks[i] =
            (Mark){last->marks[i].offset, add_saturating(last->marks[i].bytes_since, written)};
}

/* All that a partition holds was written since the last pass, if it was not there then. */
static void start_partition(Partition *fresh, Span span) {
    if (fresh->unreadable || fresh->start > 0 || span.sample_ms <= 0)
        return;
    int64_t gap_ms = max64(span.sample_ms, SECOND_MS);
    fresh->previous_end = 0;
    fresh->bytes_per_second = (double)max64(partition_bytes(fresh), 0) * SECOND_MS / (double)gap_ms;
}

static void carry_topic(const Looks *looks, Topic *fresh) {
    const Topic *last = snapshot_topic(looks->last, fresh->name);
    if (!last || !text_equal(last->id, fresh->id)) {
        vec_foreach (partition, &fresh->partitions)
            fresh->unmeasured |= partition->end > partition->start;
        return;
    }
    fresh->unmeasured = last->unmeasured && !looks->span.is_sample;
    /* A limit that is lower than we last saw may not have been swept yet. */
    bool lowered = limit_is_below(topic_size_limit(fresh), topic_size_limit(last));
    fresh->lowered_ms = lowered ? looks->fresh->now_ms : last->lowered_ms;
    vec_foreach (partition, &fresh->partitions) {
        const Partition *known = topic_partition(last, partition->index);
        if (known)
            carry_partition(looks, fresh, known, partition);
        else
            start_partition(partition, looks->span);
    }
}

/* Deleted segments linger and look like other files, so this takes the least over a sweep. */
static void smooth_other_files(const Snapshot *snapshot, const Volume *known, Volume *volume) {
    volume->lingering_bytes = min64(volume->lingering_bytes, volume->other_bytes);
    int64_t other = volume->other_bytes - volume->lingering_bytes;
    bool has_window = known->notes.window_ms != 0;
    volume->notes.window_ms = known->notes.window_ms;
    volume->notes.last_least_bytes = known->notes.last_least_bytes;
    volume->notes.least_bytes =
        has_window ? known->notes.least_bytes
                   : min64(other, known->other_bytes < 0 ? other : known->other_bytes);
    if (snapshot->now_ms - volume->notes.window_ms >=
        snapshot_sweep_ms(snapshot) +
            min64(snapshot_delete_delay_ms(snapshot), snapshot_sweep_ms(snapshot))) {
        volume->notes.window_ms = snapshot->now_ms;
        volume->notes.last_least_bytes = volume->notes.least_bytes;
        volume->notes.least_bytes = other;
    }
    volume->notes.least_bytes = min64(volume->notes.least_bytes, other);
    volume->other_bytes = min64(volume->notes.least_bytes, volume->notes.last_least_bytes);
}

static void carry_volume(const Looks *looks, const Volume *known, Volume *volume) {
    int64_t now_ms = looks->fresh->now_ms;
    vec_foreach (files, &known->notes.lingering)
        if (files->until_ms > now_ms)
            vec_push(&volume->notes.lingering, *files);
    vec_foreach (files, &volume->notes.lingering)
        volume->lingering_bytes = add_saturating(volume->lingering_bytes, files->bytes);
    if (volume->usable_bytes != UNKNOWN && volume->other_bytes != UNKNOWN)
        smooth_other_files(looks->fresh, known, volume);
    /* A backlog is no longer alarming once it has stood for a day, or the volume has changed. */
    if (now_ms - known->notes.alarm_ms < DAY_MS && volume->claim_bytes == known->claim_bytes) {
        volume->alarm_backlog_bytes = known->notes.alarm_bytes;
        volume->notes.alarm_bytes = known->notes.alarm_bytes;
        volume->notes.alarm_ms = known->notes.alarm_ms;
    }
}

void history_carry(const Policy *policy, const Snapshot *last, Snapshot *fresh) {
    vec_foreach (topic, &fresh->topics) {
        topic->lowered_ms = fresh->now_ms;
        vec_foreach (partition, &topic->partitions)
            partition->previous_end = partition->end;
    }
    if (!last || !text_equal(last->cluster_id, fresh->cluster_id) || fresh->now_ms < last->now_ms)
        return;
    int64_t least_gap_ms = least_sample_gap_ms(policy->interval_ms);
    Span span = {.pass_ms = fresh->now_ms - last->now_ms,
                 .smooth_ms = 2 * (double)(snapshot_sweep_ms(fresh) + policy->interval_ms)};
    span.was_sample =
        last->previous_ms == UNKNOWN || last->now_ms - last->previous_ms >= least_gap_ms;
    fresh->previous_ms = span.was_sample ? last->now_ms : last->previous_ms;
    span.sample_ms = fresh->now_ms - fresh->previous_ms;
    span.is_sample = span.sample_ms >= least_gap_ms;
    const Looks looks = {last, fresh, span, policy->interval_ms};
    vec_foreach (topic, &fresh->topics)
        carry_topic(&looks, topic);
    vec_foreach (volume, &fresh->volumes)
        vec_foreach (known, &last->volumes)
            if (is_same_volume(known, volume))
                carry_volume(&looks, known, volume);
    overruns_find(policy, last, fresh);
}

/* Stamps around the reader stay, since they are what the next pass would ask for again. */
static void thin_timeline(Partition *partition, int64_t slowest) {
    StampBounds bounds = timeline_bounds(partition, slowest);
    size_t kept = 0;
    size_t count = partition->timeline.count;
    for (size_t i = 0; i < count; i++) {
        Stamp stamp = partition->timeline.items[i];
        if (i + MOST_STAMPS - 2 >= count || stamp.time_ms == bounds.at_least_ms ||
            stamp.time_ms == bounds.below_ms)
            partition->timeline.items[kept++] = stamp;
    }
    partition->timeline.count = kept;
}

static void thin_samples(Partition *partition, Shield shield) {
    size_t kept = 0;
    size_t count = partition->samples.count;
    for (size_t i = 0; i < count; i++) {
        Stamp sample = partition->samples.items[i];
        if (i + 1 == count || sample.offset == shield.young || sample.offset == shield.old)
            partition->samples.items[kept++] = sample;
    }
    partition->samples.count = kept;
}

static void note_reader(Partition *partition, const PartitionPlan *plan, bool is_sample) {
    thin_samples(partition, plan->shield);
    thin_timeline(partition, plan->slowest);
    /* The older mark is the last that the readers passed, and the newer one waits for them. */
    if (partition->marks[1].offset <= plan->keep_from && partition_bytes(partition) != UNKNOWN) {
        partition->marks[0] = partition->marks[1];
        partition->marks[1] = (Mark){partition->end, 0};
    }
    if (!is_sample)
        return;
    int64_t arrived = partition->end - partition->previous_end;
    if (arrived > 0 && partition->notes.slowest != UNKNOWN) {
        int64_t read = plan->is_overrun ? 0 : plan->slowest - partition->notes.slowest;
        double growth = fmax(1 - (double)read / (double)arrived, -1);
        double before = partition->lag_growth < 0 ? growth : partition->lag_growth;
        growth = fmin(before + (growth - before) * LAG_WEIGHT, 1);
        partition->lag_growth = growth < LEAST_LAG_GROWTH ? 0 : growth;
    }
    partition->notes.slowest = plan->slowest;
}

void history_note_plan(Snapshot *snapshot, const Plan *plan) {
    bool is_sample =
        snapshot->previous_ms == UNKNOWN ||
        snapshot->now_ms - snapshot->previous_ms >= least_sample_gap_ms(plan->policy->interval_ms);
    for (size_t v = 0; v < plan->volumes.count; v++) {
        auto notes = &snapshot->volumes.items[v].notes;
        notes->alarm_bytes = plan->volumes.items[v].alarm_backlog_bytes;
        if (notes->alarm_bytes != snapshot->volumes.items[v].alarm_backlog_bytes)
            notes->alarm_ms = snapshot->now_ms;
    }
    for (size_t t = 0; t < snapshot->topics.count; t++) {
        Topic *topic = &snapshot->topics.items[t];
        for (size_t p = 0; p < topic->partitions.count; p++)
            if (!topic->partitions.items[p].unreadable)
                note_reader(&topic->partitions.items[p], &plan->topics.items[t].partitions[p],
                            is_sample);
    }
}

void history_note_changes(Topic *topic, const TopicPlan *plan, int64_t now_ms) {
    if (limit_is_below(topic_plan_value(plan, topic_size_key(topic)), topic_size_limit(topic)))
        topic->lowered_ms = now_ms;
    int64_t segment_bytes = topic_plan_value(plan, KEY_SEGMENT_BYTES);
    if (segment_bytes >= topic->settings[KEY_SEGMENT_BYTES].value)
        return;
    for (size_t i = 0; i < topic->partitions.count; i++) {
        Partition *partition = &topic->partitions.items[i];
        int64_t old_bytes = number_from_double(plan->partitions[i].old_segment_bytes);
        /* Segments that are older and larger still are the ones to wait for. */
        if (old_bytes > segment_bytes && old_bytes > partition->old_segment_bytes) {
            partition->old_segment_bytes = old_bytes;
            partition->notes.old_segments_end = partition->end;
        }
    }
}

void history_note_trim(Topic *topic, int32_t partition, int64_t now_ms) {
    Partition *trimmed = topic_partition(topic, partition);
    if (trimmed)
        trimmed->trimmed_ms = now_ms;
}
