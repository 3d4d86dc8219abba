#include "controller/observe/traffic.h"

#include <math.h>

#include "common/clock.h"
#include "common/number.h"
#include "controller/model/byte_map.h"

/* How much traffic may rise unseen, in a pass during which Kafka deleted. */
constexpr double UNSEEN_RISE = 1.25;

static double bytes_left_behind(const Topic *topic, const Partition *last, const Partition *fresh) {
    if (fresh->start <= last->start)
        return 0;
    ByteMap map;
    byte_map_draw(&map, topic, last, MAP_LIKELY);
    return byte_map_bytes(&map, last->start, fresh->start);
}

static bool we_moved_the_start(const Snapshot *snapshot, const Partition *last) {
    return last->trimmed_ms != UNKNOWN && last->trimmed_ms >= snapshot->previous_ms;
}

static int64_t largest_segment_bytes(const Topic *topic, const Partition *partition) {
    return max64(topic->settings[KEY_SEGMENT_BYTES].value, partition->old_segment_bytes);
}

/* The log's growth is exact unless Kafka also deleted. Then records are counted instead. They may
 * have shrunk, and a rise in traffic cuts history, so a rise counts only as far as it is certain.
 */
static Traffic count_bytes(const Snapshot *snapshot, const Topic *topic, const Partition *last,
                           Partition *fresh, double left_behind, Span span) {
    double records = (double)(fresh->end - last->end);
    double bytes = (double)partition_bytes(fresh);
    double growth = bytes - (double)partition_bytes(last);
    double before = last->record_bytes;
    double deletable = (double)last->trimmed_bytes + left_behind;
    if (records == 0)
        return (Traffic){0, number_from_double(fmax(-growth, 0))};
    bool by_limit = left_behind > 0 && !we_moved_the_start(snapshot, last);
    if (fresh->start == last->start && growth > 0 &&
        (deletable == 0 || growth >= records * before / 2)) {
        fresh->record_bytes = growth / records;
        byte_map_add(fresh, (Stretch){last->end, fresh->end, (int64_t)growth});
        return (Traffic){(int64_t)growth, 0};
    }
    double average = bytes / (double)max64(fresh->end - fresh->start, 1);
    double written =
        records * (before > 0 ? before + (fmin(average, 2 * before) - before) / 4 : average);
    double freed = growth > 0 ? 0 : deletable - (double)largest_segment_bytes(topic, last);
    double as_before = last->bytes_per_second * (double)span.pass_ms / SECOND_MS;
    /* The map knows nothing of a log that was deleted past its old end. */
    if (fresh->start <= last->end)
        written =
            fmin(written, fmax(growth + (by_limit ? left_behind : freed), UNSEEN_RISE * as_before));
    written = fmax(written, growth);
    fresh->record_bytes = written / records;
    return (Traffic){number_from_double(written), number_from_double(written - growth)};
}

/* Follows the bytes below the log's start. A trim that leaves more of them than a segment after
 * its sweep had less in it than the map said, and the map learns that. */
static void check_trim(const Snapshot *snapshot, const Topic *topic, const Partition *last,
                       Partition *fresh, double left_behind, int64_t freed_bytes) {
    bool is_foreign = left_behind > 0 && !we_moved_the_start(snapshot, last);
    /* Kafka's own limits delete whole segments. */
    if (is_foreign && (double)freed_bytes >= left_behind / 2)
        return;
    Stretch *trim = &fresh->notes.trim;
    *trim = last->notes.trim.end ? last->notes.trim : (Stretch){.first = last->start};
    trim->end = fresh->start;
    trim->bytes = add_saturating(trim->bytes, freed_bytes);
    int64_t trimmed_bytes =
        number_from_double((double)last->trimmed_bytes + left_behind) - freed_bytes;
    fresh->trimmed_bytes = min64(max64(trimmed_bytes, 0), partition_bytes(fresh));
    int64_t segment_bytes = largest_segment_bytes(topic, fresh);
    if (is_foreign || !trim_was_swept(snapshot, fresh))
        return;
    if (fresh->trimmed_bytes > segment_bytes) {
        if (!byte_map_measures(fresh, fresh->start))
            byte_map_add(fresh, (Stretch){trim->first, trim->end,
                                          add_saturating(trim->bytes, segment_bytes / 2)});
        fresh->trimmed_bytes = segment_bytes / 2;
    }
    if (trim->bytes)
        *trim = (Stretch){0};
}

