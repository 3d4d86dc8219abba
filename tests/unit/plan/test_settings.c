/* What a wildcard takes, and the settings that must be valid together. */
#include "controller/model/snapshot/read.h"
#include "tests/support/plan_asserts.h"
#include "tests/support/whole_json.h"

static Topic *add_tiered(Scene *scene) {
    Topic *topic = scene_add_topic(scene, "a", (TopicShape){.bytes = MIB});
    topic_set_config(topic, "remote.storage.enable", "true", true);
    return topic;
}

static void a_wildcard_leaves_the_topics_of_streams_and_cruise_control(UNUSED_STATE) {
    static const char *const names[] = {"a-KTABLE-FK-JOIN-SUBSCRIPTION-RESPONSE-0000000014-topic",
                                        "a-join-subscription-registration-topic",
                                        "a-join-subscription-response-topic",
                                        "a-store-changelog",
                                        "a-store-repartition",
                                        "strimzi.cruisecontrol.metrics"};
    SCENE(scene, 1, 100 * GIB);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        scene_add_topic(&scene, names[i], (TopicShape){.bytes = GIB});
    scene_add_topic(&scene, "the-changelog-of-orders", (TopicShape){0});
    const Plan *plan = scene_plan(&scene, ADAPTIVE RULE("retention: 1h"));
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_untouched(&scene, names[i]);
    assert_near(plan->volumes.items[0].unsized_bytes, 6 * GIB);
    assert_exactly(scene_value(&scene, "the-changelog-of-orders", KEY_RETENTION_MS), HOUR_MS);
}

static void a_long_limit_spares_a_topic_only_if_it_is_the_topics_own(UNUSED_STATE) {
    SCENE(scene, 1, GIB);
    Topic *topic = scene_add_topic(&scene, "a", (TopicShape){0});
    const Setting year = {365 * DAY_MS, true};
    topic->settings[KEY_RETENTION_MS] = year;
    assert_null(scene_plan(&scene, RULE("retention: 1h"))->topics.items->rule);
    topic->originals[KEY_RETENTION_MS] = (Original){true, {7 * DAY_MS, false}, false};
    assert_non_null(scene_plan(&scene, RULE("retention: 1h"))->topics.items->rule);
    topic->originals[KEY_RETENTION_MS].saved = topic->settings[KEY_RETENTION_MS].overridden = false;
    assert_non_null(scene_plan(&scene, RULE("retention: 1h"))->topics.items->rule);
}

static void segments_hold_a_fetch_that_is_unknown_or_has_grown(UNUSED_STATE) {
    SCENE(scene, 1, 200 * MIB);
    Topic *topic = scene_add_topic(&scene, "a", (TopicShape){0});
    scene.facts->broker_config_error = text_copy("denied");
    scene_plan(&scene, ADAPTIVE);
    assert_exactly(scene_value(&scene, "a", KEY_SEGMENT_BYTES), 55 * MIB);

    json_object_set_new(scene.facts->broker_config, "replica.fetch.max.bytes",
                        json_integer(10 * MIB));
    scene.facts->volumes.items->claim_bytes = UNKNOWN;
    topic->settings[KEY_SEGMENT_BYTES] = (Setting){4 * MIB, true};
    topic->originals[KEY_SEGMENT_BYTES] = (Original){true, {GIB, false}, false};
    assert_false(scene_plan(&scene, ADAPTIVE)->topics.items->sized);
    assert_exactly(scene_value(&scene, "a", KEY_SEGMENT_BYTES), 10 * MIB);
}

static void a_limit_stops_at_a_local_one_that_a_kafka_topic_sets(UNUSED_STATE) {
    SCENE(scene, 1, GIB);
    Topic *topic = add_tiered(&scene);
    topic->settings[KEY_LOCAL_RETENTION_MS] = (Setting){DAY_MS, true};
    topic->pinned[KEY_LOCAL_RETENTION_MS] = true;
    scene_plan(&scene, RULE("retention: 1h"));
    assert_exactly(scene_value(&scene, "a", KEY_RETENTION_MS), DAY_MS);
    assert_exactly(scene_value(&scene, "a", KEY_LOCAL_RETENTION_MS), DAY_MS);
    assert_held(&scene, "a", "Owned");
}

