/* OffsetFetch, DescribeShareGroupOffsets and OffsetCommit. */
#include "controller/kafka/protocol/position_messages.h"

#include "controller/kafka/protocol/messages.h"

constexpr int NO_GENERATION = -1;

int position_compare(const void *left, const void *right) {
    const KafkaPosition *a = left, *b = right;
    int order = a->topic == b->topic ? 0 : strcmp(a->topic, b->topic);
    return order ?: COMPARE(a->partition, b->partition);
}

void kafka_group_positions_clear(KafkaGroupPositions *group) {
    vec_clear(&group->positions);
    strings_clear(&group->texts);
}

static void write_groups(Writer *writer, const Batch *batch) {
    write_count(writer, batch->count);
    batch_foreach (task, batch) {
        write_text(writer, task->name);
        write_null_array(writer); /* every topic */
        write_tags(writer);
    }
}

static void encode_fetch(Writer *writer, const Batch *batch) {
    if (batch->version >= 8) {
        write_groups(writer, batch);
    } else {
        write_text(writer, batch->tasks->name);
        write_null_array(writer);
    }
    if (batch->version >= 7)
        write_i8(writer, batch->request == &request_stable_positions ? 1 : 0);
}

/* Most metadata is empty, and then takes no memory. */
static const char *read_metadata(WireReader *reader, Strings *texts) {
    AUTO_FREE char *metadata = read_optional_text(reader);
    return metadata && *metadata ? *vec_push(texts, TAKE(metadata)) : "";
}

static void read_group(WireReader *reader, const Batch *batch, Task *task) {
    bool share = batch->request == &request_share_positions;
    KafkaGroupPositions found = {0};
    int partition_code = CODE_NONE;
    read_each (topics, reader) {
        const char *topic = *vec_push(&found.texts, read_text(reader));
        if (share)
            read_raw(reader, WIRE_UUID_BYTES);
        read_each (partitions, reader) {
            KafkaPosition position = {.topic = topic, .partition = read_i32(reader)};
            position.offset = read_i64(reader);
            position.leader_epoch = read_i32(reader);
            position.metadata = share ? "" : read_metadata(reader, &found.texts);
            int code = read_i16(reader);
            if (share)
                skip_text(reader);
            if (code == CODE_NONE && (position.offset >= 0 || share))
                vec_push(&found.positions, position);
            else if (code != CODE_NONE && code != CODE_UNKNOWN_TOPIC_OR_PARTITION)
                partition_code = code;
        }
    }
    int code = read_i16(reader);
    if (share)
        skip_text(reader);
    if (code == CODE_NONE || code == CODE_GROUP_NOT_FOUND)
        code = partition_code;
    if (!batch_finish(batch, task, code, nullptr)) {
        kafka_group_positions_clear(&found);
        return;
    }
    vec_sort(&found.positions, position_compare);
    KafkaGroupPositions *group = task->item;
    group->positions = found.positions;
    group->texts = found.texts;
}

static void decode_groups(WireReader *reader, const Batch *batch) {
    read_each (groups, reader) {
        AUTO_FREE char *name = read_text(reader);
        read_group(reader, batch, batch_find(batch, name, 0));
    }
}

static void decode_fetch(WireReader *reader, const Batch *batch) {
    if (batch->version >= 8)
        decode_groups(reader, batch);
    else
        read_group(reader, batch, batch->tasks);
}

/* A group's answer may be large, so batches stay small enough to parse as they come. */
#define OFFSET_FETCH \
    .name = "OffsetFetch", .operation = "Describe", .key = 9, .oldest = 5, .newest = 8, \
    .flexible_since = 6, .batch_limit = 100, .batched_since = 8, .encode = encode_fetch, \
    .decode = decode_fetch

const Request request_fetch_positions = {OFFSET_FETCH};
const Request request_stable_positions = {OFFSET_FETCH};

const Request request_share_positions = {
    .name = "DescribeShareGroupOffsets",
    .operation = "Describe",
    .key = 90,
    .oldest = 0,
    .newest = 0,
    .flexible_since = 0,
    .batch_limit = 100,
    .encode = write_groups,
    .decode = decode_groups,
};

