#include "controller/observe/memory.h"

#include <math.h>

#include "common/number.h"
#include "controller/plan/timeline.h"

/* Stamps kept per partition: those around the slowest reader, and the latest others. */
#define MOST_STAMPS 6
/* The weight of one pass in the estimate of how fast a reader falls behind. */
#define LAG_WEIGHT 0.3
/* Less than this is the jitter of a reader's commits. */
#define LEAST_LAG_GROWTH 0.02

typedef struct {
    int64_t pass_ms;   /* since the last snapshot */
    int64_t sample_ms; /* since the rates were last measured */
    bool was_sample;   /* the last snapshot measured them */
    bool is_sample;    /* this one does */
    double smooth_ms;  /* the time over which they are smoothed */
} Span;

/* A pass that comes sooner than this after the last measures no new rate. */
static int64_t least_sample_gap_ms(int64_t interval_ms) {
    return min64(interval_ms / 2, SECOND_MS);
}

/* The log's growth is exact unless Kafka also deleted, and then records are counted instead. */
static int64_t bytes_written(const Partition *last, Partition *fresh) {
    int64_t records = fresh->end - last->end;
    int64_t bytes = partition_bytes(fresh);
    fresh->record_bytes = last->record_bytes;
    if (bytes == UNKNOWN || partition_bytes(last) == UNKNOWN)
        return number_from_double((double)records * fresh->record_bytes);
    if (records == 0)
        return 0;
    double grown = (double)(bytes - partition_bytes(last)) / (double)records;
    double average = (double)bytes / (double)max64(fresh->end - fresh->start, 1);
    double before = last->record_bytes;
    /* After a trim, bytes go at a later sweep while the start stays. */
    bool deleted = fresh->start != last->start || grown <= 0 ||
                   (last->trimmed_ms != UNKNOWN && grown < before / 2);
    if (!deleted)
        fresh->record_bytes = grown;
    else if (before > 0)
        fresh->record_bytes = fmax(grown, before + (fmin(average, 2 * before) - before) / 4);
    else
        fresh->record_bytes = fmax(grown, average);
    return number_from_double((double)records * fresh->record_bytes);
}

static void measure_rate(const Partition *last, Partition *fresh, int64_t written, Span span) {
    fresh->previous_end = span.was_sample ? last->end : last->previous_end;
    fresh->notes.unsampled_bytes =
        add_saturating(written, span.was_sample ? 0 : last->notes.unsampled_bytes);
    fresh->notes.smooth_bytes_per_second = last->notes.smooth_bytes_per_second;
    fresh->bytes_per_second = last->bytes_per_second;
    fresh->watched_bytes = add_saturating(last->watched_bytes, written);
    fresh->watched_ms = last->watched_ms + span.pass_ms;
    if (fresh->watched_bytes > 2 * max64(partition_bytes(fresh), 0) &&
        (double)fresh->watched_ms > 2 * span.smooth_ms) {
        fresh->watched_bytes /= 2;
        fresh->watched_ms /= 2;
    }
    if (!span.is_sample)
        return;
    double sample = (double)fresh->notes.unsampled_bytes * SECOND_MS / (double)span.sample_ms;
    double weight = fmax(1 - exp(-(double)span.sample_ms / span.smooth_ms),
                         (double)span.sample_ms / (double)max64(fresh->watched_ms, span.sample_ms));
    double *smooth = &fresh->notes.smooth_bytes_per_second;
    *smooth += (sample - *smooth) * weight;
    if (*smooth < 1e-3)
        *smooth = 0;
    /* A rise counts at once, and a fall only when it lasts. */
    fresh->bytes_per_second = fmax(sample, *smooth);
}

static void keep_answers(Partition *last, Partition *fresh) {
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
}

