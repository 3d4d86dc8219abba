/* DescribeConfigs and IncrementalAlterConfigs, for topics, brokers and cluster-wide defaults. */
#include "controller/kafka/protocol/config_messages.h"

#include "controller/kafka/protocol/messages.h"

constexpr int RESOURCE_TOPIC = 2;
constexpr int RESOURCE_BROKER = 4;
constexpr int OPERATION_SET = 0;
constexpr int OPERATION_DELETE = 1;
/* An answer of about 150 kB, which we read while the broker prepares the next. */
constexpr int TOPICS_PER_DESCRIBE = 500;

const KafkaConfig *kafka_config_find(const KafkaConfigs *configs, const char *key) {
    vec_foreach (config, configs)
        if (text_equal(config->key, key))
            return config;
    return nullptr;
}

KafkaConfig *kafka_configs_add(KafkaConfigs *configs, const char *const *keys, const char *key,
                               const char *value, int source) {
    while (*keys && !text_equal(*keys, key))
        keys++;
    if (!*keys || !value || kafka_config_find(configs, key))
        return nullptr;
    /* Redpanda may print -1 as an unsigned number. */
    if (text_equal(value, "18446744073709551615"))
        value = "-1";
    bool known = source >= KAFKA_SOURCE_TOPIC && source <= KAFKA_SOURCE_DEFAULT;
    return vec_push(
        configs, (KafkaConfig){.key = *keys,
                               .value = text_copy(value),
                               .source = known ? (KafkaConfigSource)source : KAFKA_SOURCE_UNKNOWN});
}

static bool is_about_topics(const Batch *batch) {
    return batch->request->batch_limit > 0;
}

static void write_resource(Writer *writer, const Batch *batch, const Task *task) {
    write_i8(writer, is_about_topics(batch) ? RESOURCE_TOPIC : RESOURCE_BROKER);
    write_text(writer, task->name);
}

/* Both answers start each resource this way. Returns its task if that succeeded. */
static Task *read_resource(WireReader *reader, const Batch *batch) {
    int code = read_i16(reader);
    AUTO_FREE char *message = read_text(reader);
    read_i8(reader);
    AUTO_FREE char *name = read_text(reader);
    Task *task = batch_find(batch, name, batch->tasks->number);
    return batch_finish(batch, task, code, message) ? task : nullptr;
}

static void encode_describe(Writer *writer, const Batch *batch) {
    const char *const *keys = batch->context;
    size_t count = 0;
    while (keys[count])
        count++;
    write_count(writer, batch->count);
    batch_foreach (task, batch) {
        write_resource(writer, batch, task);
        write_count(writer, count);
        for (size_t i = 0; i < count; i++)
            write_text(writer, keys[i]);
    }
    write_i8(writer, is_about_topics(batch) ? 0 : 1); /* synonyms */
}

/* Synonyms come in the order in which they apply. Those of another name have another unit. */
static char *read_static_synonym(WireReader *reader, const char *key) {
    char *found = nullptr;
    read_each (synonyms, reader) {
        AUTO_FREE char *name = read_text(reader);
        AUTO_FREE char *value = read_optional_text(reader);
        if (read_i8(reader) >= KAFKA_SOURCE_STATIC && !found && text_equal(name, key))
            found = TAKE(value);
    }
    return found;
}

static void decode_describe(WireReader *reader, const Batch *batch) {
    read_each (resources, reader) {
        const Task *task = read_resource(reader, batch);
        read_each (entries, reader) {
            AUTO_FREE char *key = read_text(reader);
            AUTO_FREE char *value = read_optional_text(reader);
            bool read_only = read_i8(reader);
            int source = (uint8_t)read_i8(reader);
            read_i8(reader); /* sensitive */
            AUTO_FREE char *own = read_static_synonym(reader, key);
            KafkaConfig *config =
                task ? kafka_configs_add(task->item, batch->context, key, value, source) : nullptr;
            if (config) {
                config->read_only = read_only;
                config->inherited = TAKE(own);
            }
        }
    }
}

#define DESCRIBE_CONFIGS \
    .name = "DescribeConfigs", .operation = "DescribeConfigs", .key = 32, .oldest = 1, \
    .newest = 2, .flexible_since = NEVER_FLEXIBLE, .encode = encode_describe, \
    .decode = decode_describe

const Request request_describe_configs = {DESCRIBE_CONFIGS};
const Request request_describe_topic_configs = {DESCRIBE_CONFIGS,
                                                .batch_limit = TOPICS_PER_DESCRIBE};

static void encode_alter(Writer *writer, const Batch *batch) {
    write_count(writer, batch->count);
    batch_foreach (task, batch) {
        const KafkaConfigEdits *edits = task->item;
        write_resource(writer, batch, task);
        write_count(writer, edits->count);
        vec_foreach (edit, edits) {
            write_text(writer, edit->key);
            write_i8(writer, edit->value ? OPERATION_SET : OPERATION_DELETE);
            write_text(writer, edit->value);
        }
    }
    write_i8(writer, batch->request->writes ? 0 : 1); /* validate only */
}

static void decode_alter(WireReader *reader, const Batch *batch) {
    read_each (resources, reader)
        read_resource(reader, batch);
}

/* For the cluster. With a batch limit, it is for topics. */
const Request request_alter_configs = {
    .name = "IncrementalAlterConfigs",
    .operation = "AlterConfigs",
    .key = 44,
    .oldest = 0,
    .newest = 0,
    .flexible_since = NEVER_FLEXIBLE,
    .writes = true,
    .encode = encode_alter,
    .decode = decode_alter,
};
