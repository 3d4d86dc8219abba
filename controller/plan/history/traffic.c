#include "controller/plan/history/traffic.h"

#include <math.h>

#include "common/clock.h"
#include "common/number.h"
#include "controller/model/byte_map.h"

/* How much traffic may rise unseen, in a pass during which Kafka deleted. */
constexpr double UNSEEN_RISE = 1.25;

static double bytes_left_behind(const Topic *topic, const PartitionHistory *last,
                                const PartitionHistory *fresh) {
    if (fresh->partition->start <= last->partition->start)
        return 0;
    ByteMap map;
    byte_map_draw(&map, topic, last, MAP_LIKELY);
    return byte_map_bytes(&map, last->partition->start, fresh->partition->start);
}

static bool we_moved_the_start(const History *history, const PartitionHistory *last) {
    return last->trimmed_ms != UNKNOWN && last->trimmed_ms >= history->previous_ms;
}

static int64_t largest_segment_bytes(const Topic *topic, const PartitionHistory *partition) {
    return max64(topic->settings[KEY_SEGMENT_BYTES].value, partition->old_segment_bytes);
}

/* The log's growth is exact unless Kafka also deleted. Then records are counted instead. They may
 * have shrunk, and a rise in traffic cuts history, so a rise counts only as far as it is certain.
 */
static Traffic count_bytes(const History *history, const Topic *topic, const PartitionHistory *last,
                           PartitionHistory *fresh, double left_behind, Span span) {
    double records = (double)(fresh->partition->end - last->partition->end);
    double bytes = (double)partition_bytes(fresh->partition);
    double growth = bytes - (double)partition_bytes(last->partition);
    double before = last->record_bytes;
    double deletable = (double)last->trimmed_bytes + left_behind;
    if (records == 0)
        return (Traffic){0, number_from_double(fmax(-growth, 0))};
    bool by_limit = left_behind > 0 && !we_moved_the_start(history, last);
    if (fresh->partition->start == last->partition->start && growth > 0 &&
        (deletable == 0 || growth >= records * before / 2)) {
        fresh->record_bytes = growth / records;
        byte_map_add(fresh,
                     (Stretch){last->partition->end, fresh->partition->end, (int64_t)growth});
        return (Traffic){(int64_t)growth, 0};
    }
    double average = bytes / (double)max64(fresh->partition->end - fresh->partition->start, 1);
    double written =
        records * (before > 0 ? before + (fmin(average, 2 * before) - before) / 4 : average);
    double freed = growth > 0 ? 0 : deletable - (double)largest_segment_bytes(topic, last);
    double as_before = last->bytes_per_second * (double)span.pass_ms / SECOND_MS;
    /* The map knows nothing of a log that was deleted past its old end. */
    if (fresh->partition->start <= last->partition->end)
        written =
            fmin(written, fmax(growth + (by_limit ? left_behind : freed), UNSEEN_RISE * as_before));
    written = fmax(written, growth);
    fresh->record_bytes = written / records;
    return (Traffic){number_from_double(written), number_from_double(written - growth)};
}

/* Follows the bytes below the log's start. A trim that leaves more of them than a segment after
 * its sweep had less in it than the map said, and the map learns that. */
static void check_trim(const History *history, const Topic *topic, const PartitionHistory *last,
                       PartitionHistory *fresh, double left_behind, int64_t freed_bytes) {
    bool is_foreign = left_behind > 0 && !we_moved_the_start(history, last);
    /* Kafka's own limits delete whole segments. */
    if (is_foreign && (double)freed_bytes >= left_behind / 2)
        return;
    Stretch *trim = &fresh->trim;
    *trim = last->trim.end ? last->trim : (Stretch){.first = last->partition->start};
    trim->end = fresh->partition->start;
    trim->bytes = add_saturating(trim->bytes, freed_bytes);
    int64_t trimmed_bytes =
        number_from_double((double)last->trimmed_bytes + left_behind) - freed_bytes;
    fresh->trimmed_bytes = min64(max64(trimmed_bytes, 0), partition_bytes(fresh->partition));
    int64_t segment_bytes = largest_segment_bytes(topic, fresh);
    if (is_foreign || !trim_was_swept(history->facts, fresh))
        return;
    if (fresh->trimmed_bytes > segment_bytes) {
        if (!byte_map_measures(fresh, fresh->partition->start))
            byte_map_add(fresh, (Stretch){trim->first, trim->end,
                                          add_saturating(trim->bytes, segment_bytes / 2)});
        fresh->trimmed_bytes = segment_bytes / 2;
    }
    if (trim->bytes)
        *trim = (Stretch){0};
}

