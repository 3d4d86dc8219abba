/* Random logs, readers, settings and policies. What the guard lets through is applied to the model
 * of Kafka's log, which must then lose no unread record that it would have kept without us. */
#include "tests/support/unit.h"

#include <inttypes.h>

#include "common/number.h"
#include "tests/sim/cluster.h"

constexpr int CASES = 3000;
constexpr int64_t CAPACITY_BYTES = 2 * GIB;

#define PICK(random, ...) \
    ((const int64_t[]){ \
        __VA_ARGS__}[random_next(random) % COUNT_OF(((const int64_t[]){__VA_ARGS__}))])

static char *random_spec(Random *random) {
    static const char *const fields[] = {"",
                                         "retention: 1h",
                                         "retention: 1d",
                                         "retention: 7d",
                                         "retention: 1d, maxRetention: 3d",
                                         "retention: untilFull",
                                         "maxBytes: 50Mi",
                                         "retention: 1d, segmentBytes: 4Mi"};
    return text_format("storage: {claims: [{selector: {}}], whenFull: %s, strategy: %s}\n"
                       "topics: [{match: ['*'], %s}]\n",
                       random_chance(random, 0.5) ? "KeepUnread" : "DropUnread",
                       random_chance(random, 0.8) ? "Adaptive" : "Even",
                       fields[random_next(random) % COUNT_OF(fields)]);
}

/* Runs of records of any size, and of any age in any order, as backfills leave them. */
static void fill_log(Cluster *cluster, const SimTopic *topic, SimPartition *partition,
                     int64_t bytes) {
    Random *random = &cluster->random;
    int64_t runs = random_between(random, 1, 5);
    for (int64_t run = 0; run < runs; run++) {
        int64_t record_bytes = PICK(random, 100, 3000, 100000);
        int64_t age_ms = PICK(random, MINUTE_MS, 5 * HOUR_MS, 2 * DAY_MS, 10 * DAY_MS);
        sim_log_append(&partition->log, topic->settings, bytes / runs / record_bytes + 1,
                       record_bytes, cluster->now_ms - age_ms);
    }
    partition->commit = random_chance(random, 0.2) ? partition->log.end
                                                   : random_between(random, 0, partition->log.end);
    cluster->volumes.items[0].used_bytes += partition->log.bytes;
}

static Cluster *random_cluster(uint64_t seed) {
    AUTO_FREE char *spec = random_spec(&(Random){~seed});
    Cluster *cluster = cluster_new(seed, spec);
    Random *random = &cluster->random;
    cluster_add_volume(cluster, CAPACITY_BYTES);
    int64_t topics = random_between(random, 1, 3);
    int64_t topic_bytes =
        random_between(random, CAPACITY_BYTES / 2, CAPACITY_BYTES * 9 / 10) / topics;
    for (int64_t i = 0; i < topics; i++) {
        SimTopic *topic = cluster_add_topic(cluster, (size_t)random_between(random, 1, 2), 1, 0);
        topic->has_reader = true;
        topic->settings[KEY_RETENTION_MS].value =
            PICK(random, HOUR_MS, DAY_MS, 7 * DAY_MS, 30 * DAY_MS);
        topic->settings[KEY_SEGMENT_MS].value = PICK(random, DAY_MS, 30 * DAY_MS);
        topic->settings[KEY_SEGMENT_BYTES].value = PICK(random, 16 * MIB, 100 * MIB, GIB);
        vec_foreach (partition, &topic->partitions)
            fill_log(cluster, topic, partition, topic_bytes / (int64_t)topic->partitions.count);
    }
    return cluster;
}

/* A new record, which may roll the open segment, and then a sweep. */
static void write_and_sweep(const Cluster *cluster, const SimTopic *topic, Log *log) {
    sim_log_append(log, topic->settings, 1, 100, cluster->now_ms);
    sim_log_sweep(log, topic->settings, cluster->now_ms + SIM_SWEEP_MS);
}

/* Adds to `cuts` the partitions that lose more history than they would have. */
static bool keeps_what_is_unread(uint64_t seed, int *cuts) {
    AUTO(Cluster) *ours = random_cluster(seed);
    AUTO(Cluster) *untouched = random_cluster(seed);
    cluster_control(ours);
    untouched->now_ms = ours->now_ms += SIM_TICK_MS;
    cluster_control(ours);
    bool kept = true;
    vec_foreach (topic, &ours->topics) {
        SimTopic *twin = &untouched->topics.items[topic - ours->topics.items];
        vec_foreach (partition, &topic->partitions) {
            Log *without_us = &twin->partitions.items[partition - topic->partitions.items].log;
            write_and_sweep(ours, topic, &partition->log);
            write_and_sweep(untouched, twin, without_us);
            *cuts += partition->log.start > without_us->start;
            kept &= partition->log.start <= max64(partition->commit, without_us->start) ||
                    topic->dropping;
        }
    }
    return kept;
}

static void no_change_costs_a_reader_a_record(UNUSED_STATE) {
    uint64_t first = random_seed();
    int cuts = 0;
    int losses = 0;
    for (uint64_t seed = first; seed < first + CASES; seed++)
        if (!keeps_what_is_unread(seed, &cuts) && losses++ < 3)
            print_message("TEST_SEED=%" PRIu64 " loses unread records\n", seed);
    assert_int_equal(losses, 0);
    assert_true(cuts > CASES / 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(no_change_costs_a_reader_a_record)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
