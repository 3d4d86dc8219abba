#include "tests/sim/log.h"

#include "common/number.h"

static Segment *segment_for(Log *log, const Setting *settings, int64_t bytes, int64_t stamp_ms) {
    if (!log->segments.count)
        return vec_push(&log->segments, {0});
    Segment *active = &log->segments.items[log->segments.count - 1];
    if (active->bytes + bytes <= settings[KEY_SEGMENT_BYTES].value &&
        stamp_ms - active->runs.items[0].stamp_ms <= settings[KEY_SEGMENT_MS].value)
        return active;
    return vec_push(&log->segments, {0});
}

void sim_log_append(Log *log, const Setting *settings, int64_t records, int64_t record_bytes,
                    int64_t stamp_ms) {
    while (records > 0) {
        Segment *segment = segment_for(log, settings, record_bytes, stamp_ms);
        int64_t room = settings[KEY_SEGMENT_BYTES].value - segment->bytes;
        int64_t taken = min64(records, max64(room / record_bytes, 1));
        vec_push(&segment->runs, {log->end, taken, record_bytes, stamp_ms});
        segment->bytes += taken * record_bytes;
        segment->largest_stamp_ms = max64(segment->largest_stamp_ms, stamp_ms);
        log->bytes += taken * record_bytes;
        log->end += taken;
        records -= taken;
    }
}

static int64_t second_segment_offset(const Log *log) {
    return log->segments.count > 1 ? log->segments.items[1].runs.items[0].offset : log->end;
}

static int64_t delete_oldest(Log *log) {
    int64_t bytes = log->segments.items[0].bytes;
    log->start = max64(log->start, second_segment_offset(log));
    log->bytes -= bytes;
    vec_clear(&log->segments.items[0].runs);
    memmove(log->segments.items, log->segments.items + 1, --log->segments.count * sizeof(Segment));
    return bytes;
}

Deleted sim_log_sweep(Log *log, const Setting *settings, int64_t now_ms) {
    int64_t limit = settings[KEY_RETENTION_BYTES].value;
    int64_t retention_ms = settings[KEY_RETENTION_MS].value;
    Deleted deleted = {0};
    while (log->segments.count > 1 && second_segment_offset(log) <= log->start)
        deleted.by_trim += delete_oldest(log);
    while (log->segments.count && limit >= 0 && log->bytes - log->segments.items[0].bytes >= limit)
        deleted.by_size += delete_oldest(log);
    while (log->segments.count && retention_ms >= 0 &&
           now_ms - log->segments.items[0].largest_stamp_ms > retention_ms)
        deleted.by_time += delete_oldest(log);
    return deleted;
}

void sim_log_trim(Log *log, int64_t before) {
    log->start = max64(log->start, min64(before, log->end));
}

bool sim_log_find(const Log *log, int64_t time_ms, int64_t *offset, int64_t *stamp_ms) {
    vec_foreach (segment, &log->segments) {
        if (segment->largest_stamp_ms < time_ms)
            continue;
        vec_foreach (run, &segment->runs) {
            if (run->stamp_ms >= time_ms && run->offset + run->records > log->start) {
                *offset = max64(run->offset, log->start);
                *stamp_ms = run->stamp_ms;
                return true;
            }
        }
    }
    return false;
}

int64_t sim_log_bytes_from(const Log *log, int64_t offset) {
    int64_t bytes = 0;
    offset = max64(offset, log->start);
    vec_foreach (segment, &log->segments)
        vec_foreach (run, &segment->runs)
            bytes += max64(min64(run->offset + run->records - offset, run->records), 0) *
                     run->record_bytes;
    return bytes;
}

int64_t sim_log_read(const Log *log, int64_t *offset, int64_t most_bytes) {
    int64_t bytes = 0;
    vec_foreach (segment, &log->segments) {
        const Run *last = &segment->runs.items[segment->runs.count - 1];
        if (last->offset + last->records <= *offset)
            continue;
        vec_foreach (run, &segment->runs) {
            int64_t left = run->offset + run->records - *offset;
            if (left <= 0)
                continue;
            int64_t records = min64(left, max64((most_bytes - bytes) / run->record_bytes, !bytes));
            *offset += records;
            bytes += records * run->record_bytes;
            if (records < left)
                return bytes;
        }
    }
    return bytes;
}

int64_t sim_log_stamp(const Log *log, int64_t offset) {
    vec_foreach (segment, &log->segments)
        vec_foreach (run, &segment->runs)
            if (offset < run->offset + run->records)
                return run->stamp_ms;
    return -1;
}

void sim_log_clear(Log *log) {
    vec_foreach (segment, &log->segments)
        vec_clear(&segment->runs);
    vec_clear(&log->segments);
}
