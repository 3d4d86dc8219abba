#include "tests/support/plan_asserts.h"

/* A busy topic that holds that much of 100Gi, and idle ones that each have a reader. */
static Scene quiet_topics(int count, int64_t busy_bytes) {
    Scene scene = scene_new(1, 100 * GIB);
    scene_add_topic(&scene, "busy", (TopicShape){.bytes = busy_bytes, .age_ms = DAY_MS});
    for (int i = 0; i < count; i++) {
        AUTO_FREE char *name = text_format("quiet-%03d", i);
        scene_add_topic(&scene, name, (TopicShape){.bytes = MIB});
        scene_add_group(&scene, name, name, 1);
    }
    return scene;
}

static void a_quiet_topic_with_a_reader_has_room_for_a_burst(UNUSED_STATE) {
    SCOPED(scene_clear) Scene full = quiet_topics(400, 85 * GIB);
    scene_plan(&full, ADAPTIVE);
    assert_between(LIMIT(&full, "quiet-000"), 5 * GIB, 7 * GIB);
    assert_between(LIMIT(&full, "busy"), 78 * GIB, 80 * GIB);
    assert_condition(&full, "DiskSafe", STATUS_TRUE, "NeedsController");

    SCOPED(scene_clear) Scene roomy = quiet_topics(40, 20 * GIB);
    scene_plan(&roomy, ADAPTIVE);
    assert_near(LIMIT(&roomy, "quiet-000"), 30 * GIB);
    scene_plan(&roomy, ADAPTIVE RULE("maxBytes: 3Gi"));
    assert_exactly(LIMIT(&roomy, "quiet-000"), 3 * GIB);
}

static void the_start_of_a_burst_does_not_take_the_room_away(UNUSED_STATE) {
    SCOPED(scene_clear) Scene scene = quiet_topics(40, 85 * GIB);
    Topic *topic = facts_topic(scene.facts, "quiet-000");
    Partition *partition = topic->partitions.items;
    topic->settings[KEY_RETENTION_BYTES].value = 6 * GIB;
    LEARNED(&scene, partition)->bytes_per_second = 100000;
    LEARNED(&scene, partition)->steady_bytes_per_second = 0;
    scene_plan(&scene, ADAPTIVE);
    assert_exactly(LIMIT(&scene, "quiet-000"), 6 * GIB);
    LEARNED(&scene, partition)->steady_bytes_per_second = 100000;
    scene_plan(&scene, ADAPTIVE);
    assert_between(LIMIT(&scene, "quiet-000"), MIB, GIB);
}

static void what_was_read_of_a_burst_is_trimmed_or_else_cut_by_the_limit(UNUSED_STATE) {
    SCOPED(scene_clear) Scene scene = quiet_topics(40, 85 * GIB);
    Topic *topic = facts_topic(scene.facts, "quiet-000");
    Partition *partition = topic->partitions.items;
    topic->settings[KEY_RETENTION_BYTES].value = 6 * GIB;
    partition->replicas.items[0].bytes = 3 * GIB;
    LEARNED(&scene, partition)->oldest_ms = SCENE_NOW_MS - 6 * DAY_MS;
    scene_plan(&scene, ADAPTIVE);
    assert_exactly(LIMIT(&scene, "quiet-000"), 6 * GIB);
    assert_between(scene_topic(&scene, "quiet-000")->deletes_bytes, 2 * GIB, 3 * GIB);
    LEARNED(&scene, topic)->trim_denied = true;
    scene_plan(&scene, ADAPTIVE);
    assert_between(LIMIT(&scene, "quiet-000"), MIB, GIB);
}

static void a_backlog_is_dropped_only_near_the_ceiling(UNUSED_STATE) {
    SCENE(scene, 1, 100 * GIB);
    Topic *topic =
        scene_add_topic(&scene, "a", (TopicShape){.bytes = 88 * GIB, .age_ms = 3 * DAY_MS});
    scene_add_group(&scene, "g", "a", 0);
    scene_plan(&scene, ADAPTIVE);
    assert_exactly(scene_topic(&scene, "a")->deletes_bytes, 0);
    assert_between(LIMIT(&scene, "a"), 88 * GIB, 93 * GIB);
    topic->partitions.items[0].replicas.items[0].bytes = 94 * GIB;
    scene_plan(&scene, ADAPTIVE);
    assert_between(LIMIT(&scene, "a"), 90 * GIB, 93 * GIB);
    assert_condition(&scene, "RecordsSafe", STATUS_FALSE, "DiskFull");
}

static void a_backlog_is_not_dropped_for_segments_that_would_fill_the_disk_anyway(UNUSED_STATE) {
    SCENE(scene, 1, GIB);
    scene_add_topic(&scene, "behind", (TopicShape){.bytes = 250 * MIB});
    scene_add_topic(&scene, "thin",
                    (TopicShape){.partitions = 500, .bytes = 300 * KIB, .age_ms = 30 * SECOND_MS});
    scene_add_group(&scene, "g", "behind", 0);
    scene_plan(&scene, ADAPTIVE);
    assert_true(LIMIT(&scene, "behind") >= 250 * MIB);
    assert_condition(&scene, "DiskSafe", STATUS_FALSE, "Filling");
    assert_contains(scene_condition(&scene, "DiskSafe")->message, "topic thin has 500 partitions");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_quiet_topic_with_a_reader_has_room_for_a_burst),
        cmocka_unit_test(the_start_of_a_burst_does_not_take_the_room_away),
        cmocka_unit_test(what_was_read_of_a_burst_is_trimmed_or_else_cut_by_the_limit),
        cmocka_unit_test(a_backlog_is_dropped_only_near_the_ceiling),
        cmocka_unit_test(a_backlog_is_not_dropped_for_segments_that_would_fill_the_disk_anyway),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
