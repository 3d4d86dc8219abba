#include "tests/support/plan_asserts.h"

#include "tests/support/random.h"

static void idle_replicas_share_the_budget_exactly(UNUSED_STATE) {
    const char *const specs[] = {EVEN, ADAPTIVE};
    for (size_t i = 0; i < COUNT_OF(specs); i++) {
        SCENE(scene, 1, 100 * GIB);
        scene_add_topic(&scene, "a", (TopicShape){.partitions = 40});
        scene_plan(&scene, specs[i]);
        assert_exactly(LIMIT(&scene, "a"), 2147483648);
        assert_exactly(scene_value(&scene, "a", KEY_SEGMENT_BYTES), 256 * MIB);
        assert_condition(&scene, "DiskSafe", STATUS_TRUE, "Fits");
        scene_add_topic(&scene, "b", (TopicShape){.partitions = 40});
        scene_plan(&scene, specs[i]);
        assert_exactly(LIMIT(&scene, "a"), GIB);
    }
}

static void segments_shrink_but_hold_a_batch(UNUSED_STATE) {
    SCENE(scene, 1, 8 * GIB);
    scene_add_topic(&scene, "a", (TopicShape){.partitions = 49});
    scene_add_topic(&scene, "big-batches", (TopicShape){0})->settings[KEY_MAX_MESSAGE_BYTES].value =
        20 * MIB;
    const Plan *plan = scene_plan(&scene, EVEN);
    assert_near(scene_value(&scene, "a", KEY_SEGMENT_BYTES), 0.016 * GIB);
    assert_exactly(scene_value(&scene, "big-batches", KEY_SEGMENT_BYTES), 40 * MIB);
    assert_between(plan->volumes.items[0].worst_case_bytes, 7 * GIB, 7.6 * GIB);
}

static void no_limit_holds_what_arrives_between_sweeps(UNUSED_STATE) {
    SCENE(scene, 1, 10 * GIB);
    scene_add_topic(&scene, "a", (TopicShape){.bytes = 3000000000, .age_ms = MINUTE_MS});
    scene_plan(&scene, ADAPTIVE);
    assert_condition(&scene, "DiskSafe", STATUS_FALSE, "NothingFits");
    assert_between(LIMIT(&scene, "a"), GIB, 8 * GIB);
}

static void heavy_traffic_shrinks_the_budget(UNUSED_STATE) {
    SCENE(scene, 1, 100 * GIB);
    scene_add_topic(&scene, "a", (TopicShape){.bytes = 70 * GIB, .age_ms = 20 * MINUTE_MS});
    const Plan *plan = scene_plan(&scene, ADAPTIVE);
    assert_between(LIMIT(&scene, "a"), 65 * GIB, 73 * GIB);
    assert_true(plan->volumes.items[0].worst_case_bytes <= 95 * GIB);
    assert_condition(&scene, "DiskSafe", STATUS_TRUE, "Fits");
}

static void what_is_not_sized_comes_off_the_budget(UNUSED_STATE) {
    SCENE(scene, 1, 100 * GIB);
    scene_add_topic(&scene, "a", (TopicShape){.partitions = 40});
    topic_set_config(scene_add_topic(&scene, "state", (TopicShape){.bytes = 40 * GIB}),
                     "cleanup.policy", "compact", true);
    assert_exactly(scene_plan(&scene, ADAPTIVE)->volumes.items[0].budget_bytes, 40 * GIB);
    assert_untouched(&scene, "state");

    /* Other files, and logs that we may not see. */
    scene.facts->volumes.items[0].usable_bytes = 45 * GIB;
    scene.facts->volumes.items[0].hidden_bytes = 5 * GIB;
    assert_exactly(scene_plan(&scene, ADAPTIVE)->volumes.items[0].budget_bytes, 25 * GIB);
    scene.history->volumes.items[0].other_bytes = 40 * GIB;
    scene_plan(&scene, ADAPTIVE);
    assert_untouched(&scene, "a");
    assert_condition(&scene, "DiskSafe", STATUS_FALSE, "NothingFits");
}

static void each_volume_is_sized_by_its_own_replicas(UNUSED_STATE) {
    SCENE(scene, 2, 130 * GIB);
    scene_add_topic(&scene, "both", (TopicShape){.replicas = 2});
    scene_add_topic(&scene, "crowded", (TopicShape){.partitions = 12});
    scene_add_topic(&scene, "roomy", (TopicShape){.partitions = 2, .first_volume = 1});
    scene_plan(&scene, EVEN);
    assert_exactly(LIMIT(&scene, "crowded"), 8 * GIB);
    assert_exactly(LIMIT(&scene, "both"), 8 * GIB);
    assert_exactly(LIMIT(&scene, "roomy"), 48 * GIB);
}

