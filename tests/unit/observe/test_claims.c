#include "controller/model/plan.h"
#include "controller/observe/claims.h"
#include "controller/plan/sizing/volumes.h"
#include "tests/support/unit.h"

constexpr int64_t TIB = 1024 * GIB;
constexpr int64_t SHARED = 40 * TIB;

/* What a broker reports of one log directory. */
typedef struct {
    int64_t total_bytes, log_bytes;
    const char *path;
    int64_t other_bytes;
} Disk;

typedef struct {
    Policy policy;
    ClaimSource plain;
    Claims claims;
    Facts *facts;
} Site;

static void site_clear(Site *site) {
    json_decref(site->policy.object);
    claims_clear(&site->claims);
    facts_free(site->facts);
}
#define SITE(name) SCOPED(site_clear) Site name = {0}

static Claim *add_from(Site *site, const ClaimSource *source, const char *name, const char *size) {
    AUTO_JSON *object = json_pack("{s:{s:s},s:{s:{s:s}}}", "metadata", "name", name, "status",
                                  "capacity", "storage", size);
    claims_add(&site->claims, &site->policy, source, object);
    return &site->claims.items[site->claims.count - 1];
}

static Claim *add(Site *site, const char *name, const char *size) {
    return add_from(site, &site->plain, name, size);
}

/* One pass over one broker. With log_bytes UNKNOWN it does not answer. */
static Volume *look_at(Site *site, int32_t broker, const Disk *disks, size_t count) {
    AUTO(Facts) *last = site->facts;
    site->facts = facts_new();
    int64_t log_bytes[4];
    for (size_t i = 0; i < count; i++) {
        const Disk *disk = &disks[i];
        Volume *volume = facts_add_volume(site->facts, "volume", broker);
        volume->offline = disk->log_bytes == UNKNOWN;
        volume->log_dir = text_copy(disk->path || volume->offline ? disk->path : "/logs");
        volume->total_bytes = disk->total_bytes;
        if (!volume->offline && disk->total_bytes > 0)
            volume->usable_bytes = disk->total_bytes - disk->log_bytes - disk->other_bytes;
        log_bytes[i] = disk->log_bytes;
    }
    claims_finish(&site->claims);
    claims_assign(&site->claims, site->facts->volumes.items, log_bytes, count, last);
    return site->facts->volumes.items;
}
#define LOOK(site, broker, ...) \
    look_at(site, broker, (Disk[]){__VA_ARGS__}, sizeof((Disk[]){__VA_ARGS__}) / sizeof(Disk))

static Disk alone(int64_t total_bytes, int64_t log_bytes) {
    return (Disk){total_bytes, .log_bytes = log_bytes};
}

static Disk shared(int64_t log_bytes) {
    return (Disk){SHARED, log_bytes, .other_bytes = SHARED / 2};
}

static const ClaimSource FROM_100 = {.broker_id_offset = 100};
static const Disk NEVER_SEEN = {UNKNOWN, .log_bytes = UNKNOWN};

#define assert_paired(volume, name, bytes) \
    do { \
        const Volume *volume_ = (volume); \
        assert_string_equal(volume_->doubt ?: "", ""); \
        assert_string_equal(volume_->claim ?: "", name); \
        assert_int_equal(volume_capacity_bytes(&(Storage){0}, volume_), bytes); \
    } while (0)

static void the_claim_that_fits_the_disk_is_taken(UNUSED_STATE) {
    SITE(site);
    add(&site, "config-kafka-0", "8Gi");
    add(&site, "data-kafka-0", "1Ti");
    add(&site, "scratch-kafka-0", "4Ti");
    assert_paired(LOOK(&site, 0, alone(1000 * GIB, GIB)), "data-kafka-0", 1000 * GIB);
}

static void a_volume_that_was_rounded_up_or_is_being_resized_keeps_its_claim(UNUSED_STATE) {
    SITE(site);
    add(&site, "config-kafka-0", "8Gi");
    add(&site, "data-kafka-0", "100Gi");
    assert_paired(LOOK(&site, 0, alone(126 * GIB, GIB)), "data-kafka-0", 100 * GIB);
    assert_paired(LOOK(&site, 0, alone(49 * GIB, GIB)), "data-kafka-0", 49 * GIB);
    site.claims.items[1].requested_bytes = 500 * GIB;
    add(&site, "data-kafka-1", "500Gi");
    assert_paired(LOOK(&site, 0, alone(490 * GIB, GIB)), "data-kafka-0", 100 * GIB);
}

