#include "controller/model/byte_map.h"

#include <math.h>

#include "common/number.h"
#include "controller/model/topic_config.h"

/* Measurements that are within this factor of the log's size account for it. */
constexpr double TOLERANCE = 2.0;
/* Neighbours whose records differ by less than this part are one stretch. */
constexpr double ALIKE = 0.1;

/* Unmeasured offsets, with the size of the records before and after them; 0 where unknown. */
typedef struct {
    int64_t first, end;
    double before, after;
} Gap;

static double records_of(Stretch stretch) {
    return (double)(stretch.end - stretch.first);
}

static double record_bytes_of(Stretch stretch) {
    return fmax((double)stretch.bytes, 1) / records_of(stretch);
}

static Stretch part_of(Stretch stretch, int64_t first, int64_t end) {
    return (Stretch){first, end,
                     number_from_double(record_bytes_of(stretch) * (double)(end - first))};
}

/* The bytes that merging a stretch with the next would misplace, or merely assume. */
static double merge_cost(const Stretch *pair) {
    double first = record_bytes_of(pair[0]);
    double second = record_bytes_of(pair[1]);
    return fabs(first - second) * fmin(records_of(pair[0]), records_of(pair[1])) +
           (double)(pair[1].first - pair[0].end) * fmax(first, second);
}

static void merge(PartitionHistory *history, Stretch *pair) {
    double between = (double)(pair[1].first - pair[0].end) *
                     (record_bytes_of(pair[0]) + record_bytes_of(pair[1])) / 2;
    pair[0].bytes = number_from_double((double)pair[0].bytes + between + (double)pair[1].bytes);
    pair[0].end = pair[1].end;
    size_t later = --history->stretches.count - (size_t)(pair + 1 - history->stretches.items);
    memmove(pair + 1, pair + 2, later * sizeof(*pair));
}

static void merge_the_most_alike(PartitionHistory *history) {
    Stretch *first = history->stretches.items;
    for (size_t i = history->stretches.count; i-- > 1;)
        if (first[i - 1].end == first[i].first &&
            fabs(record_bytes_of(first[i]) / record_bytes_of(first[i - 1]) - 1) < ALIKE)
            merge(history, &first[i - 1]);
    while (history->stretches.count > MOST_STRETCHES) {
        Stretch *best = first;
        for (Stretch *pair = first; pair + 1 < first + history->stretches.count; pair++)
            best = merge_cost(pair) < merge_cost(best) ? pair : best;
        merge(history, best);
    }
}

void byte_map_add(PartitionHistory *history, Stretch stretch) {
    if (stretch.end <= stretch.first)
        return;
    Stretch kept[MOST_STRETCHES + 2];
    size_t count = 0;
    vec_foreach (old, &history->stretches)
        if (old->first < stretch.first)
            kept[count++] =
                old->end <= stretch.first ? *old : part_of(*old, old->first, stretch.first);
    kept[count++] = stretch;
    vec_foreach (old, &history->stretches)
        if (old->end > stretch.end)
            kept[count++] = old->first >= stretch.end ? *old : part_of(*old, stretch.end, old->end);
    /* Of those that the log has left behind, the last still tells what its first records are like.
     */
    size_t gone = 0;
    while (gone + 1 < count && kept[gone + 1].first <= history->partition->start)
        gone++;
    vec_reserve(&history->stretches, count - gone);
    memcpy(history->stretches.items, kept + gone, (count - gone) * sizeof(*kept));
    history->stretches.count = count - gone;
    merge_the_most_alike(history);
}

bool byte_map_measures(const PartitionHistory *history, int64_t offset) {
    vec_foreach (stretch, &history->stretches)
        if (stretch->first <= offset && offset < stretch->end)
            return true;
    return false;
}

bool byte_map_knows_from(const PartitionHistory *history, int64_t offset) {
    return history->stretches.count && history->stretches.items[0].first <= offset &&
           (history->record_bytes > 0 || byte_map_measures(history, history->partition->end - 1));
}

double byte_map_live_bytes(const PartitionHistory *history) {
    return (double)max64(max64(partition_bytes(history->partition), 0) - history->trimmed_bytes, 0);
}

bool trim_was_swept(const Facts *facts, const PartitionHistory *history) {
    /* A sweep takes a moment to reach every log. */
    int64_t wait_ms = facts_sweep_ms(facts) * 21 / 20;
    return history->trimmed_ms == UNKNOWN || facts->now_ms - history->trimmed_ms >= wait_ms;
}

static void add_piece(ByteMap *map, MapPiece piece) {
    if (piece.end > piece.first)
        map->pieces[map->count++] = piece;
}

