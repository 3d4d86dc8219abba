/* Where a log's bytes lie among its offsets. Kafka tells only the total, and records differ in size
 * a thousandfold, so the map is drawn from the stretches that were measured and fitted to that. */
#pragma once

#include "controller/model/history.h"

/* Enough for a few changes of record size. Beyond it, the most alike are merged. */
constexpr int MOST_STRETCHES = 8;

typedef struct {
    int64_t first, end;
    double record_bytes;
    bool measured;
} MapPiece;

/* The pieces cover the log from its start to its end. */
typedef struct {
    MapPiece pieces[3 * MOST_STRETCHES + 2];
    size_t count;
    bool adds_up; /* the measurements account for the log's size */
} ByteMap;

/* Adds a measurement, which wins over those that it overlaps. */
void byte_map_add(PartitionHistory *history, Stretch stretch);
bool byte_map_measures(const PartitionHistory *history, int64_t offset);
/* Whether there are measurements at or before the offset, and at the log's end. */
bool byte_map_knows_from(const PartitionHistory *history, int64_t offset);
/* What lies from the log's start on: its size, less what a trim has left to the next sweep. */
double byte_map_live_bytes(const PartitionHistory *history);
/* Whether a sweep has surely come since the partition's last trim. */
bool trim_was_swept(const Facts *facts, const PartitionHistory *history);

/* Where to put the bytes that the measurements leave unplaced. */
typedef enum : uint8_t {
    MAP_LIKELY,   /* spread over the gaps */
    MAP_FOR_TRIM, /* as early as they can be, so that a trim errs by falling short */
} MapUse;

void byte_map_draw(ByteMap *map, const Topic *topic, const PartitionHistory *history, MapUse use);
double byte_map_bytes(const ByteMap *map, int64_t first, int64_t end);
/* The offset before which that many bytes lie, or the log's end. */
int64_t byte_map_offset_after(const ByteMap *map, double bytes);