static void names_tell_the_installers_other_claims_where_no_size_does(UNUSED_STATE) {
    static const char *const pairs[][2] = {{"data-a-kafka-0", "data-a-zookeeper-0"},
                                           {"data0-kafka-0", "data0-kraftcontroller-0"},
                                           {"data-kafka-broker-0", "logs-kafka-broker-0"},
                                           {"datadir-panda-0", "tiered-storage-dir-panda-0"}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        SITE(site);
        add(&site, pairs[i][0], "100Gi");
        add(&site, pairs[i][1], i % 2 ? "500Gi" : "8Gi");
        assert_paired(LOOK(&site, 0, NEVER_SEEN), pairs[i][0], 100 * GIB);
        assert_paired(LOOK(&site, 0, shared(GIB)), pairs[i][0], 100 * GIB);
        assert_paired(LOOK(&site, 0, alone(UNKNOWN, GIB)), pairs[i][0], 100 * GIB);
    }
}

static void a_claim_named_logs_that_fits_is_the_log_directorys(UNUSED_STATE) {
    SITE(site);
    add(&site, "data-kafka-0", "1Gi");
    add(&site, "logs-kafka-0", "1Ti");
    assert_paired(LOOK(&site, 0, alone(TIB, GIB)), "logs-kafka-0", TIB);
}

static void two_claims_that_nothing_tells_apart_are_a_doubt(UNUSED_STATE) {
    SITE(site);
    add(&site, "config-kafka-0", "8Gi");
    add(&site, "data-kafka-0", "1Ti");
    assert_contains(LOOK(&site, 0, NEVER_SEEN)->doubt, "config-kafka-0 with 8Gi or data-kafka-0");
    assert_contains(LOOK(&site, 0, shared(GIB))->doubt, "config-kafka-0 with 8Gi or data-kafka-0");
    assert_paired(LOOK(&site, 0, shared(600 * GIB)), "data-kafka-0", TIB);
}

static void a_claim_far_below_the_logs_is_a_doubt_until_it_would_cut_nothing(UNUSED_STATE) {
    SITE(site);
    add(&site, "data-kafka-0", "8Gi");
    const char *doubt = LOOK(&site, 0, alone(TIB, 600 * GIB))->doubt;
    assert_contains(doubt, "holds 600Gi in /logs on a disk of 1Ti");
    assert_contains(doubt, "data-kafka-0 has only 8Gi");
    assert_non_null(LOOK(&site, 0, alone(TIB, 600 * GIB))->doubt);
    assert_contains(LOOK(&site, 0, {TIB, UNKNOWN, "/logs", 0})->doubt, "holds 600Gi");
    assert_non_null(LOOK(&site, 0, alone(TIB, 9 * GIB))->doubt);
    assert_paired(LOOK(&site, 0, alone(TIB, 7 * GIB)), "data-kafka-0", 8 * GIB);
}

static void a_budget_may_be_somewhat_exceeded_at_first_sight(UNUSED_STATE) {
    const struct {
        Disk disk;
        bool trusted;
    } cases[] = {{shared(113 * GIB), true},          {shared(190 * GIB), true},
                 {shared(210 * GIB), false},         {alone(UNKNOWN, 113 * GIB), true},
                 {alone(UNKNOWN, 210 * GIB), false}, {alone(TIB, 113 * GIB), true},
                 {alone(TIB, 190 * GIB), false}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SITE(site);
        add(&site, "data-kafka-0", "100Gi");
        assert_int_equal(!LOOK(&site, 0, cases[i].disk)->doubt, cases[i].trusted);
    }
}

static void a_trusted_claim_stays_so_until_it_is_replaced_by_a_smaller_one(UNUSED_STATE) {
    SITE(site);
    add(&site, "data-kafka-0", "100Gi");
    LOOK(&site, 0, shared(GIB));
    assert_paired(LOOK(&site, 0, shared(500 * GIB)), "data-kafka-0", 100 * GIB);
    assert_paired(LOOK(&site, 0, {SHARED, UNKNOWN, "/logs", 0}), "data-kafka-0", 100 * GIB);
    assert_paired(LOOK(&site, 0, shared(500 * GIB)), "data-kafka-0", 100 * GIB);
    site.claims.items[0].bytes = 8 * GIB;
    assert_non_null(LOOK(&site, 0, shared(500 * GIB))->doubt);
    site.claims.items[0].bytes = 450 * GIB;
    assert_paired(LOOK(&site, 0, shared(500 * GIB)), "data-kafka-0", 450 * GIB);
}

