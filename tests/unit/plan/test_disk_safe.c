#include "tests/support/plan_asserts.h"

#define DISK_MESSAGE(scene) scene_condition((scene), "DiskSafe")->message

/* Two volumes of 400Mi with 240Mi each. Returns the replica that topic b gains beside topic a. */
static Replica *start_reassignment(Scene *scene) {
    scene_add_topic(scene, "a", (TopicShape){.bytes = 240 * MIB});
    Topic *moved = scene_add_topic(scene, "b", (TopicShape){.first_volume = 1, .bytes = 240 * MIB});
    return vec_push(&moved->partitions.items[0].replicas, {0, 10 * MIB, true});
}

static void a_new_replica_counts_at_its_final_size_from_the_first_pass(UNUSED_STATE) {
    SCENE(scene, 2, 400 * MIB);
    start_reassignment(&scene);
    const Plan *plan = scene_plan(&scene, ADAPTIVE "excludeTopics: [b]");
    assert_exactly(plan->volumes.items[0].budget_bytes, 80 * MIB);
    assert_int_equal(scene_condition(&scene, "DiskSafe")->status, STATUS_FALSE);
    assert_contains(DISK_MESSAGE(&scene), "reassignment");
    assert_contains(DISK_MESSAGE(&scene), "230Mi of topic b");
    assert_true(plan->urgent);
}

static void only_a_copy_that_outruns_the_sweep_is_trimmed_at_its_source(UNUSED_STATE) {
    SCENE(scene, 2, 400 * MIB);
    Replica *replica = start_reassignment(&scene);
    vec_foreach (topic, &scene.facts->topics)
        topic->settings[KEY_SEGMENT_BYTES].value = 10 * MIB;
    history_grow(scene.history);
    replica_set_copy_rate(scene.history->topics.items[1].partitions.items, replica, 50000);
    scene_plan(&scene, ADAPTIVE);
    assert_int_equal(scene_topic(&scene, "b")->trims.count, 0);
    assert_int_equal(scene_condition(&scene, "DiskSafe")->status, STATUS_TRUE);

    replica_set_copy_rate(scene.history->topics.items[1].partitions.items, replica, 2000000);
    scene_plan(&scene, ADAPTIVE);
    assert_near(scene_topic(&scene, "b")->trims.items[0].before, SCENE_RECORDS / 2.0);
    scene_add_group(&scene, "g", "b", 0.1);
    scene_plan(&scene, KEEP);
    assert_exactly(scene_topic(&scene, "b")->trims.items[0].before, SCENE_RECORDS / 10.0);
}

static void a_topics_own_delete_delay_counts_in_the_overshoot(UNUSED_STATE) {
    SCENE(scene, 1, 100 * GIB);
    Setting *delay =
        &scene_add_topic(&scene, "a", (TopicShape){.bytes = 40 * GIB, .age_ms = 2 * HOUR_MS})
             ->settings[KEY_FILE_DELETE_DELAY_MS];
    delay->value = 2 * HOUR_MS;
    scene_plan(&scene, ADAPTIVE);
    assert_between(LIMIT(&scene, "a"), 45 * GIB, 52 * GIB);
    delay->value = 6 * HOUR_MS;
    scene_plan(&scene, ADAPTIVE);
    assert_condition(&scene, "DiskSafe", STATUS_FALSE, "NothingFits");
    assert_contains(DISK_MESSAGE(&scene), "file.delete.delay.ms");
}

static void a_compacted_topic_is_named_once_it_has_really_grown(UNUSED_STATE) {
    SCENE(scene, 1, 100 * GIB);
    Topic *topic =
        scene_add_topic(&scene, "state", (TopicShape){.bytes = 30 * GIB, .age_ms = 3 * HOUR_MS});
    topic_set_config(topic, "cleanup.policy", "compact", true);
    Partition *log = topic->partitions.items;
    LEARNED(&scene, log)->watched_bytes = 20 * GIB;
    LEARNED(&scene, log)->watched_ms = 2 * HOUR_MS;
    LEARNED(&scene, log)->grown_bytes = GIB;
    scene_plan(&scene, ADAPTIVE);
    assert_condition(&scene, "DiskSafe", STATUS_TRUE, "Fits");
    LEARNED(&scene, log)->grown_bytes = 15 * GIB;
    scene_plan(&scene, ADAPTIVE);
    assert_condition(&scene, "DiskSafe", STATUS_FALSE, "Filling");
    assert_contains(DISK_MESSAGE(&scene), "topic state");
}

