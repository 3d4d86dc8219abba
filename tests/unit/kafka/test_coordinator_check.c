#include "controller/kafka/client/coordinator_check.h"
#include "controller/observe/readers/groups.h"
#include "tests/support/unit.h"

/* Kafka's partitionFor: the size of String.hashCode, modulo the number of partitions. */
static size_t partition_of(const char *group, size_t partitions) {
    uint32_t hash = 0;
    for (const char *at = group; *at; at++)
        hash = 31 * hash + (uint32_t)*at;
    int32_t value = (int32_t)hash;
    return value == INT32_MIN ? 0 : (size_t)abs(value) % partitions;
}

static void assert_each_partition_is_called(size_t partitions) {
    AUTO_FREE bool *called = NEW_ARRAY(bool, partitions);
    for (size_t i = 0; i < partitions; i++) {
        AUTO_FREE char *group = kafka_coordinator_check_group(i);
        size_t partition = partition_of(group, partitions);
        assert_false(called[partition]);
        called[partition] = true;
    }
}

static void the_names_reach_every_partition_whatever_their_number(UNUSED_STATE) {
    assert_int_equal(partition_of("billing", 50), 9);
    for (size_t partitions = 1; partitions <= 300; partitions++)
        assert_each_partition_is_called(partitions);
    assert_each_partition_is_called(50000);
}

static void a_partition_with_no_leader_counts_although_all_answered(UNUSED_STATE) {
    SCOPED(kafka_metadata_clear) KafkaMetadata metadata = {0};
    KafkaTopic *topic = vec_push(&metadata.topics, {.name = text_copy(KAFKA_OFFSETS_TOPIC)});
    KafkaPartition *partition = vec_push(&topic->partitions, {.index = 0, .leader = 1});
    const KafkaGroupList list = {0};
    const KafkaCoordinatorCheck check = {0};
    AUTO_FREE char *led = groups_why_incomplete(&metadata, &list, &check);
    assert_null(led);
    partition->leader = KAFKA_NO_BROKER;
    AUTO_FREE char *cause = groups_why_incomplete(&metadata, &list, &check);
    assert_contains(cause, "partition 0 of __consumer_offsets has no leader");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_names_reach_every_partition_whatever_their_number),
        cmocka_unit_test(a_partition_with_no_leader_counts_although_all_answered),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