static void carry_partition(Partition *last, Partition *fresh, Span span) {
    fresh->trimmed_ms = last->trimmed_ms;
    if (fresh->unreadable || fresh->start < last->notes.old_segments_end) {
        fresh->old_segment_bytes = last->old_segment_bytes;
        fresh->notes.old_segments_end = last->notes.old_segments_end;
    }
    /* A log that shrank at its end was truncated, and what we knew of it no longer holds. */
    if (fresh->unreadable || last->unreadable || fresh->end < last->end) {
        fresh->bytes_per_second = last->bytes_per_second;
        fresh->notes.smooth_bytes_per_second = last->notes.smooth_bytes_per_second;
        return;
    }
    int64_t written = bytes_written(last, fresh);
    measure_rate(last, fresh, written, span);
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

static void carry_topic(Topic *last, Topic *fresh, int64_t now_ms, Span span) {
    /* A limit that is lower than we last saw may not have been swept yet. */
    bool lowered = limit_is_below(topic_size_limit(fresh), topic_size_limit(last));
    fresh->lowered_ms = lowered ? now_ms : last->lowered_ms;
    vec_foreach (partition, &fresh->partitions) {
        Partition *known = topic_partition(last, partition->index);
        if (known)
            carry_partition(known, partition, span);
        else
            start_partition(partition, span);
    }
}

void memory_carry(Snapshot *last, Snapshot *fresh, int64_t interval_ms) {
    vec_foreach (topic, &fresh->topics) {
        topic->lowered_ms = fresh->now_ms;
        vec_foreach (partition, &topic->partitions)
            partition->previous_end = partition->end;
    }
    if (!last || !text_equal(last->cluster_id, fresh->cluster_id) || fresh->now_ms < last->now_ms)
        return;
    int64_t least_gap_ms = least_sample_gap_ms(interval_ms);
    Span span = {.pass_ms = fresh->now_ms - last->now_ms,
                 .smooth_ms = 2 * (double)(snapshot_sweep_ms(fresh) + interval_ms)};
    span.was_sample =
        last->previous_ms == UNKNOWN || last->now_ms - last->previous_ms >= least_gap_ms;
    fresh->previous_ms = span.was_sample ? last->now_ms : last->previous_ms;
    span.sample_ms = fresh->now_ms - fresh->previous_ms;
    span.is_sample = span.sample_ms >= least_gap_ms;
    vec_foreach (topic, &fresh->topics) {
        Topic *known = snapshot_topic(last, topic->name);
        if (known && text_equal(known->id, topic->id))
            carry_topic(known, topic, fresh->now_ms, span);
    }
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

static void note_reader(Partition *partition, const PartitionPlan *plan, bool is_sample) {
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
        /* Where the log's start is what moves the reader on, it has read nothing. */
        int64_t read =
            plan->slowest > partition->start ? plan->slowest - partition->notes.slowest : 0;
        double growth = fmax(1 - (double)read / (double)arrived, -1);
        double before = partition->lag_growth < 0 ? growth : partition->lag_growth;
        growth = fmin(before + (growth - before) * LAG_WEIGHT, 1);
        partition->lag_growth = growth < LEAST_LAG_GROWTH ? 0 : growth;
    }
    partition->notes.slowest = plan->slowest;
}

void memory_note_plan(Snapshot *snapshot, const Plan *plan) {
    bool is_sample =
        snapshot->previous_ms == UNKNOWN ||
        snapshot->now_ms - snapshot->previous_ms >= least_sample_gap_ms(plan->policy->interval_ms);
    for (size_t t = 0; t < snapshot->topics.count; t++) {
        Topic *topic = &snapshot->topics.items[t];
        for (size_t p = 0; p < topic->partitions.count; p++)
            if (!topic->partitions.items[p].unreadable)
                note_reader(&topic->partitions.items[p], &plan->topics.items[t].partitions[p],
                            is_sample);
    }
}

void memory_note_changes(Topic *topic, const TopicPlan *plan, int64_t now_ms) {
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

void memory_note_trim(Topic *topic, int32_t partition, int64_t now_ms) {
    Partition *trimmed = topic_partition(topic, partition);
    if (trimmed)
        trimmed->trimmed_ms = now_ms;
}