static void capacity_is_the_smaller_of_claim_and_report(UNUSED_STATE) {
    SCENE(scene, 1, 200 * GIB);
    scene_add_topic(&scene, "a", (TopicShape){0});
    scene.facts->volumes.items[0].total_bytes = 100 * GIB;
    scene_plan(&scene, EVEN);
    assert_exactly(LIMIT(&scene, "a"), 80 * GIB);
    scene.facts->volumes.items[0].total_bytes = scene.facts->volumes.items[0].claim_bytes = UNKNOWN;
    scene_plan(&scene, EVEN);
    assert_held(&scene, "a", "CapacityUnknown");
    assert_condition(&scene, "DiskSafe", STATUS_UNKNOWN, "CapacityUnknown");
}

static void a_replica_that_is_down_counts_as_its_live_copy(UNUSED_STATE) {
    SCENE(scene, 3, 100 * GIB);
    scene.facts->volumes.items[2].claim_bytes = 50 * GIB;
    scene_add_topic(&scene, "a", (TopicShape){.replicas = 3});
    Topic *other = scene_add_topic(&scene, "other", (TopicShape){.replicas = 3, .bytes = 10 * GIB});
    for (size_t i = 1; i < 3; i++) {
        scene.facts->volumes.items[i].offline = true;
        other->partitions.items[0].replicas.items[i].bytes = UNKNOWN;
    }
    scene_plan(&scene, ADAPTIVE "excludeTopics: [other]");
    assert_exactly(LIMIT(&scene, "a"), 30 * GIB);
}

static void old_segments_lower_the_limit_before_the_ceiling(UNUSED_STATE) {
    SCENE(scene, 1, 100 * GIB);
    scene_add_topic(&scene, "a",
                    (TopicShape){.partitions = 50, .bytes = 94 * GIB / 50, .age_ms = 6 * HOUR_MS});
    scene_plan(&scene, ADAPTIVE);
    assert_between(50 * (LIMIT(&scene, "a") + GIB), 85 * GIB, 95 * GIB);
}

static void old_segments_are_still_counted_after_a_restart(UNUSED_STATE) {
    SCENE(scene, 1, 100 * GIB);
    Topic *topic = scene_add_topic(
        &scene, "a", (TopicShape){.partitions = 50, .bytes = 94 * GIB / 50, .age_ms = 6 * HOUR_MS});
    topic->originals[KEY_SEGMENT_BYTES] = (Original){.saved = true, .setting = {GIB, false}};
    topic->settings[KEY_SEGMENT_BYTES] = (Setting){200 * MIB, true};
    topic->sized_ms = SCENE_NOW_MS - HOUR_MS;
    scene_plan(&scene, ADAPTIVE);
    assert_between(50 * (LIMIT(&scene, "a") + GIB), 85 * GIB, 95 * GIB);

    topic->sized_ms = SCENE_NOW_MS - 7 * HOUR_MS; /* all that it holds came later */
    scene_plan(&scene, ADAPTIVE);
    assert_near(50 * LIMIT(&scene, "a"), 80 * GIB);
}

static void space_goes_where_the_data_is(UNUSED_STATE) {
    SCENE(scene, 1, 100 * GIB);
    scene_add_topic(&scene, "busy", (TopicShape){.bytes = 72 * GIB, .age_ms = 2 * DAY_MS});
    scene_add_topic(&scene, "quiet", (TopicShape){.bytes = 18 * GIB, .age_ms = 2 * DAY_MS});
    scene_plan(&scene, ADAPTIVE);
    assert_near(LIMIT(&scene, "busy"), 64 * GIB);
    assert_near(LIMIT(&scene, "quiet"), 16 * GIB);
    scene_plan(&scene, ADAPTIVE "topics: [{match: [busy], weight: 1.5}, {match: ['*']}]");
    assert_near(LIMIT(&scene, "busy"), 6 * LIMIT(&scene, "quiet"));
}

static void the_example_in_the_manual_is_right(UNUSED_STATE) {
    SCENE(scene, 1, 100 * GIB);
    scene_add_topic(&scene, "clicks",
                    (TopicShape){.partitions = 2, .bytes = 42 * GIB, .age_ms = 3 * DAY_MS});
    scene_add_topic(&scene, "orders",
                    (TopicShape){.partitions = 2, .bytes = 21 * GIB / 2, .age_ms = 3 * DAY_MS});
    scene_add_topic(&scene, "state", (TopicShape){.bytes = 10 * GIB})->traits.compacted = true;
    vec_foreach (topic, &scene.facts->topics)
        topic->settings[KEY_SEGMENT_BYTES].value = 512 * MIB;
    const Plan *plan = scene_plan(&scene, ADAPTIVE);
    assert_near(LIMIT(&scene, "clicks"), 28 * GIB);
    assert_near(scene_value(&scene, "orders", KEY_SEGMENT_BYTES), 896 * MIB);
    assert_between(plan->volumes.items[0].worst_case_bytes, 84.2 * GIB, 84.35 * GIB);
}