static void measure_rate(const Partition *last, Partition *fresh, Traffic traffic, Span span) {
    int64_t written = traffic.written_bytes;
    fresh->previous_end = span.was_sample ? last->end : last->previous_end;
    fresh->notes.unsampled_bytes =
        add_saturating(written, span.was_sample ? 0 : last->notes.unsampled_bytes);
    fresh->watched_bytes = add_saturating(last->watched_bytes, written);
    fresh->grown_bytes = add_saturating(last->grown_bytes, written - traffic.freed_bytes);
    fresh->watched_ms = last->watched_ms + span.pass_ms;
    if (fresh->watched_bytes > 2 * max64(partition_bytes(fresh), 0) &&
        (double)fresh->watched_ms > 2 * span.smooth_ms) {
        fresh->watched_bytes /= 2;
        fresh->grown_bytes /= 2;
        fresh->watched_ms /= 2;
    }
    if (!span.is_sample)
        return;
    double sample = (double)fresh->notes.unsampled_bytes * SECOND_MS / (double)span.sample_ms;
    double weight = fmax(1 - exp(-(double)span.sample_ms / span.smooth_ms),
                         (double)span.sample_ms / (double)max64(fresh->watched_ms, span.sample_ms));
    double smooth = fmax(last->smooth_bytes_per_second, 0);
    smooth += (sample - smooth) * weight;
    fresh->smooth_bytes_per_second = smooth < 1e-3 ? 0 : smooth;
    /* A rise counts at once, and a fall only when it lasts. */
    fresh->bytes_per_second = fmax(sample, fresh->smooth_bytes_per_second);
    /* A burst that is shorter than a pass shows in two samples at most. */
    fresh->steady_bytes_per_second = sample;
    for (size_t i = 0; i < COUNT_OF(last->notes.samples); i++)
        if (last->notes.samples[i] >= 0)
            fresh->steady_bytes_per_second =
                fmin(fresh->steady_bytes_per_second, last->notes.samples[i]);
    fresh->notes.samples[0] = last->notes.samples[1];
    fresh->notes.samples[1] = (float)sample;
}

void traffic_keep(const Partition *last, Partition *fresh) {
    fresh->bytes_per_second = last->bytes_per_second;
    fresh->smooth_bytes_per_second = last->smooth_bytes_per_second;
    fresh->steady_bytes_per_second = last->steady_bytes_per_second;
    fresh->record_bytes = last->record_bytes;
    memcpy(fresh->notes.samples, last->notes.samples, sizeof(last->notes.samples));
    if (!fresh->unreadable && fresh->end < last->end)
        return;
    vec_reserve(&fresh->stretches, last->stretches.count);
    vec_foreach (stretch, &last->stretches)
        vec_push(&fresh->stretches, *stretch);
}

Traffic traffic_measure(const Snapshot *snapshot, const Topic *topic, const Partition *last,
                        Partition *fresh, Span span) {
    traffic_keep(last, fresh);
    Traffic traffic = {number_from_double((double)(fresh->end - last->end) * last->record_bytes),
                       0};
    if (partition_bytes(fresh) != UNKNOWN && partition_bytes(last) != UNKNOWN) {
        double left_behind = bytes_left_behind(topic, last, fresh);
        traffic = count_bytes(snapshot, topic, last, fresh, left_behind, span);
        check_trim(snapshot, topic, last, fresh, left_behind, traffic.freed_bytes);
    }
    measure_rate(last, fresh, traffic, span);
    return traffic;
}