static void timestamps_in_the_future_do_not_hide_growth(UNUSED_STATE) {
    SCENE(scene, 1, 100 * GIB);
    Topic *topic = scene_add_topic(&scene, "a", (TopicShape){.bytes = 60 * GIB, .age_ms = DAY_MS});
    topic->settings[KEY_RETENTION_MS].value = HOUR_MS;
    LEARNED(&scene, &topic->partitions.items[0])->oldest_ms = SCENE_NOW_MS + 365 * DAY_MS;
    scene_plan(&scene, ADAPTIVE "excludeTopics: [a]");
    assert_condition(&scene, "DiskSafe", STATUS_FALSE, "Filling");
}

static void the_alarm_over_a_backlog_lasts_until_it_shrinks(UNUSED_STATE) {
    SCENE(scene, 1, 100 * GIB);
    scene_add_topic(&scene, "a", (TopicShape){.bytes = 60 * GIB});
    Position *position = scene_add_group(&scene, "g", "a", 0)->positions.items;
    LEARNED(&scene, &scene.facts->volumes.items[0])->alarm_backlog_bytes = 60 * GIB;
    scene_plan(&scene, KEEP);
    assert_condition(&scene, "DiskSafe", STATUS_FALSE, "Filling");
    position->offset = SCENE_RECORDS / 4;
    scene_plan(&scene, KEEP);
    assert_int_equal(scene_condition(&scene, "DiskSafe")->status, STATUS_TRUE);
}

static void a_volume_over_its_ceiling_has_no_time_left(UNUSED_STATE) {
    SCENE(scene, 1, 100 * GIB);
    scene_add_topic(&scene, "a", (TopicShape){.bytes = 100 * GIB});
    scene_add_topic(&scene, "audit", (TopicShape){.bytes = 13 * GIB, .age_ms = DAY_MS});
    const Plan *plan = scene_plan(&scene, ADAPTIVE "excludeTopics: [audit]");
    assert_exactly(plan->volumes.items[0].time_to_full_ms, 0);
    assert_condition(&scene, "DiskSafe", STATUS_FALSE, "OverCeiling");
}

static void what_was_not_measured_is_unknown(UNUSED_STATE) {
    SCENE(scene, 1, 100 * GIB);
    Topic *topic = scene_add_topic(&scene, "a", (TopicShape){.bytes = GIB});
    LEARNED(&scene, topic)->unmeasured = true;
    assert_true(scene_plan(&scene, ADAPTIVE)->urgent);
    assert_untouched(&scene, "a");
    assert_condition(&scene, "DiskSafe", STATUS_UNKNOWN, "Measuring");

    LEARNED(&scene, topic)->unmeasured = false;
    topic->partitions.items[0].replicas.items[0].bytes = UNKNOWN;
    scene.facts->sizes_error = text_copy("denied");
    assert_exactly(scene_plan(&scene, EVEN)->volumes.items[0].used_bytes, UNKNOWN);
    assert_exactly(scene_topic(&scene, "a")->deletes_bytes, UNKNOWN);
}

static void files_that_a_sweep_has_just_deleted_still_count_against_the_ceiling(UNUSED_STATE) {
    SCENE(scene, 1, 100 * GIB);
    Topic *topic =
        scene_add_topic(&scene, "a", (TopicShape){.bytes = 75 * GIB, .age_ms = 5 * HOUR_MS});
    topic->settings[KEY_SEGMENT_BYTES].value = 100 * MIB;
    Volume *volume = scene.facts->volumes.items;
    LEARNED(&scene, volume)->other_bytes = 0;
    volume->usable_bytes = 6 * GIB;
    scene_plan(&scene, ADAPTIVE);
    assert_int_equal(scene_condition(&scene, "DiskSafe")->status, STATUS_TRUE);
    volume->usable_bytes = 5 * GIB + 10 * MIB;
    scene_plan(&scene, ADAPTIVE);
    assert_int_equal(scene_condition(&scene, "DiskSafe")->status, STATUS_FALSE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_that_a_sweep_has_just_deleted_still_count_against_the_ceiling),
        cmocka_unit_test(a_new_replica_counts_at_its_final_size_from_the_first_pass),
        cmocka_unit_test(only_a_copy_that_outruns_the_sweep_is_trimmed_at_its_source),
        cmocka_unit_test(a_topics_own_delete_delay_counts_in_the_overshoot),
        cmocka_unit_test(a_compacted_topic_is_named_once_it_has_really_grown),
        cmocka_unit_test(timestamps_in_the_future_do_not_hide_growth),
        cmocka_unit_test(the_alarm_over_a_backlog_lasts_until_it_shrinks),
        cmocka_unit_test(a_volume_over_its_ceiling_has_no_time_left),
        cmocka_unit_test(what_was_not_measured_is_unknown),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
