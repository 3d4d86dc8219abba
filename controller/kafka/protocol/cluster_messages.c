/* Metadata and DescribeLogDirs. */
#include "controller/kafka/protocol/cluster_messages.h"

#include "common/base64.h"
#include "controller/kafka/protocol/messages.h"

/* The fewest bytes that a partition takes in any version. */
constexpr int PARTITION_BYTES = 18;

static const uint8_t no_id[WIRE_UUID_BYTES];

static int compare_name(const void *name, const void *topic) {
    return strcmp(name, ((const KafkaTopic *)topic)->name);
}

const KafkaTopic *kafka_metadata_topic(const KafkaMetadata *metadata, const char *name) {
    return vec_search(&metadata->topics, name, compare_name);
}

void kafka_metadata_clear(KafkaMetadata *metadata) {
    vec_foreach (broker, &metadata->brokers)
        free(broker->host);
    vec_foreach (topic, &metadata->topics) {
        vec_foreach (partition, &topic->partitions)
            free(partition->replicas.items);
        vec_clear(&topic->partitions);
        error_clear(&topic->error);
        free(topic->name);
        free(topic->id);
    }
    vec_clear(&metadata->brokers);
    vec_clear(&metadata->topics);
    free(metadata->cluster_id);
    *metadata = (KafkaMetadata){0};
}

static void encode_metadata(Writer *writer, const Batch *batch) {
    const Strings *topics = batch->context;
    if (topics) {
        write_count(writer, topics->count);
        vec_foreach (topic, topics) {
            if (batch->version >= 10)
                buffer_append(&writer->bytes, no_id, sizeof(no_id));
            write_text(writer, *topic);
            write_tags(writer);
        }
    } else {
        write_null_array(writer);
    }
    write_i8(writer, false); /* create missing topics */
    if (batch->version >= 8) {
        write_i8(writer, true); /* our rights on the cluster */
        write_i8(writer, (int8_t)((const KafkaMetadata *)batch->tasks->item)->with_topic_rights);
    }
}

static char *read_topic_id(WireReader *reader) {
    const uint8_t *bytes = read_raw(reader, WIRE_UUID_BYTES);
    if (!bytes || memcmp(bytes, no_id, sizeof(no_id)) == 0)
        return nullptr;
    char *id = base64_encode(bytes, WIRE_UUID_BYTES);
    id[strcspn(id, "=")] = '\0';
    for (char *at = id; (at = strpbrk(at, "+/"));)
        *at = *at == '+' ? '-' : '_';
    return id;
}

static KafkaBrokerIds read_broker_ids(WireReader *reader) {
    size_t count = read_count(reader);
    WireReader numbers = {.at = read_raw(reader, count * 4), .left = count * 4};
    if (count == 0 || reader->failed)
        return (KafkaBrokerIds){0};
    KafkaBrokerIds ids = {NEW_ARRAY(int32_t, count), count};
    for (size_t i = 0; i < count; i++)
        ids.items[i] = read_i32(&numbers);
    return ids;
}

static uint64_t read_out_of_sync(WireReader *reader, KafkaBrokerIds replicas) {
    uint64_t missing = UINT64_MAX;
    for (size_t left = read_count(reader); left > 0 && !reader->failed; left--) {
        int32_t id = read_i32(reader);
        for (size_t i = 0; i < replicas.count && i < 64; i++)
            missing &= ~((uint64_t)(replicas.items[i] == id) << i);
    }
    return missing;
}

static int compare_partitions(const void *left, const void *right) {
    const KafkaPartition *a = left, *b = right;
    return COMPARE(a->index, b->index);
}

static void read_partitions(WireReader *reader, KafkaTopic *topic) {
    size_t count = read_items(reader);
    reader->failed |= count > reader->left / PARTITION_BYTES;
    if (count == 0 || reader->failed)
        return;
    topic->partitions.items = NEW_ARRAY(KafkaPartition, count);
    topic->partitions.count = topic->partitions.capacity = count;
    vec_foreach (partition, &topic->partitions) {
        read_i16(reader); /* its error says no more than its leader does */
        partition->index = read_i32(reader);
        int32_t leader = read_i32(reader);
        partition->leader = leader < 0 ? KAFKA_NO_BROKER : leader;
        read_i32(reader); /* leader epoch */
        partition->replicas = read_broker_ids(reader);
        partition->out_of_sync = read_out_of_sync(reader, partition->replicas);
        skip_array(reader, 4); /* offline replicas */
        skip_tags(reader);
    }
    vec_sort(&topic->partitions, compare_partitions);
    for (size_t i = 0; i < count; i++)
        if (topic->partitions.items[i].index != (int32_t)i && !topic->error.kind)
            error_store(&topic->error, ERROR_FAILED, "the broker left out partition %zu", i);
}