static void one_hot_partition_is_not_cut_while_there_is_room(UNUSED_STATE) {
    SCENE(scene, 1, 100 * GIB);
    Topic *topic = scene_add_topic(&scene, "a",
                                   (TopicShape){.partitions = 20, .bytes = GIB, .age_ms = DAY_MS});
    topic->partitions.items[3].replicas.items[0].bytes = 50 * GIB;
    scene_plan(&scene, ADAPTIVE);
    assert_true(LIMIT(&scene, "a") >= 50 * GIB);
    assert_exactly(scene_topic(&scene, "a")->deletes_bytes, 0);
    assert_condition(&scene, "DiskSafe", STATUS_TRUE, "NeedsController");
}

static void lying_timestamps_win_little(UNUSED_STATE) {
    SCENE(scene, 1, 100 * GIB);
    scene_add_topic(&scene, "honest", (TopicShape){.bytes = 70 * GIB, .age_ms = DAY_MS});
    LEARNED(&scene,
            scene_add_topic(&scene, "liar", (TopicShape){.bytes = 70 * GIB, .age_ms = DAY_MS})
                ->partitions.items)
        ->oldest_ms = SCENE_NOW_MS - 1;
    scene_plan(&scene, ADAPTIVE);
    assert_true(LIMIT(&scene, "honest") >= 26 * GIB);
}

static void a_tiered_topic_is_sized_locally_and_never_trimmed(UNUSED_STATE) {
    SCENE(scene, 1, 100 * GIB);
    Topic *topic = scene_add_topic(&scene, "a", (TopicShape){.bytes = 90 * GIB, .age_ms = DAY_MS});
    topic->traits.tiered = true;
    scene_add_group(&scene, "g", "a", 0.5);
    scene_plan(&scene, KEEP);
    assert_near(scene_value(&scene, "a", KEY_LOCAL_RETENTION_BYTES), 80 * GIB);
    assert_exactly(LIMIT(&scene, "a"), UNLIMITED);
    assert_int_equal(scene_topic(&scene, "a")->trims.count, 0);
    topic->settings[KEY_RETENTION_BYTES].value = 50 * GIB;
    scene_plan(&scene, KEEP);
    assert_exactly(scene_value(&scene, "a", KEY_LOCAL_RETENTION_BYTES), SAME_AS_TOTAL);
    assert_condition(&scene, "RecordsSafe", STATUS_UNKNOWN, "SizesUnknown");
}

static void a_topic_whose_limit_cannot_be_set_counts_as_not_sized(UNUSED_STATE) {
    SCENE(scene, 1, 100 * GIB);
    scene_add_topic(&scene, "a", (TopicShape){0});
    LEARNED(&scene, scene_add_topic(&scene, "refuses", (TopicShape){.bytes = 60 * GIB}))
        ->write_failed = true;
    scene_plan(&scene, EVEN);
    assert_exactly(LIMIT(&scene, "a"), 20 * GIB);
    assert_exactly(LIMIT(&scene, "refuses"), 40 * GIB);
    assert_condition(&scene, "DiskSafe", STATUS_FALSE, "NotEnforced");
}

static void without_sizes_even_works_and_adaptive_holds(UNUSED_STATE) {
    SCENE(scene, 1, 100 * GIB);
    scene_add_topic(&scene, "a", (TopicShape){.bytes = UNKNOWN});
    scene.facts->sizes_error = text_copy("grant Describe on the Cluster");
    scene_plan(&scene, EVEN);
    assert_exactly(LIMIT(&scene, "a"), 80 * GIB);
    scene_plan(&scene, ADAPTIVE);
    assert_untouched(&scene, "a");
    assert_contains(scene_topic(&scene, "a")->held.text, "grant Describe on the Cluster");
    assert_condition(&scene, "DiskSafe", STATUS_UNKNOWN, "SizesUnknown");
}

static void many_full_replicas_get_fewer_and_larger_segments(UNUSED_STATE) {
    SCENE(scene, 1, 4000 * GIB);
    scene_add_topic(&scene, "a", (TopicShape){.partitions = 4000, .bytes = 700 * MIB})
        ->settings[KEY_SEGMENT_BYTES]
        .value = 100 * MIB;
    scene_plan(&scene, EVEN);
    int64_t segments =
        4000 * (LIMIT(&scene, "a") / scene_value(&scene, "a", KEY_SEGMENT_BYTES) + 1);
    assert_between(segments, 8000, 16000);
    assert_condition(&scene, "DiskSafe", STATUS_TRUE, "Fits");
}

