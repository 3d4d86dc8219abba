/* The promises, on seeded random clusters. SIM_SEEDS=100 runs more of them,
 * SIM_TROUBLE='long stall' only those of one kind, SIM_VERBOSE=1 prints each run, and SIM_TRACE=N
 * each pass of the Nth. */
#include "tests/support/unit.h"

#include "common/number.h"
#include "tests/sim/scenario.h"

constexpr int SEEDS_IN_CI = 6;

static void keeps_the_promises(void **state) {
    Trouble trouble = *(const Trouble *)*state;
    bool is_large = trouble == TROUBLE_IDLE_PARTITIONS || trouble == TROUBLE_THIN_PARTITIONS ||
                    trouble == TROUBLE_QUIET_BURST;
    int64_t seeds = is_large ? 2 : SEEDS_IN_CI;
    number_parse(getenv("SIM_SEEDS"), &seeds);
    uint64_t base = random_seed() * 100000;
    int broken = 0;
    int64_t first = 0;
    if (number_parse(getenv("SIM_TRACE"), &first))
        seeds = first + 1;
    for (int64_t i = first; i < seeds; i++) {
        /* No single snapshot can tell how much compaction takes back. */
        Scenario scenario = {trouble, base + (uint64_t)(trouble * INT64_C(1000) + i),
                             .keep_unread = i % 2, .even = i % 6 == 4 || i % 12 == 11,
                             .forgetful =
                                 (i % 6 == 2 || i % 12 == 9) && trouble != TROUBLE_CHANGELOG};
        Account account = scenario_run(scenario);
        const char *promise = scenario_judge(scenario, &account);
        AUTO_FREE char *description = scenario_describe(scenario, &account);
        if (promise || getenv("SIM_VERBOSE"))
            print_message("%s: %s\n", promise ?: "kept", description);
        broken += promise != nullptr;
    }
    assert_int_equal(broken, 0);
}

static void rare_clusters_keep_the_promises(UNUSED_STATE) {
    static const Scenario rare[] = {
        /* Large old segments leave in step, and the controller does not remember them. */
        {TROUBLE_ADOPTION, 700107008, .forgetful = true},
        /* A restart comes with a third size of records. */
        {TROUBLE_THOUSANDFOLD_RECORDS, 700210007, .keep_unread = true},
        /* The ceiling is passed between a sweep and the deletion of its files. */
        {TROUBLE_LONG_STALL, 700203031, .keep_unread = true},
        /* A reader's usual lag hovers around its topic's even share. */
        {TROUBLE_NONE, 800200028, .even = true},
    };
    for (size_t i = 0; i < COUNT_OF(rare); i++) {
        Account account = scenario_run(rare[i]);
        const char *promise = scenario_judge(rare[i], &account);
        if (promise)
            fail_msg("%s: %s", trouble_name(rare[i].trouble), promise);
    }
}

static Account stall_a_reader(const char *spec) {
    AUTO(Cluster) *cluster = cluster_new(1, spec);
    cluster_add_volume(cluster, 100 * GIB);
    for (int i = 0; i < 5; i++)
        cluster_add_topic(cluster, 2, 1, 0)->has_reader = true;
    cluster_spread_traffic(cluster, 0, 2 * HOUR_MS);
    cluster->topics.items[0].stalled = true;
    cluster_run(cluster, 4 * HOUR_MS);
    return cluster->account;
}

static void the_simulator_finds_what_it_looks_for(UNUSED_STATE) {
    assert_true(stall_a_reader("storage: {capacity: 100Gi, whenFull: DropUnread}").lost_records ==
                0);
    assert_true(stall_a_reader("storage: {capacity: 100Gi, whenFull: DropUnread}\n"
                               "topics: [{match: ['*'], guard: false}]")
                    .lost_records > 0);
    assert_true(stall_a_reader("topics: [{match: ['*'], retention: 7d}]").peak_fill > 0.99);
}

int main(void) {
    static Trouble troubles[TROUBLE_COUNT];
    struct CMUnitTest tests[TROUBLE_COUNT + 2] = {
        cmocka_unit_test(rare_clusters_keep_the_promises),
        cmocka_unit_test(the_simulator_finds_what_it_looks_for)};
    for (int i = 0; i < TROUBLE_COUNT; i++) {
        troubles[i] = i;
        tests[i + 2] =
            (struct CMUnitTest){trouble_name(i), keeps_the_promises, .initial_state = &troubles[i]};
    }
    cmocka_set_test_filter(getenv("SIM_TROUBLE"));
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
