#include "controller/kafka/client/rights.h"

#include "controller/kafka/client/routes.h"

bool kafka_topic_rights(Kafka *kafka, KafkaMetadata *metadata, Deadline deadline, Error *error) {
    KafkaMetadata answer = {.with_topic_rights = true};
    if (!client_ask(kafka, &request_metadata, &answer, nullptr, deadline, error)) {
        kafka_metadata_clear(&answer);
        return false;
    }
    *metadata = answer;
    return true;
}

static void encode_group_rights(Writer *writer, const Batch *batch) {
    write_count(writer, batch->count);
    batch_foreach (task, batch)
        write_text(writer, task->name);
    write_i8(writer, true); /* our rights on each */
}

static void decode_group_rights(WireReader *reader, const Batch *batch) {
    read_each (groups, reader) {
        int code = read_i16(reader);
        AUTO_FREE char *name = read_text(reader);
        for (int i = 0; i < 3; i++) /* state, protocol type and protocol */
            skip_text(reader);
        read_each (members, reader) {
            for (int i = 0; i < (batch->version >= 4 ? 4 : 3); i++) /* its ids and its host */
                skip_text(reader);
            read_bytes(reader); /* subscription */
            read_bytes(reader); /* assignment */
        }
        KafkaRights rights = read_i32(reader);
        Task *task = batch_find(batch, name, 0);
        if (batch_finish(batch, task, code, nullptr))
            ((KafkaGroupRights *)task->item)->rights = rights;
    }
}

/* Up to version 5 it answers for a group of any type, as a dead one if it is not classic. */
static const Request request_group_rights = {
    .name = "DescribeGroups",
    .operation = "Describe",
    .key = 15,
    .oldest = 3,
    .newest = 5,
    .flexible_since = 5,
    .batch_limit = 100,
    .encode = encode_group_rights,
    .decode = decode_group_rights,
};

bool kafka_group_rights(Kafka *kafka, KafkaGroupsRights *groups, Deadline deadline, Error *error) {
    Tasks tasks = {0};
    vec_foreach (group, groups) {
        group->rights = KAFKA_RIGHTS_UNKNOWN;
        tasks_add(&tasks, group->group, 0, group, &group->error);
    }
    return client_run(kafka, &route_coordinator, &request_group_rights, &tasks, nullptr, deadline,
                      error);
}

void kafka_groups_rights_clear(KafkaGroupsRights *groups) {
    vec_foreach (group, groups)
        error_clear(&group->error);
    vec_clear(groups);
}