static void write_position(Writer *writer, const Task *task) {
    const KafkaPosition *position = task->item;
    write_i64(writer, position->offset);
    write_i32(writer, position->leader_epoch);
    write_text(writer, position->metadata ? position->metadata : "");
}

static void write_position_without_epoch(Writer *writer, const Task *task) {
    const KafkaPosition *position = task->item;
    write_i64(writer, position->offset);
    write_text(writer, position->metadata ? position->metadata : "");
}

/* A commit's own batch, with a task for each position. The caller frees `tasks`. */
static Batch position_batch(const Batch *batch) {
    const KafkaCommit *commit = batch->tasks->item;
    Batch positions = {
        .request = batch->request, .tasks = NEW_ARRAY(Task, commit->count), .count = commit->count};
    for (size_t i = 0; i < commit->count; i++)
        positions.tasks[i] = (Task){.name = commit->positions[i].topic,
                                    .number = commit->positions[i].partition,
                                    .item = (void *)&commit->positions[i],
                                    .code = CODE_PENDING};
    qsort(positions.tasks, positions.count, sizeof(Task), task_compare);
    return positions;
}

static void encode_commit(Writer *writer, const Batch *batch) {
    const KafkaCommit *commit = batch->tasks->item;
    write_text(writer, commit->group);
    write_i32(writer, NO_GENERATION);
    write_text(writer, ""); /* member */
    if (batch->version >= 7)
        write_text(writer, nullptr); /* static member */
    if (batch->version <= 4)
        write_i64(writer, commit->retention_ms);
    Batch positions = position_batch(batch);
    batch_write_partitions(writer, &positions,
                           batch->version >= 6 ? write_position : write_position_without_epoch);
    free(positions.tasks);
}

static void fail_position(Task *group, const Task *position) {
    KafkaCommit *commit = group->item;
    if (!commit->position_errors)
        commit->position_errors = NEW_ARRAY(Error, commit->count);
    size_t index = (size_t)((const KafkaPosition *)position->item - commit->positions);
    Error *error = &commit->position_errors[index];
    int code = position->code == CODE_PENDING ? -1 : position->code;
    code_describe(code, "Read", code == CODE_TOPIC_DENIED ? position->name : commit->group,
                  position->code == CODE_PENDING ? "the broker left out a position" : nullptr,
                  error);
    /* Kafka 4's coordinator has no code of its own for a batch that is too large. */
    commit->maybe_too_large |= position->code == CODE_INVALID_COMMIT_OFFSET_SIZE ||
                               position->code == CODE_MESSAGE_TOO_LARGE ||
                               position->code == CODE_UNKNOWN_SERVER_ERROR;
    if (group->code == CODE_NONE)
        task_fail(group, code, error);
}

static void decode_commit(WireReader *reader, const Batch *batch) {
    Batch positions = position_batch(batch);
    read_each (topics, reader) {
        AUTO_FREE char *topic = read_text(reader);
        read_each (partitions, reader) {
            Task *position = batch_find(&positions, topic, read_i32(reader));
            batch_finish(&positions, position, read_i16(reader), nullptr);
        }
    }
    batch->tasks->code = CODE_NONE;
    batch_foreach (position, &positions)
        if (position->code != CODE_NONE && !reader->failed)
            fail_position(batch->tasks, position);
    free(positions.tasks);
}

const Request request_commit = {
    .name = "OffsetCommit",
    .operation = "Read",
    .key = 8,
    .oldest = 6,
    .newest = 8,
    .flexible_since = 8,
    .writes = true,
    .encode = encode_commit,
    .decode = decode_commit,
};

/* Later versions have no retention time. */
const Request request_commit_retained = {
    .name = "OffsetCommit with a retention time",
    .operation = "Read",
    .key = 8,
    .oldest = 3,
    .newest = 4,
    .flexible_since = NEVER_FLEXIBLE,
    .writes = true,
    .encode = encode_commit,
    .decode = decode_commit,
};