static void read_topic(WireReader *reader, int version, KafkaTopic *topic) {
    int code = read_i16(reader);
    topic->name = read_text(reader);
    if (code != CODE_NONE)
        code_describe(code, "Describe", topic->name, nullptr, &topic->error);
    if (version >= 10)
        topic->id = read_topic_id(reader);
    topic->internal = read_i8(reader);
    read_partitions(reader, topic);
    topic->rights = version >= 8 ? read_i32(reader) : KAFKA_RIGHTS_UNKNOWN;
}

static int compare_brokers(const void *left, const void *right) {
    const KafkaBroker *a = left, *b = right;
    return COMPARE(a->id, b->id);
}

static int compare_topics(const void *left, const void *right) {
    return strcmp(((const KafkaTopic *)left)->name, ((const KafkaTopic *)right)->name);
}

static void decode_metadata(WireReader *reader, const Batch *batch) {
    KafkaMetadata *metadata = batch->tasks->item;
    bool with_topic_rights = metadata->with_topic_rights;
    kafka_metadata_clear(metadata);
    metadata->with_topic_rights = with_topic_rights;
    read_each (brokers, reader) {
        KafkaBroker *broker = vec_push(&metadata->brokers, (KafkaBroker){.id = read_i32(reader)});
        broker->host = read_text(reader);
        broker->port = read_i32(reader);
        skip_text(reader); /* rack */
    }
    metadata->cluster_id = read_text(reader);
    read_i32(reader); /* controller */
    read_each (topics, reader)
        read_topic(reader, batch->version, vec_push(&metadata->topics, (KafkaTopic){0}));
    metadata->rights = batch->version >= 8 ? read_i32(reader) : KAFKA_RIGHTS_UNKNOWN;
    metadata->describe_cluster = kafka_access(metadata->rights, KAFKA_MAY_DESCRIBE);
    vec_sort(&metadata->brokers, compare_brokers);
    vec_sort(&metadata->topics, compare_topics);
    /* A broker that is starting can answer before it knows anything. */
    batch_finish(batch, batch->tasks,
                 metadata->brokers.count ? CODE_NONE : CODE_LEADER_NOT_AVAILABLE,
                 "the broker knows of no live broker");
}

/* Version 10 alone has both topic ids and our rights on the cluster. */
const Request request_metadata = {
    .name = "Metadata",
    .operation = "Describe",
    .key = 3,
    .oldest = 7,
    .newest = 10,
    .flexible_since = 9,
    .encode = encode_metadata,
    .decode = decode_metadata,
};

static void encode_log_dirs(Writer *writer, const Batch *) {
    write_null_array(writer);
}

static void read_dir(WireReader *reader, int version, KafkaLogDir *dir) {
    int code = read_i16(reader);
    dir->path = read_text(reader);
    if (code != CODE_NONE)
        code_describe(code, "Describe", dir->path, nullptr, &dir->error);
    read_each (topics, reader) {
        KafkaDirTopic *topic = vec_push(&dir->topics, (KafkaDirTopic){.name = read_text(reader)});
        read_each (partitions, reader) {
            KafkaReplicaSize replica = {.partition = read_i32(reader)};
            replica.bytes = read_i64(reader);
            read_i64(reader); /* lag */
            replica.future = read_i8(reader);
            reader->failed |= replica.bytes < 0;
            vec_push(&topic->replicas, replica);
        }
    }
    int64_t total = version >= 4 ? read_i64(reader) : 0;
    int64_t usable = version >= 4 ? read_i64(reader) : 0;
    bool known = code == CODE_NONE && total > 0 && usable >= 0;
    dir->total_bytes = known ? total : KAFKA_UNKNOWN_BYTES;
    dir->usable_bytes = known ? usable : KAFKA_UNKNOWN_BYTES;
}

static int compare_dirs(const void *left, const void *right) {
    return strcmp(((const KafkaLogDir *)left)->path, ((const KafkaLogDir *)right)->path);
}

static void decode_log_dirs(WireReader *reader, const Batch *batch) {
    KafkaBrokerDirs *broker = batch->tasks->item;
    int code = batch->version >= 3 ? read_i16(reader) : CODE_NONE;
    read_each (dirs, reader)
        read_dir(reader, batch->version, vec_push(&broker->dirs, (KafkaLogDir){0}));
    vec_sort(&broker->dirs, compare_dirs);
    /* Before version 3 an empty list was the only sign of a missing ACL. */
    if (code == CODE_NONE && broker->dirs.count == 0)
        code = batch->version < 3 ? CODE_CLUSTER_DENIED : CODE_UNSUPPORTED_VERSION;
    batch_finish(batch, batch->tasks, code,
                 code == CODE_UNSUPPORTED_VERSION ? "the broker reports no log directory"
                                                  : nullptr);
}

const Request request_log_dirs = {
    .name = "DescribeLogDirs",
    .operation = "Describe",
    .key = 35,
    .oldest = 1,
    .newest = 4,
    .flexible_since = 2,
    .encode = encode_log_dirs,
    .decode = decode_log_dirs,
};
