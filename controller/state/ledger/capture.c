#include "controller/state/ledger/capture.h"

bool ledger_topic_was_replaced(const Ledger *ledger, const KafkaTopic *topic) {
    const char *saved_id = topic && topic->id ? ledger_topic_id(ledger, topic->name) : nullptr;
    return saved_id && !topic->error.kind && !text_equal(saved_id, topic->id);
}

static int compare_topics(const void *left, const void *right) {
    return strcmp(((const KafkaPosition *)left)->topic, ((const KafkaPosition *)right)->topic);
}

/* A live group that commits on other topics only has moved on. One that has no commits at all may
 * have joined just after the expiry, and may yet crash before it commits. */
static bool is_abandoned(const GroupView *view, const KafkaPosition *position) {
    const KafkaPositions *held = &view->held.positions;
    return view->members > 0 && held->count && !vec_search(held, position, compare_topics);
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
        const KafkaTopic *topic = described_topic(metadata, position->topic);
        if (!positions_find(&view->held.positions, position) && !is_abandoned(view, position) &&
            !ledger_topic_was_replaced(saved, topic))
            ledger_add(next, position, topic ? topic->id : ledger_topic_id(saved, position->topic));
    }
    vec_foreach (position, &view->held.positions) {
        const KafkaTopic *topic = described_topic(metadata, position->topic);
        if (topic || ledger_has_topic(saved, position->topic))
            add_held(next, saved, position, topic);
    }
    (void)ledger_sort(next, nullptr);
    return next;
}

/* A transactional consumer nearly always has a transaction open. The refusal comes only from a
 * coordinator that has caught up, so a quick read is then as good. */
static bool read_latest(Kafka *kafka, const char *group, GroupView *view, Deadline deadline,
                        Error *error) {
    AUTO_ERROR(failure);
    if (view_read_positions(kafka, group, KAFKA_READ_STABLE, view, deadline, &failure))
        return true;
    return failure.kind == ERROR_CONFLICT
               ? view_read_positions(kafka, group, KAFKA_READ_QUICK, view, deadline, error)
               : error_copy(error, &failure);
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
        !read_latest(kafka, group, view, deadline, error))
        return nullptr;
    return ledger_merge(saved, view, &metadata);
}

bool ledger_update(Kafka *kafka, const LedgerStore *store, LedgerKey key, Deadline deadline,
                   Error *error) {
    SCOPED(view_clear) GroupView view = {0};
    AUTO(Ledger) *saved = ledger_load(store, key, deadline, error);
    if (!saved || !view_read_positions(kafka, key.group, KAFKA_READ_QUICK, &view, deadline, error))
        return false;
    AUTO(Ledger) *next = ledger_capture(kafka, saved, &view, deadline, error);
    return next &&
           (ledger_same_positions(next, saved) || ledger_save(store, next, deadline, error));
}
