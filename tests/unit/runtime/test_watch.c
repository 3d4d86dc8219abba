#include "tests/support/plan_asserts.h"

#include "controller/runtime/watch.h"

constexpr int64_t LOOK_MS = 2 * SECOND_MS;

/* One topic with a reader that keeps up, on a volume of 100Gi, and with its limit in force. */
static void settle(Scene *scene, Watch *watch, TopicShape shape, const char *spec) {
    scene->facts->volumes.items->log_dir = text_copy("/data");
    Topic *topic = scene_add_topic(scene, "a", shape);
    scene_add_group(scene, "g", "a", 1);
    scene_plan(scene, spec);
    for (int key = 0; key < WRITTEN_KEY_COUNT; key++)
        topic->settings[key].value = scene_value(scene, "a", key);
    watch_arm(watch, scene_plan(scene, spec));
}

static bool trips(Watch *watch, int64_t after_ms, char *topic, int64_t bytes) {
    KafkaDirTopic listed = {topic, {&(KafkaReplicaSize){.bytes = bytes}, 1, 1}};
    KafkaLogDir dir = {"/data", .topics = {&listed, 1, 1}};
    KafkaLogDirs sizes = {&(KafkaBrokerDirs){.dirs = {&dir, 1, 1}}, 1, 1};
    return watch_is_tripped(watch, &sizes, SCENE_NOW_MS + after_ms);
}

static void the_traffic_that_was_planned_for_starts_no_pass(UNUSED_STATE) {
    SCENE(scene, 1, 100 * GIB);
    SCOPED(watch_clear) Watch watch = {};
    settle(&scene, &watch, (TopicShape){.bytes = 79 * GIB, .age_ms = DAY_MS}, ADAPTIVE);
    for (int64_t ms = LOOK_MS; ms < HOUR_MS; ms += LOOK_MS)
        assert_false(trips(&watch, ms, "a", 79 * GIB + 79 * GIB / DAY_MS * ms));
}

static void a_burst_starts_a_pass_while_most_of_the_room_is_left(UNUSED_STATE) {
    SCENE(scene, 1, 100 * GIB);
    SCOPED(watch_clear) Watch watch = {};
    settle(&scene, &watch, (TopicShape){.bytes = GIB, .age_ms = DAY_MS},
           ADAPTIVE RULE("maxBytes: 5Gi"));
    assert_exactly(LIMIT(&scene, "a"), 5 * GIB);
    assert_false(trips(&watch, LOOK_MS, "a", GIB + 900 * MIB));
    assert_true(trips(&watch, 2 * LOOK_MS, "a", GIB + 1100 * MIB));
}

static void a_sweep_hides_no_burst(UNUSED_STATE) {
    SCENE(scene, 1, 100 * GIB);
    SCOPED(watch_clear) Watch watch = {};
    settle(&scene, &watch, (TopicShape){.bytes = 4 * GIB}, EVEN RULE("maxBytes: 4Gi"));
    bool tripped = false;
    for (int look = 1; look <= 8 && !tripped; look++)
        tripped = trips(&watch, look * LOOK_MS, "a", 4 * GIB + look % 2 * 300 * MIB);
    assert_true(tripped);
}

static void a_topic_that_no_pass_has_seen_counts_against_its_volume(UNUSED_STATE) {
    SCENE(scene, 1, 100 * GIB);
    SCOPED(watch_clear) Watch watch = {};
    settle(&scene, &watch, (TopicShape){.bytes = MIB}, KEEP);
    assert_false(trips(&watch, LOOK_MS, "new", 20 * GIB));
    assert_true(trips(&watch, 2 * LOOK_MS, "new", 30 * GIB));
}

static void a_dry_run_is_not_watched(UNUSED_STATE) {
    SCENE(scene, 1, 100 * GIB);
    SCOPED(watch_clear) Watch watch = {};
    settle(&scene, &watch, (TopicShape){.bytes = MIB}, ADAPTIVE "dryRun: true");
    assert_null(watch.facts);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_traffic_that_was_planned_for_starts_no_pass),
        cmocka_unit_test(a_burst_starts_a_pass_while_most_of_the_room_is_left),
        cmocka_unit_test(a_sweep_hides_no_burst),
        cmocka_unit_test(a_topic_that_no_pass_has_seen_counts_against_its_volume),
        cmocka_unit_test(a_dry_run_is_not_watched),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