static void status_carries_a_verdict_over_a_restart(UNUSED_STATE) {
    const struct {
        const char *reason, *capacity;
        Disk disk;
        bool trusted;
    } cases[] = {{"Reconciled", "100Gi", shared(500 * GIB), true},
                 {"DryRun", "100Gi", shared(500 * GIB), false},
                 {"Reconciled", "1Ti", shared(500 * GIB), false},
                 {"Reconciled", nullptr, shared(113 * GIB), false},
                 {"Reconciled", nullptr, NEVER_SEEN, false},
                 {"Reconciled", "100Gi", NEVER_SEEN, true}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SITE(site);
        site.policy.object =
            json_pack("{s:{s:[{s:s}],s:[{s:i,s:s,s:s,s:s*}]}}", "status", "conditions", "reason",
                      cases[i].reason, "volumes", "broker", 0, "logDir", "/logs", "claim",
                      "data-kafka-0", "capacity", cases[i].capacity);
        add(&site, "data-kafka-0", "100Gi");
        for (int pass = 0; pass < 2; pass++)
            assert_int_equal(!LOOK(&site, 0, cases[i].disk)->doubt, cases[i].trusted);
    }
}

static void a_broker_that_was_never_seen_is_judged_by_the_live_copies(UNUSED_STATE) {
    SITE(site);
    add(&site, "data-kafka-0", "8Gi");
    LOOK(&site, 0, NEVER_SEEN);
    facts_add_volume(site.facts, "live", 1);
    Partition *partition = vec_push(&facts_add_topic(site.facts, "orders")->partitions, {});
    vec_push(&partition->replicas, {0, .bytes = UNKNOWN});
    vec_push(&partition->replicas, {1, .bytes = 600 * GIB});
    assert_contains(LOOK(&site, 0, NEVER_SEEN)->doubt, "holds 600Gi");
    assert_non_null(LOOK(&site, 0, alone(TIB, 600 * GIB))->doubt);
}

static void a_better_claim_of_another_broker_is_a_doubt(UNUSED_STATE) {
    SITE(site);
    add_from(&site, &FROM_100, "data-kafka-broker-0", "1Ti");
    add(&site, "data-kafka-controller-0", "8Gi");
    for (int pass = 0; pass < 2; pass++)
        assert_contains(LOOK(&site, 0, alone(TIB, GIB))->doubt,
                        "data-kafka-controller-0 has 8Gi, while data-kafka-broker-0 has 1Ti");
    site.claims.items[1].evidence = CLAIM_BY_LABEL;
    assert_paired(LOOK(&site, 0, alone(TIB, GIB)), "data-kafka-controller-0", 8 * GIB);
}

static void find_brokers(Site *site, int32_t id, char *host) {
    KafkaMetadata metadata = {.brokers = {&(KafkaBroker){id, host, 9092}, .count = 1}};
    claims_finish(&site->claims);
    claims_find_brokers(&site->claims, &metadata, "kafka");
}

static void an_offset_that_leads_to_no_broker_leaves_a_guess(UNUSED_STATE) {
    SITE(site);
    add_from(&site, &FROM_100, "data-kafka-broker-0", "1Ti");
    find_brokers(&site, 0, "10.0.0.1");
    assert_contains(LOOK(&site, 0, shared(GIB))->doubt, "brokerIdOffset 100");
    add(&site, "data-kafka-controller-0", "8Gi");
    assert_non_null(LOOK(&site, 0, shared(GIB))->doubt);
    assert_paired(LOOK(&site, 0, alone(TIB, GIB)), "data-kafka-broker-0", TIB);
}

