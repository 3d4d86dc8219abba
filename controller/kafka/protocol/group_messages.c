/* FindCoordinator, ListGroups, and the request that describes each type of group. */
#include "controller/kafka/protocol/group_messages.h"

#include <strings.h>

#include "controller/kafka/protocol/cluster_messages.h"
#include "controller/kafka/protocol/messages.h"

constexpr int KEY_TYPE_GROUP = 0;

const char *kafka_group_type_name(KafkaGroupType type) {
    static const char *const names[] = {"classic", "consumer", "streams", "share", "other"};
    return names[type];
}

void kafka_group_clear(KafkaGroup *group) {
    free(group->name);
    free(group->protocol_type);
    free(group->state);
}

void kafka_group_list_clear(KafkaGroupList *list) {
    vec_foreach (group, &list->groups)
        kafka_group_clear(group);
    vec_foreach (failure, &list->failures)
        error_clear(&failure->error);
    vec_clear(&list->groups);
    vec_clear(&list->failures);
}

static void encode_find_coordinator(Writer *writer, const Batch *batch) {
    if (batch->version < 4)
        write_text(writer, batch->tasks->name);
    write_i8(writer, KEY_TYPE_GROUP);
    if (batch->version < 4)
        return;
    write_count(writer, batch->count);
    batch_foreach (task, batch)
        write_text(writer, task->name);
}

static void read_coordinator(WireReader *reader, Task *task) {
    KafkaBroker found = {.id = read_i32(reader)};
    found.host = read_text(reader);
    found.port = read_i32(reader);
    if (!task) {
        free(found.host);
        return;
    }
    KafkaBroker *broker = task->item;
    free(broker->host);
    *broker = found;
}

static void read_outcome(WireReader *reader, const Batch *batch, Task *task) {
    batch_finish(batch, task, read_i16(reader), nullptr);
    skip_text(reader);
}

static void decode_find_coordinator(WireReader *reader, const Batch *batch) {
    if (batch->version < 4) {
        read_outcome(reader, batch, batch->tasks);
        read_coordinator(reader, batch->tasks);
        return;
    }
    read_each (coordinators, reader) {
        AUTO_FREE char *group = read_text(reader);
        Task *task = batch_find(batch, group, 0);
        read_coordinator(reader, task);
        read_outcome(reader, batch, task);
    }
}

const Request request_find_coordinator = {
    .name = "FindCoordinator",
    .operation = "Describe",
    .key = 10,
    .oldest = 1,
    .newest = 4,
    .flexible_since = 3,
    .batch_limit = 1000,
    .batched_since = 4,
    .encode = encode_find_coordinator,
    .decode = decode_find_coordinator,
};

static void encode_list_groups(Writer *writer, const Batch *batch) {
    if (batch->version >= 4)
        write_count(writer, 0); /* any state */
    if (batch->version >= 5)
        write_count(writer, 0); /* any type */
}

static KafkaGroupType read_group_type(WireReader *reader) {
    AUTO_FREE char *name = read_text(reader);
    KafkaGroupType type = KAFKA_GROUP_CLASSIC;
    while (*name && type < KAFKA_GROUP_OTHER && strcasecmp(name, kafka_group_type_name(type)) != 0)
        type++;
    return type;
}

static void decode_list_groups(WireReader *reader, const Batch *batch) {
    KafkaGroupList *list = batch->tasks->item;
    int code = read_i16(reader);
    kafka_group_list_clear(list);
    read_each (groups, reader) {
        KafkaGroup *group = vec_push(&list->groups, (KafkaGroup){.name = read_text(reader)});
        group->protocol_type = read_text(reader);
        group->state = batch->version >= 4 ? read_text(reader) : text_copy("");
        group->type = batch->version >= 5 ? read_group_type(reader) : KAFKA_GROUP_CLASSIC;
    }
    batch_finish(batch, batch->tasks, code, nullptr);
}

const Request request_list_groups = {
    .name = "ListGroups",
    .operation = "Describe",
    .key = 16,
    .oldest = 1,
    .newest = 5,
    .flexible_since = 3,
    .encode = encode_list_groups,
    .decode = decode_list_groups,
};

/* With one group in a request, the answer need be read only as far as the number of members. */
static void encode_describe(Writer *writer, const Batch *batch) {
    write_count(writer, 1);
    write_text(writer, batch->tasks->name);
    write_i8(writer, false); /* our rights on it */
}

static void skip_texts(WireReader *reader) {
    for (size_t left = read_count(reader); left > 0 && !reader->failed; left--)
        skip_text(reader);
}

static void skip_streams_topics(WireReader *reader) {
    read_each (topics, reader) {
        skip_text(reader);
        read_raw(reader, 6); /* partitions, replicas */
        read_each (configs, reader) {
            skip_text(reader);
            skip_text(reader);
        }
    }
}

static void skip_topology(WireReader *reader) {
    if (read_i8(reader) < 0)
        return;
    read_i32(reader); /* epoch */
    read_each (subtopologies, reader) {
        skip_text(reader);
        skip_texts(reader);
        skip_texts(reader);
        skip_streams_topics(reader);
        skip_streams_topics(reader);
    }
    skip_tags(reader);
}

static void decode_describe(WireReader *reader, const Batch *batch) {
    KafkaGroupType type = (KafkaGroupType)(batch->request - request_describe_group);
    if (read_count(reader) == 0)
        return;
    int code = read_i16(reader);
    if (type != KAFKA_GROUP_CLASSIC)
        skip_text(reader); /* the error's message */
    skip_text(reader);     /* name */
    AUTO_FREE char *state = read_text(reader);
    if (type == KAFKA_GROUP_CLASSIC)
        skip_text(reader); /* protocol type */
    else
        read_raw(reader, 8); /* epochs */
    if (type == KAFKA_GROUP_STREAMS)
        skip_topology(reader);
    else
        skip_text(reader); /* assignor */
    size_t members = read_count(reader);

    if (code == CODE_NONE && text_equal(state, "Dead"))
        code = CODE_GROUP_NOT_FOUND;
    KafkaGroupState *group = batch->tasks->item;
    if (batch_finish(batch, batch->tasks, code, nullptr)) {
        group->exists = true;
        group->type = type;
        group->members = (int32_t)members;
    } else if (code == CODE_TOPIC_DENIED) {
        error_store(batch->tasks->error, ERROR_DENIED,
                    "missing ACL: Describe on each Topic that group \"%s\" reads", group->group);
    }
}

#define DESCRIBE_GROUP(request_name, api_key, from, to, flexible) \
    {.name = (request_name), \
     .operation = "Describe", \
     .key = (api_key), \
     .oldest = (from), \
     .newest = (to), \
     .flexible_since = (flexible), \
     .encode = encode_describe, \
     .decode = decode_describe}

const Request request_describe_group[] = {
    [KAFKA_GROUP_CLASSIC] = DESCRIBE_GROUP("DescribeGroups", 15, 3, 5, 5),
    [KAFKA_GROUP_CONSUMER] = DESCRIBE_GROUP("ConsumerGroupDescribe", 69, 0, 1, 0),
    [KAFKA_GROUP_STREAMS] = DESCRIBE_GROUP("StreamsGroupDescribe", 89, 0, 0, 0),
    [KAFKA_GROUP_SHARE] = DESCRIBE_GROUP("ShareGroupDescribe", 77, 0, 1, 0),
};
