/* ListOffsets, Fetch and DeleteRecords. */
#include "controller/kafka/protocol/partition_messages.h"

#include "common/number.h"
#include "controller/kafka/protocol/messages.h"

constexpr int CONSUMER_REPLICA_ID = -1;
constexpr int READ_UNCOMMITTED = 0;
constexpr int ANY_EPOCH = -1;

/* Room for fifty transaction markers. A longer run of them takes another request. */
constexpr int TAIL_BYTES = 4096;
/* Of one answer, over all its partitions. */
constexpr int FETCH_BYTES = 32 << 20;
/* A record batch's length counts from after the length itself. Its header, up to and including the
 * last offset, has 15 of those bytes. */
constexpr int BATCH_HEADER_BYTES = 15;
constexpr int BATCH_PREFIX_BYTES = 12;
constexpr int BATCH_FORMAT = 2;
constexpr int CONTROL_BATCH_BIT = 0x20;
/* How long the leader waits for followers to trim too. Below the time that we wait for it. */
constexpr int TRIM_WAIT_MS = 5000;

/* Most calls ask about all of a topic's partitions, so one of them shows where the others are. */
static Task *find_near(const Batch *batch, const Task *known, const char *topic,
                       int32_t partition) {
    int64_t index = known ? known - batch->tasks + partition - (int64_t)known->number : -1;
    Task *guess = index >= 0 && (size_t)index < batch->count ? &batch->tasks[index] : nullptr;
    if (guess && guess->name == known->name && guess->number == partition &&
        guess->code == CODE_PENDING)
        return guess;
    return batch_find(batch, topic, partition);
}

/* Reads the array of topics and their partitions. `read_rest` gets null for one not asked about. */
static void read_partitions(WireReader *reader, const Batch *batch,
                            void (*read_rest)(WireReader *, const Batch *, Task *)) {
    read_each (topics, reader) {
        AUTO_FREE char *topic = read_text(reader);
        Task *task = nullptr;
        read_each (partitions, reader) {
            task = find_near(batch, task, topic, read_i32(reader));
            read_rest(reader, batch, task);
        }
    }
}

static void write_query(Writer *writer, const Task *task) {
    write_i32(writer, ANY_EPOCH);
    write_i64(writer, ((const KafkaOffsetQuery *)task->item)->at_ms);
}

static void encode_list_offsets(Writer *writer, const Batch *batch) {
    write_i32(writer, CONSUMER_REPLICA_ID);
    write_i8(writer, READ_UNCOMMITTED);
    batch_write_partitions(writer, batch, write_query);
}

static void read_offset(WireReader *reader, const Batch *batch, Task *task) {
    int code = read_i16(reader);
    int64_t timestamp_ms = read_i64(reader);
    int64_t offset = read_i64(reader);
    read_i32(reader); /* leader epoch */
    if (!task)
        return;
    KafkaOffsetQuery *query = task->item;
    if (code == CODE_NONE && offset < 0 &&
        (query->at_ms == KAFKA_EARLIEST || query->at_ms == KAFKA_LATEST))
        code = CODE_OFFSET_NOT_AVAILABLE;
    if (batch_finish(batch, task, code, nullptr)) {
        query->offset = offset < 0 ? -1 : offset;
        query->timestamp_ms = offset < 0 ? -1 : timestamp_ms;
    }
}

static void decode_list_offsets(WireReader *reader, const Batch *batch) {
    read_partitions(reader, batch, read_offset);
}

#define LIST_OFFSETS \
    .name = "ListOffsets", .operation = "Describe", .key = 2, .flexible_since = 6, \
    .batch_limit = 2000, .encode = encode_list_offsets, .decode = decode_list_offsets

const Request request_list_offsets = {LIST_OFFSETS, .oldest = 4, .newest = 5};
const Request request_highest_stamps = {LIST_OFFSETS, .oldest = 7, .newest = 7};

static void write_position(Writer *writer, int64_t offset, int32_t bytes) {
    write_i32(writer, ANY_EPOCH);
    write_i64(writer, offset);
    write_i64(writer, -1); /* a follower's log start */
    write_i32(writer, bytes);
}

static void write_tail(Writer *writer, const Task *task) {
    write_position(writer, ((const TailScan *)task->item)->offset, TAIL_BYTES);
}

static void write_sample(Writer *writer, const Task *task) {
    const KafkaSample *sample = task->item;
    write_position(writer, sample->offset, sample->most_bytes);
}

static void encode_fetch(Writer *writer, const Batch *batch) {
    write_i32(writer, CONSUMER_REPLICA_ID);
    write_i32(writer, 0); /* longest wait */
    write_i32(writer, 0); /* fewest bytes */
    write_i32(writer, FETCH_BYTES);
    write_i8(writer, READ_UNCOMMITTED);
    write_i32(writer, 0);  /* no session, */
    write_i32(writer, -1); /* and start none */
    batch_write_partitions(writer, batch,
                           batch->request == &request_fetch_tails ? write_tail : write_sample);
    write_count(writer, 0); /* topics to forget */
    write_text(writer, ""); /* rack */
}