static void an_unsized_topic_that_fills_the_disk_is_named_in_time(UNUSED_STATE) {
    SCENE(scene, 1, 100 * GIB);
    scene_add_topic(&scene, "audit", (TopicShape){.bytes = 60 * GIB, .age_ms = DAY_MS});
    scene_plan(&scene, ADAPTIVE RULE("retention: forever"));
    assert_condition(&scene, "DiskSafe", STATUS_FALSE, "Filling");
    assert_contains(scene_condition(&scene, "DiskSafe")->message, "in 14h: topic audit");
}

static Scene random_idle_cluster(Random *random) {
    int volumes = (int)random_between(random, 1, 5);
    Scene scene = scene_new(volumes, 0);
    vec_foreach (volume, &scene.facts->volumes)
        volume->claim_bytes = random_between(random, GIB, 2000 * GIB);
    for (int64_t i = 0, topics = random_between(random, 1, 20); i < topics; i++) {
        AUTO_FREE char *name = text_format("t%02d", (int)i);
        int first = (int)random_between(random, 0, volumes - 1);
        scene_add_topic(&scene, name,
                        (TopicShape){(int)random_between(random, 1, 30),
                                     (int)random_between(random, 1, volumes - first), (size_t)first,
                                     0, 0});
    }
    return scene;
}

static void on_any_idle_cluster_the_strategies_agree_and_then_rest(UNUSED_STATE) {
    for (uint64_t first = random_seed(), seed = first; seed < first + 200; seed++) {
        SCOPED(scene_clear) Scene scene = random_idle_cluster(&(Random){seed});
        AUTO_FREE int64_t *even = NEW_ARRAY(int64_t, scene.facts->topics.count);
        const Plan *plan =
            scene_plan(&scene, EVEN "topics: [{match: ['*1'], weight: 3}, {match: ['*']}]");
        for (size_t i = 0; i < plan->topics.count; i++)
            even[i] = topic_plan_value(&plan->topics.items[i], KEY_RETENTION_BYTES);
        plan = scene_plan(&scene, ADAPTIVE "topics: [{match: ['*1'], weight: 3}, {match: ['*']}]");
        for (size_t i = 0; i < plan->topics.count; i++) {
            assert_between(topic_plan_value(&plan->topics.items[i], KEY_RETENTION_BYTES), even[i],
                           (double)even[i] * 1.0001);
            for (int key = 0; key < WRITTEN_KEY_COUNT; key++)
                scene.facts->topics.items[i].settings[key].value =
                    topic_plan_value(&plan->topics.items[i], key);
        }
        vec_foreach (volume, &plan->volumes)
            assert_true(volume->worst_case_bytes <= volume->ceiling_bytes);
        plan = scene_plan(&scene, ADAPTIVE "topics: [{match: ['*1'], weight: 3}, {match: ['*']}]");
        vec_foreach (topic, &plan->topics)
            assert_false(topic_plan_sets(topic));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(idle_replicas_share_the_budget_exactly),
        cmocka_unit_test(segments_shrink_but_hold_a_batch),
        cmocka_unit_test(no_limit_holds_what_arrives_between_sweeps),
        cmocka_unit_test(heavy_traffic_shrinks_the_budget),
        cmocka_unit_test(what_is_not_sized_comes_off_the_budget),
        cmocka_unit_test(each_volume_is_sized_by_its_own_replicas),
        cmocka_unit_test(capacity_is_the_smaller_of_claim_and_report),
        cmocka_unit_test(a_replica_that_is_down_counts_as_its_live_copy),
        cmocka_unit_test(old_segments_lower_the_limit_before_the_ceiling),
        cmocka_unit_test(old_segments_are_still_counted_after_a_restart),
        cmocka_unit_test(space_goes_where_the_data_is),
        cmocka_unit_test(the_example_in_the_manual_is_right),
        cmocka_unit_test(one_hot_partition_is_not_cut_while_there_is_room),
        cmocka_unit_test(lying_timestamps_win_little),
        cmocka_unit_test(a_tiered_topic_is_sized_locally_and_never_trimmed),
        cmocka_unit_test(a_topic_whose_limit_cannot_be_set_counts_as_not_sized),
        cmocka_unit_test(without_sizes_even_works_and_adaptive_holds),
        cmocka_unit_test(many_full_replicas_get_fewer_and_larger_segments),
        cmocka_unit_test(an_unsized_topic_that_fills_the_disk_is_named_in_time),
        cmocka_unit_test(on_any_idle_cluster_the_strategies_agree_and_then_rest),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