static void the_advertised_pod_outranks_the_number(UNUSED_STATE) {
    static const struct {
        char *host;
        const char *claim;
    } cases[] = {{"panda-0.panda.kafka.svc.cluster.local.", "datadir-panda-0"},
                 {"panda-0.panda.kafka", "datadir-panda-0"},
                 {"panda-0.panda.kafka-east.svc", "datadir-panda-1"},
                 {"anda-0.panda.kafka.svc", "datadir-panda-1"},
                 {"panda-0.example.com", "datadir-panda-1"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SITE(site);
        add(&site, "datadir-panda-0", "100Gi");
        add(&site, "datadir-panda-1", "100Gi");
        find_brokers(&site, 1, cases[i].host);
        assert_paired(LOOK(&site, 1, alone(UNKNOWN, GIB)), cases[i].claim, 100 * GIB);
    }
}

static void several_disks_are_told_apart_by_size(UNUSED_STATE) {
    SITE(site);
    add(&site, "a-kafka-0", "1Ti");
    add(&site, "b-kafka-0", "100Gi");
    add(&site, "c-kafka-0", "102Gi");
    add(&site, "metadata-kafka-0", "8Gi");
    Volume *volumes = LOOK(&site, 0, {94 * GIB, GIB, "/x", 0}, {96 * GIB, GIB, "/y", 0},
                           {TIB, 600 * GIB, "/z", 0});
    assert_paired(&volumes[0], "b-kafka-0", 94 * GIB);
    assert_paired(&volumes[1], "c-kafka-0", 96 * GIB);
    assert_paired(&volumes[2], "a-kafka-0", TIB);
}

static void several_disks_are_told_apart_by_their_mounts(UNUSED_STATE) {
    SITE(site);
    add(&site, "data-1-kafka-0", "100Gi");
    add(&site, "data-10-kafka-0", "1Ti");
    add(&site, "storage-0", "300Gi")->mount_path = text_copy("/kafka-logs");
    Volume *volumes = LOOK(&site, 0, {SHARED, GIB, "/var/lib/kafka/data-10/kafka-log0", TIB},
                           {SHARED, GIB, "/kafka-logs/kafka", TIB},
                           {SHARED, GIB, "/var/lib/kafka/data-1/kafka-log0", TIB});
    assert_paired(&volumes[0], "data-10-kafka-0", TIB);
    assert_paired(&volumes[1], "storage-0", 300 * GIB);
    assert_paired(&volumes[2], "data-1-kafka-0", 100 * GIB);
}

static void budgets_that_differ_count_as_the_smallest_while_that_cuts_little(UNUSED_STATE) {
    for (int64_t held = 50 * GIB; held <= 500 * GIB; held *= 10) {
        SITE(site);
        add(&site, "a-kafka-0", "1Ti");
        add(&site, "b-kafka-0", "100Gi");
        Volume *volumes = LOOK(&site, 0, {SHARED, held, "/x", TIB}, {SHARED, GIB, "/y", TIB});
        assert_int_equal(volumes[0].claim_bytes, 100 * GIB);
        assert_contains(held > 100 * GIB ? volumes[0].doubt : volumes[0].note, "logDir");
        assert_paired(&volumes[1], "b-kafka-0", 100 * GIB);
    }
}

static void directories_share_a_claim_only_on_one_file_system(UNUSED_STATE) {
    SITE(site);
    add(&site, "data-kafka-0", "100Gi");
    Volume *volumes =
        LOOK(&site, 0, {98 * GIB, 70 * GIB, "/x", GIB}, {98 * GIB, GIB, "/y", 70 * GIB});
    assert_paired(&volumes[0], "data-kafka-0", 50 * GIB);
    volumes = LOOK(&site, 0, {98 * GIB, 70 * GIB, "/x", 0}, {98 * GIB, 60 * GIB, "/y", 0});
    assert_paired(&volumes[0], "data-kafka-0", 98 * GIB);
    volumes = LOOK(&site, 0, {98 * GIB, 70 * GIB, "/x", 0}, {TIB, 600 * GIB, "/y", 0});
    assert_paired(&volumes[0], "data-kafka-0", 98 * GIB);
    assert_paired(&volumes[1], "", TIB);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_claim_that_fits_the_disk_is_taken),
        cmocka_unit_test(a_volume_that_was_rounded_up_or_is_being_resized_keeps_its_claim),
        cmocka_unit_test(names_tell_the_installers_other_claims_where_no_size_does),
        cmocka_unit_test(a_claim_named_logs_that_fits_is_the_log_directorys),
        cmocka_unit_test(two_claims_that_nothing_tells_apart_are_a_doubt),
        cmocka_unit_test(a_claim_far_below_the_logs_is_a_doubt_until_it_would_cut_nothing),
        cmocka_unit_test(a_budget_may_be_somewhat_exceeded_at_first_sight),
        cmocka_unit_test(a_trusted_claim_stays_so_until_it_is_replaced_by_a_smaller_one),
        cmocka_unit_test(status_carries_a_verdict_over_a_restart),
        cmocka_unit_test(a_broker_that_was_never_seen_is_judged_by_the_live_copies),
        cmocka_unit_test(a_better_claim_of_another_broker_is_a_doubt),
        cmocka_unit_test(an_offset_that_leads_to_no_broker_leaves_a_guess),
        cmocka_unit_test(the_advertised_pod_outranks_the_number),
        cmocka_unit_test(several_disks_are_told_apart_by_size),
        cmocka_unit_test(several_disks_are_told_apart_by_their_mounts),
        cmocka_unit_test(budgets_that_differ_count_as_the_smallest_while_that_cuts_little),
        cmocka_unit_test(directories_share_a_claim_only_on_one_file_system),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