static void measure_rate(const PartitionHistory *last, PartitionHistory *fresh, Traffic traffic,
                         Span span) {
    int64_t written = traffic.written_bytes;
    fresh->previous_end = span.was_sample ? last->partition->end : last->previous_end;
    fresh->unsampled_bytes = add_saturating(written, span.was_sample ? 0 : last->unsampled_bytes);
    fresh->watched_bytes = add_saturating(last->watched_bytes, written);
    fresh->grown_bytes = add_saturating(last->grown_bytes, written - traffic.freed_bytes);
    fresh->watched_ms = last->watched_ms + span.pass_ms;
    if (fresh->watched_bytes > 2 * max64(partition_bytes(fresh->partition), 0) &&
        (double)fresh->watched_ms > 2 * span.smooth_ms) {
        fresh->watched_bytes /= 2;
        fresh->grown_bytes /= 2;
        fresh->watched_ms /= 2;
    }
    if (!span.is_sample)
        return;
    double sample = (double)fresh->unsampled_bytes * SECOND_MS / (double)span.sample_ms;
    double weight = fmax(1 - exp(-(double)span.sample_ms / span.smooth_ms),
                         (double)span.sample_ms / (double)max64(fresh->watched_ms, span.sample_ms));
    double smooth = fmax(last->smooth_bytes_per_second, 0);
    smooth += (sample - smooth) * weight;
    fresh->smooth_bytes_per_second = smooth < 1e-3 ? 0 : smooth;
    /* A rise counts at once, and a fall only when it lasts. */
    fresh->bytes_per_second = fmax(sample, fresh->smooth_bytes_per_second);
    /* A burst that is shorter than a pass shows in two samples at most. */
    fresh->steady_bytes_per_second = sample;
    for (size_t i = 0; i < COUNT_OF(last->last_rates); i++)
        if (last->last_rates[i] >= 0)
            fresh->steady_bytes_per_second =
                fmin(fresh->steady_bytes_per_second, last->last_rates[i]);
    fresh->last_rates[0] = last->last_rates[1];
    fresh->last_rates[1] = (float)sample;
}

void traffic_keep(const PartitionHistory *last, PartitionHistory *fresh) {
    fresh->bytes_per_second = last->bytes_per_second;
    fresh->smooth_bytes_per_second = last->smooth_bytes_per_second;
    fresh->steady_bytes_per_second = last->steady_bytes_per_second;
    fresh->record_bytes = last->record_bytes;
    memcpy(fresh->last_rates, last->last_rates, sizeof(last->last_rates));
    if (!fresh->partition->unreadable && fresh->partition->end < last->partition->end)
        return;
    vec_reserve(&fresh->stretches, last->stretches.count);
    vec_foreach (stretch, &last->stretches)
        vec_push(&fresh->stretches, *stretch);
}

Traffic traffic_measure(const History *history, const Topic *topic, const PartitionHistory *last,
                        PartitionHistory *fresh, Span span) {
    traffic_keep(last, fresh);
    Traffic traffic = {number_from_double((double)(fresh->partition->end - last->partition->end) *
                                          last->record_bytes),
                       0};
    if (partition_bytes(fresh->partition) != UNKNOWN &&
        partition_bytes(last->partition) != UNKNOWN) {
        double left_behind = bytes_left_behind(topic, last, fresh);
        traffic = count_bytes(history, topic, last, fresh, left_behind, span);
        check_trim(history, topic, last, fresh, left_behind, traffic.freed_bytes);
    }
    measure_rate(last, fresh, traffic, span);
    return traffic;
}