static void an_original_that_is_no_longer_valid_waits(UNUSED_STATE) {
    SCENE(scene, 1, GIB);
    Topic *topic = add_tiered(&scene);
    topic->settings[KEY_RETENTION_BYTES] = (Setting){GIB, true};
    topic->settings[KEY_LOCAL_RETENTION_BYTES] = (Setting){100 * MIB, true};
    topic->originals[KEY_LOCAL_RETENTION_BYTES] = (Original){true, {2 * GIB, true}, false};
    scene_plan(&scene, "excludeTopics: [a]");
    assert_untouched(&scene, "a");
    assert_held(&scene, "a", "Conflicts");
}

static void a_default_is_not_set_below_the_local_one(UNUSED_STATE) {
    SCENE(scene, 1, GIB);
    json_object_set_new(scene.facts->broker_config, "log.local.retention.ms", json_integer(DAY_MS));
    scene.facts->defaults = json_pack("{s:{}}", "log.retention.ms");
    const Plan *plan = scene_plan(&scene, "brokerDefaults: {retention: 1h}");
    assert_contains(plan->defaults.items->held.text, "log.local.retention.ms");
    plan = scene_plan(&scene, "brokerDefaults: {retention: 1d}");
    assert_int_equal(plan->defaults.items->kind, CHANGE_SET);
}

static void tiering_that_only_writes_or_only_reads_is_not_sized(UNUSED_STATE) {
    static const char *const cases[][3] = {
        {"remote.storage.enable", "remote.log.copy.disable", "true"},
        {"redpanda.remote.write", "redpanda.remote.read", "false"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCENE(scene, 1, 100 * GIB);
        Topic *topic = scene_add_topic(&scene, "a", (TopicShape){.bytes = 90 * GIB});
        topic_set_config(topic, cases[i][1], cases[i][2], true);
        topic_set_config(topic, cases[i][0], "true", true);
        LEARNED(&scene, topic)->least_segment_bytes = 16 * MIB;
        AUTO_JSON *json = snapshot_to_json(scene.history);
        Snapshot snapshot = {scene.facts, scene.history};
        snapshot_clear(&snapshot);
        assert_true(snapshot_from_json(json, &snapshot, nullptr));
        scene = (Scene){snapshot.facts, .history = snapshot.history};
        assert_int_equal(scene.history->topics.items->least_segment_bytes, 16 * MIB);
        scene_plan(&scene, ADAPTIVE);
        assert_untouched(&scene, "a");
        assert_held(&scene, "a", "TieringIncomplete");
    }
}

static void a_total_limit_of_ours_leaves_a_topic_that_a_vendor_tiers(UNUSED_STATE) {
    SCENE(scene, 1, 100 * GIB);
    Topic *topic = scene_add_topic(&scene, "a", (TopicShape){.bytes = GIB});
    topic_set_config(topic, "redpanda.remote.write", "true", true);
    topic->settings[KEY_RETENTION_BYTES] = (Setting){80 * GIB, true};
    topic->originals[KEY_RETENTION_BYTES] = (Original){true, {UNLIMITED, false}, false};
    scene_plan(&scene, ADAPTIVE);
    assert_exactly(LIMIT(&scene, "a"), UNLIMITED);
    assert_near(scene_value(&scene, "a", KEY_REDPANDA_LOCAL_BYTES), 80 * GIB);

    topic->settings[KEY_REDPANDA_LOCAL_BYTES] = (Setting){80 * GIB, true};
    topic->originals[KEY_REDPANDA_LOCAL_BYTES] = topic->originals[KEY_RETENTION_BYTES];
    scene_plan(&scene, "excludeTopics: [a]");
    assert_int_equal(scene_topic(&scene, "a")->changes[KEY_REDPANDA_LOCAL_BYTES].kind,
                     CHANGE_UNSET);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wildcard_leaves_the_topics_of_streams_and_cruise_control),
        cmocka_unit_test(a_long_limit_spares_a_topic_only_if_it_is_the_topics_own),
        cmocka_unit_test(segments_hold_a_fetch_that_is_unknown_or_has_grown),
        cmocka_unit_test(a_limit_stops_at_a_local_one_that_a_kafka_topic_sets),
        cmocka_unit_test(an_original_that_is_no_longer_valid_waits),
        cmocka_unit_test(a_default_is_not_set_below_the_local_one),
        cmocka_unit_test(tiering_that_only_writes_or_only_reads_is_not_sized),
        cmocka_unit_test(a_total_limit_of_ours_leaves_a_topic_that_a_vendor_tiers),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
