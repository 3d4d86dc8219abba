#include "controller/kafka/client/coordinator_check.h"

#include "controller/kafka/client/client.h"
#include "controller/kafka/client/positions.h"

/* For a topic that we may not describe: twice Kafka's default, and still one request. */
constexpr int MOST_HIDDEN_PARTITIONS = 100;

char *kafka_coordinator_check_group(size_t index) {
    /* A group's partition is its name's Java hash modulo their number. That hash reads the name as
     * a number in base 31, so counting in that base gives hashes that follow one another. */
    enum { BASE = 31, DIGITS = 4 };
    char digits[DIGITS + 1] = {0};
    for (int place = DIGITS - 1; place >= 0; place--, index /= BASE)
        digits[place] = (char)('0' + index % BASE);
    return text_format("kafka-retention-probe-%s", digits);
}

/* Until the first group appears there is no such topic, which is not the same as a hidden one.
 * Asking for a coordinator would create it. */
static size_t count_partitions(Kafka *reader, const KafkaMetadata *metadata, Deadline deadline) {
    const KafkaTopic *topic = kafka_metadata_topic(metadata, KAFKA_OFFSETS_TOPIC);
    SCOPED(strings_clear) Strings names = {0};
    SCOPED(kafka_metadata_clear) KafkaMetadata named = {0};
    strings_add(&names, KAFKA_OFFSETS_TOPIC);
    if (!topic && kafka_metadata(reader, &names, &named, deadline, nullptr))
        topic = kafka_metadata_topic(&named, KAFKA_OFFSETS_TOPIC);
    if (topic && topic->error.kind == ERROR_NOT_FOUND)
        return 0;
    return topic && topic->partitions.count ? topic->partitions.count : MOST_HIDDEN_PARTITIONS;
}

static void note_answer(const Kafka *reader, const KafkaGroupPositions *answer,
                        KafkaCoordinatorCheck *check) {
    const Node *node = map_get(&reader->coordinators, answer->group);
    vec_push(&check->coordinators, node ? node->id : KAFKA_NO_BROKER);
    if (answer->error.kind && !check->error.kind)
        error_store(&check->error, answer->error.kind, "asking their coordinators: %s",
                    answer->error.message);
}

static void call(Kafka *reader, size_t count, KafkaReading reading, KafkaCoordinatorCheck *check,
                 Deadline deadline) {
    SCOPED(strings_clear) Strings names = {0};
    SCOPED(kafka_groups_positions_clear) KafkaGroupsPositions answers = {0};
    for (size_t i = 0; i < count; i++) {
        const char *name = *vec_push(&names, kafka_coordinator_check_group(i));
        vec_push(&answers, {.group = name});
    }
    /* If the call fails as a whole, each item carries the error too. */
    (void)kafka_fetch_positions(reader, &answers, reading, deadline, nullptr);
    vec_foreach (answer, &answers)
        note_answer(reader, answer, check);
}

void kafka_coordinator_check_start(Kafka *kafka, const KafkaMetadata *metadata,
                                   KafkaCoordinatorCheck *check, Deadline deadline) {
    size_t count = count_partitions(kafka->reader, metadata, deadline);
    call(kafka->reader, count, KAFKA_READ_STABLE, check, deadline);
}

void kafka_coordinator_check_finish(Kafka *kafka, KafkaCoordinatorCheck *check, Deadline deadline) {
    if (check->error.kind)
        return;
    size_t count = check->coordinators.count;
    SCOPED(kafka_coordinator_check_clear) KafkaCoordinatorCheck again = {0};
    call(kafka->reader, count, KAFKA_READ_QUICK, &again, deadline);
    if (again.error.kind)
        (void)error_copy(&check->error, &again.error);
    for (size_t i = 0; i < again.coordinators.count && !check->error.kind; i++) {
        int32_t broker = again.coordinators.items[i];
        /* One that the metadata does not have was not asked for its list. */
        if (broker != check->coordinators.items[i] || broker == KAFKA_NO_BROKER)
            error_store(&check->error, ERROR_FAILED, "a coordinator moved while they were listed");
    }
}

void kafka_coordinator_check_clear(KafkaCoordinatorCheck *check) {
    vec_clear(&check->coordinators);
    error_clear(&check->error);
}
