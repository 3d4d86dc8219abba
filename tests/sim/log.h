/* A model of one partition's log, as Kafka's UnifiedLog rolls and deletes it. An end-to-end test
 * holds it against a real broker. A zeroed log is empty. */
#pragma once

#include "common/vec.h"
#include "controller/model/keys.h"

/* Records of one size and one timestamp. */
typedef struct {
    int64_t offset, records, record_bytes, stamp_ms;
} Run;

typedef struct {
    VEC(Run) runs; /* never empty */
    int64_t bytes, largest_stamp_ms;
} Segment;

typedef struct {
    VEC(Segment) segments;
    int64_t start, end, bytes;
} Log;

typedef struct {
    int64_t by_trim, by_size, by_time;
} Deleted;

/* `settings` is indexed by Key. Each record counts as a batch of its own. */
void sim_log_append(Log *log, const Setting *settings, int64_t records, int64_t record_bytes,
                    int64_t stamp_ms);
/* One retention sweep. Returns the bytes that it deleted. */
Deleted sim_log_sweep(Log *log, const Setting *settings, int64_t now_ms);
void sim_log_trim(Log *log, int64_t before);
/* As ListOffsets does. False if no record is that young. */
bool sim_log_find(const Log *log, int64_t time_ms, int64_t *offset, int64_t *stamp_ms);
int64_t sim_log_bytes_from(const Log *log, int64_t offset);
/* Reads on from an offset, as a fetch does: up to that many bytes, but one record at least. Returns
 * the bytes that it read. */
int64_t sim_log_read(const Log *log, int64_t *offset, int64_t most_bytes);
int64_t sim_log_stamp(const Log *log, int64_t offset);
void sim_log_clear(Log *log);