typedef struct {
    int64_t first, end, bytes;
    bool is_marker;
    WireReader rest; /* which starts with its timestamps */
} RecordBatch;

/* False at the end, and at a batch of a format from before Kafka 0.11. */
static bool read_record_batch(WireReader *batches, RecordBatch *batch) {
    int64_t first = read_i64(batches);
    int32_t length = read_i32(batches);
    read_i32(batches); /* leader epoch */
    int format = (uint8_t)read_i8(batches);
    read_i32(batches); /* checksum */
    unsigned attributes = (uint16_t)read_i16(batches);
    int64_t end = add_saturating(first, (int64_t)read_i32(batches) + 1);
    if (batches->failed || format != BATCH_FORMAT || length < BATCH_HEADER_BYTES)
        return false;
    *batch = (RecordBatch){first, end, (int64_t)length + BATCH_PREFIX_BYTES,
                           attributes & CONTROL_BATCH_BIT, *batches};
    read_raw(batches, (size_t)length - BATCH_HEADER_BYTES);
    return true;
}

/* Moves past each batch of markers. The last batch may be cut off, and one that is larger than we
 * asked for is left out: then nothing moves, and that counts as records. */
static void scan_batches(WireReader batches, TailScan *scan) {
    int64_t from = scan->offset;
    RecordBatch batch;
    while (scan->offset < scan->end && read_record_batch(&batches, &batch)) {
        if (!batch.is_marker) {
            scan->has_records = true;
            return;
        }
        scan->offset = max64(scan->offset, batch.end);
    }
    scan->has_records = scan->offset == from && from < scan->end;
}

static void measure_batches(WireReader batches, KafkaSample *sample) {
    RecordBatch batch;
    while (read_record_batch(&batches, &batch) && batch.first >= sample->end &&
           batch.end > batch.first) {
        if (!sample->bytes) {
            sample->first = batch.first;
            read_i64(&batch.rest); /* its first timestamp */
            sample->stamp_ms = read_i64(&batch.rest);
        }
        sample->end = batch.end;
        sample->bytes += batch.bytes;
    }
}

static void read_fetched(WireReader *reader, const Batch *batch, Task *task) {
    int code = read_i16(reader);
    int64_t end = read_i64(reader);
    read_raw(reader, 16);   /* last stable offset, log start */
    skip_array(reader, 16); /* aborted transactions */
    read_i32(reader);       /* preferred replica */
    WireReader batches = read_bytes(reader);
    if (code == CODE_NONE && end < 0)
        code = CODE_OFFSET_NOT_AVAILABLE;
    if (!batch_finish(batch, task, code, nullptr))
        return;
    if (batch->request == &request_fetch_tails) {
        ((TailScan *)task->item)->end = end;
        scan_batches(batches, task->item);
    } else {
        measure_batches(batches, task->item);
    }
}

static void decode_fetch(WireReader *reader, const Batch *batch) {
    int code = read_i16(reader);
    read_i32(reader); /* session */
    if (code != CODE_NONE)
        batch_foreach (task, batch)
            batch_finish(batch, task, code, nullptr);
    read_partitions(reader, batch, read_fetched);
}

#define FETCH \
    .name = "Fetch", .operation = "Read", .key = 1, .oldest = 11, .newest = 11, \
    .flexible_since = NEVER_FLEXIBLE, .batch_limit = 500, .encode = encode_fetch, \
    .decode = decode_fetch

const Request request_fetch_tails = {FETCH};
const Request request_fetch_samples = {FETCH};

static void write_trim(Writer *writer, const Task *task) {
    write_i64(writer, ((const KafkaTrim *)task->item)->before);
}

static void encode_delete_records(Writer *writer, const Batch *batch) {
    batch_write_partitions(writer, batch, write_trim);
    write_i32(writer, TRIM_WAIT_MS);
}

static void read_trim(WireReader *reader, const Batch *batch, Task *task) {
    int64_t start = read_i64(reader);
    int code = read_i16(reader);
    /* The leader has trimmed by then. It waits only for followers, such as a copy in progress. */
    if (batch_finish(batch, task, code == CODE_REQUEST_TIMED_OUT ? CODE_NONE : code, nullptr))
        ((KafkaTrim *)task->item)->start = start;
}

static void decode_delete_records(WireReader *reader, const Batch *batch) {
    read_partitions(reader, batch, read_trim);
}

const Request request_delete_records = {
    .name = "DeleteRecords",
    .operation = "Delete",
    .key = 21,
    .oldest = 0,
    .newest = 1,
    .flexible_since = NEVER_FLEXIBLE,
    .batch_limit = 1000,
    .writes = true,
    .encode = encode_delete_records,
    .decode = decode_delete_records,
};
