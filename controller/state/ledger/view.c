#include "controller/state/ledger/view.h"

#include "controller/kafka/client/groups.h"

/* A topic that has really gone delays a gate or a save by these pauses. */
constexpr int METADATA_LOOKS = 3;
constexpr int METADATA_PAUSE_MS = 250;

bool view_read_members(Kafka *kafka, const char *group, GroupView *view, Deadline deadline,
                       Error *error) {
    SCOPED(kafka_group_states_clear) KafkaGroupStates states = {0};
    const KafkaGroupState *state = vec_push(&states, {.group = group});
    if (!kafka_describe_groups(kafka, &states, deadline, error))
        return false;
    if (state->error.kind)
        return error_copy(error, &state->error);
    view->members = state->members;
    return true;
}

bool view_read_positions(Kafka *kafka, const char *group, KafkaReading reading, GroupView *view,
                         Deadline deadline, Error *error) {
    SCOPED(kafka_groups_positions_clear) KafkaGroupsPositions answers = {0};
    KafkaGroupPositions *answer = vec_push(&answers, {.group = group});
    if (!kafka_fetch_positions(kafka, &answers, reading, deadline, error))
        return false;
    if (answer->error.kind)
        return error_copy(error, &answer->error);
    KafkaGroupPositions earlier = view->held;
    view->held = *answer;
    *answer = earlier;
    return true;
}

void view_clear(GroupView *view) {
    kafka_group_positions_clear(&view->held);
    view->members = 0;
}

char *cluster_id_read(Kafka *kafka, Deadline deadline, Error *error) {
    SCOPED(kafka_metadata_clear) KafkaMetadata metadata = {0};
    if (!kafka_metadata(kafka, &(Strings){0}, &metadata, deadline, error))
        return nullptr;
    return text_copy(metadata.cluster_id ?: "");
}

const KafkaTopic *described_topic(const KafkaMetadata *metadata, const char *name) {
    const KafkaTopic *topic = metadata ? kafka_metadata_topic(metadata, name) : nullptr;
    return topic && !topic->error.kind ? topic : nullptr;
}

static bool describes_all(const KafkaMetadata *metadata, const KafkaPositions *positions) {
    for (size_t i = 0; positions && i < positions->count; i++)
        if (!described_topic(metadata, positions->items[i].topic))
            return false;
    return true;
}

bool ledger_read_metadata(Kafka *kafka, const Ledger *ledger, const Strings *topics,
                          const KafkaPositions *expected, KafkaMetadata *metadata,
                          Deadline deadline, Error *error) {
    for (int looks = 1;; looks++) {
        if (!kafka_metadata(kafka, topics, metadata, deadline, error))
            return false;
        if (looks == METADATA_LOOKS || describes_all(metadata, expected))
            break;
        kafka_metadata_clear(metadata);
        deadline_sleep(deadline, METADATA_PAUSE_MS);
    }
    const char *cluster_id = metadata->cluster_id ?: "";
    return text_equal(cluster_id, ledger->key.cluster_id) ||
           error_set(error, ERROR_FAILED, "the positions are from cluster %s, and this is %s",
                     ledger->key.cluster_id, cluster_id);
}
