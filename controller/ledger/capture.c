#include "controller/ledger/capture.h"

#include "controller/kafka/groups.h"

/* A topic that has really gone delays a gate or a save by these pauses. */
#define METADATA_LOOKS 3
#define METADATA_PAUSE_MS 250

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

bool view_read_positions(Kafka *kafka, const char *group, GroupView *view, Deadline deadline,
                         Error *error) {
    SCOPED(kafka_groups_positions_clear) KafkaGroupsPositions answers = {0};
    KafkaGroupPositions *answer = vec_push(&answers, {.group = group});
    if (!kafka_fetch_positions(kafka, &answers, deadline, error))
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
        return NULL;
    return text_copy(metadata.cluster_id ?: "");
}

static const KafkaTopic *described(const KafkaMetadata *metadata, const char *name) {
    const KafkaTopic *topic = metadata ? kafka_metadata_topic(metadata, name) : NULL;
    return topic && !topic->error.kind ? topic : NULL;
}

static bool describes_all(const KafkaMetadata *metadata, const KafkaPositions *positions) {
    for (size_t i = 0; positions && i < positions->count; i++)
        if (!described(metadata, positions->items[i].topic))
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

bool ledger_topic_was_replaced(const Ledger *ledger, const KafkaTopic *topic) {
    const char *saved_id = topic && topic->id ? ledger_topic_id(ledger, topic->name) : NULL;
    return saved_id && !topic->error.kind && !text_equal(saved_id, topic->id);
}

static int compare_topics(const void *left, const void *right) {
    return strcmp(((const KafkaPosition *)left)->topic, ((const KafkaPosition *)right)->topic);
}

/* A live group that commits on other topics only has moved on. One that has no commits at all may
 * have joined just after the expiry, and may yet crash before it commits. */
static bool is_abandoned(const GroupView *view, const KafkaPosition *position) {
    const KafkaPositions *held = &view->held.positions;
    return view->members > 0 && held->count &&
           !bsearch(position, held->items, held->count, sizeof(*position), compare_topics);
}

static void add_held(Ledger *next, const Ledger *saved, const KafkaPosition *held,
                     const KafkaTopic *topic) {
    KafkaPosition position = *held;
    const KafkaPosition *old = positions_find(&saved->positions, held);
    /* An extension commits the same position, without its epoch. */
    if (old && old->offset == held->offset && held->leader_epoch == KAFKA_NO_EPOCH &&
        !ledger_topic_was_replaced(saved, topic))
        position.leader_epoch = old->leader_epoch;
    ledger_add(next, &position, topic ? topic->id : ledger_topic_id(saved, held->topic));
}

Ledger *ledger_merge(const Ledger *saved, const GroupView *view, const KafkaMetadata *metadata) {
    Ledger *next = ledger_new(saved->key);
    next->revision = text_copy(saved->revision);
    next->uid = text_copy(saved->uid);
    vec_foreach (position, &saved->positions) {
        const KafkaTopic *topic = described(metadata, position->topic);
        bool superseded = (topic || !metadata) && positions_find(&view->held.positions, position);
        if (!superseded && !is_abandoned(view, position) &&
            !ledger_topic_was_replaced(saved, topic))
            ledger_add(next, position, topic ? topic->id : ledger_topic_id(saved, position->topic));
    }
    vec_foreach (position, &view->held.positions) {
        const KafkaTopic *topic = described(metadata, position->topic);
        if (topic || !metadata)
            add_held(next, saved, position, topic);
    }
    ledger_sort(next, NULL);
    return next;
}

Ledger *ledger_capture(Kafka *kafka, const Ledger *saved, GroupView *view, Deadline deadline,
                       Error *error) {
    const char *group = saved->key.group;
    SCOPED(strings_clear) Strings topics = {0};
    positions_add_topics(&saved->positions, &topics);
    positions_add_topics(&view->held.positions, &topics);
    /* The ids come first: a deleted topic's position must never get its successor's id. */
    SCOPED(kafka_metadata_clear) KafkaMetadata metadata = {0};
    if (!ledger_read_metadata(kafka, saved, &topics, &view->held.positions, &metadata, deadline,
                              error) ||
        !view_read_members(kafka, group, view, deadline, error) ||
        !view_read_positions(kafka, group, view, deadline, error))
        return NULL;
    return ledger_merge(saved, view, &metadata);
}

bool ledger_update(Kafka *kafka, const LedgerStore *store, LedgerKey key, Deadline deadline,
                   Error *error) {
    SCOPED(view_clear) GroupView view = {0};
    AUTO(Ledger) *saved = ledger_load(store, key, deadline, error);
    if (!saved || !view_read_positions(kafka, key.group, &view, deadline, error))
        return false;
    AUTO(Ledger) *next = ledger_capture(kafka, saved, &view, deadline, error);
    return next &&
           (ledger_same_positions(next, saved) || ledger_save(store, next, deadline, error));
}