/* Adds the measured pieces to the map, and returns the number of gaps between them. */
static size_t find_gaps(ByteMap *map, const PartitionHistory *history, Gap *gaps) {
    size_t count = 0;
    Gap gap = {.first = history->partition->start};
    vec_foreach (stretch, &history->stretches) {
        gap.end = min64(stretch->first, history->partition->end);
        gap.after = record_bytes_of(*stretch);
        if (gap.end > gap.first)
            gaps[count++] = gap;
        int64_t end = max64(min64(stretch->end, history->partition->end), gap.first);
        add_piece(map, (MapPiece){max64(gap.end, gap.first), end, gap.after, true});
        gap = (Gap){.first = end, .before = gap.after};
    }
    if (history->partition->end > gap.first)
        gaps[count++] =
            (Gap){gap.first, history->partition->end, gap.before, history->record_bytes};
    return count;
}

/* A gap that lacks a neighbour takes the bytes that nothing else accounts for. */
static void close_gaps(const Topic *topic, Gap *gaps, size_t count, double bytes) {
    double records = 0;
    for (Gap *gap = gaps; gap < gaps + count; gap++) {
        if (gap->before > 0 && gap->after > 0)
            bytes -= (double)(gap->end - gap->first) * (gap->before + gap->after) / 2;
        else
            records += (double)(gap->end - gap->first);
    }
    double average = fmax(bytes, 1) / fmax(records, 1);
    double largest = fmax((double)topic->settings[KEY_MAX_MESSAGE_BYTES].value, average);
    for (Gap *gap = gaps; gap < gaps + count; gap++) {
        /* The oldest records are larger than the next that we know, perhaps by very much. Taking
         * them for the largest makes a trim fall short, which the next one can mend. */
        if (gap->before == 0 && gap->after > 0 && average > TOLERANCE * gap->after)
            gap->before = largest;
        else if (gap->before == 0 || gap->after == 0)
            gap->before = gap->after = average;
    }
}

/* Within each gap the records change from one neighbour's size to the other's, at the point that
 * makes the bytes add up. */
static void fill_gaps(ByteMap *map, const Gap *gaps, size_t count, double bytes, MapUse use) {
    double least = 0;
    double most = 0;
    for (const Gap *gap = gaps; gap < gaps + count; gap++) {
        least += (double)(gap->end - gap->first) * fmin(gap->before, gap->after);
        most += (double)(gap->end - gap->first) * fmax(gap->before, gap->after);
    }
    double drawn = fmin(fmax(bytes, least), most);
    double large_part = most > least ? (drawn - least) / (most - least) : 0;
    double scale = drawn > 0 ? fmin(fmax(bytes / drawn, 1 / TOLERANCE), TOLERANCE) : 1;
    map->adds_up = !count || (bytes <= drawn * TOLERANCE && bytes >= drawn / TOLERANCE);
    if (use == MAP_FOR_TRIM && !map->adds_up)
        scale = fmax(scale, 1);
    double unplaced = drawn - least;
    for (const Gap *gap = gaps; gap < gaps + count; gap++) {
        double room = (double)(gap->end - gap->first) * fabs(gap->before - gap->after);
        if (use == MAP_FOR_TRIM && room > 0) {
            large_part = fmin(unplaced / room, 1);
            unplaced = fmax(unplaced - room, 0);
        }
        double part = gap->before > gap->after ? large_part : 1 - large_part;
        int64_t change = min64(
            gap->first + number_from_double(part * (double)(gap->end - gap->first)), gap->end);
        add_piece(map, (MapPiece){gap->first, change, gap->before * scale, false});
        add_piece(map, (MapPiece){change, gap->end, gap->after * scale, false});
    }
}

static int compare_pieces(const void *a, const void *b) {
    return ((const MapPiece *)a)->first < ((const MapPiece *)b)->first ? -1 : 1;
}

void byte_map_draw(ByteMap *map, const Topic *topic, const PartitionHistory *history, MapUse use) {
    Gap gaps[MOST_STRETCHES + 1];
    map->count = 0;
    size_t count = find_gaps(map, history, gaps);
    double live = byte_map_live_bytes(history);
    double measured = byte_map_bytes(map, history->partition->start, history->partition->end);
    /* Compaction has thinned what was measured. */
    for (size_t i = 0; i < map->count && measured > live && topic->traits.compacted; i++)
        map->pieces[i].record_bytes *= live / measured;
    close_gaps(topic, gaps, count, live - measured);
    fill_gaps(map, gaps, count, fmax(live - measured, 0), use);
    qsort(map->pieces, map->count, sizeof(MapPiece), compare_pieces);
}

double byte_map_bytes(const ByteMap *map, int64_t first, int64_t end) {
    double bytes = 0;
    for (const MapPiece *piece = map->pieces; piece < map->pieces + map->count; piece++)
        bytes += piece->record_bytes *
                 (double)max64(min64(piece->end, end) - max64(piece->first, first), 0);
    return bytes;
}

int64_t byte_map_offset_after(const ByteMap *map, double bytes) {
    int64_t offset = 0;
    for (const MapPiece *piece = map->pieces; piece < map->pieces + map->count; piece++) {
        double whole = piece->record_bytes * (double)(piece->end - piece->first);
        if (bytes < whole)
            return piece->first + number_from_double(fmax(bytes, 0) / piece->record_bytes);
        bytes -= whole;
        offset = piece->end;
    }
    return offset;
}
