#include "tests/support/plan_asserts.h"

#define RETENTION(scene, topic) scene_value((scene), (topic), KEY_RETENTION_MS)

/* A day of records, kept for a day. */
static Topic *add_day(Scene *scene, const char *name) {
    Topic *topic =
        scene_add_topic(scene, name, (TopicShape){.partitions = 2, .bytes = GIB, .age_ms = DAY_MS});
    topic->settings[KEY_RETENTION_MS].value = DAY_MS;
    return topic;
}

static void r1_a_time_limit_waits_for_the_reader(UNUSED_STATE) {
    SCENE(scene, 1, 100 * GIB);
    add_day(&scene, "a");
    Group *group = scene_add_group(&scene, "billing", "a", 1);
    group->positions.items[1].offset = SCENE_RECORDS * 4 / 24;
    scene_plan(&scene, RULE("retention: 6h"));
    assert_untouched(&scene, "a");
    assert_contains(scene_topic(&scene, "a")->held.text,
                    "\"billing\" has unread records in partition 1");
    assert_contains(scene_condition(&scene, "RecordsSafe")->message, ", in 3h59m");

    /* Five minutes inside the new limit is no margin. */
    group->positions.items[1].offset = SCENE_RECORDS * (18 * 60 + 5) / 1440;
    scene_plan(&scene, RULE("retention: 6h"));
    assert_untouched(&scene, "a");
    group->positions.items[1].offset = SCENE_RECORDS * 23 / 24;
    scene_plan(&scene, RULE("retention: 6h"));
    assert_exactly(RETENTION(&scene, "a"), 6 * HOUR_MS);
    assert_exactly(scene_value(&scene, "a", KEY_SEGMENT_MS), 6 * HOUR_MS);
    assert_near(scene_topic(&scene, "a")->deletes_bytes, 1536 * MIB);
    assert_condition(&scene, "RecordsSafe", STATUS_TRUE, "Protected");
}

static void shorter_segments_wait_for_the_reader_too(UNUSED_STATE) {
    SCENE(scene, 1, 100 * GIB);
    add_day(&scene, "a")->settings[KEY_RETENTION_MS].value = 6 * HOUR_MS;
    scene_add_group(&scene, "billing", "a", 0.5);
    scene_plan(&scene, RULE("retention: 6h"));
    assert_untouched(&scene, "a");
    assert_contains(scene_topic(&scene, "a")->held.text, "segment.ms");
}

static void the_guard_can_be_turned_off_and_groups_excluded(UNUSED_STATE) {
    SCENE(scene, 1, 100 * GIB);
    add_day(&scene, "a");
    scene_add_group(&scene, "console-consumer-1", "a", 0);
    scene_plan(&scene, RULE("retention: 6h"));
    assert_exactly(RETENTION(&scene, "a"), 6 * HOUR_MS);
    scene_add_group(&scene, "billing", "a", 0);
    scene_plan(&scene, RULE("retention: 6h, guard: false"));
    assert_exactly(RETENTION(&scene, "a"), 6 * HOUR_MS);
    assert_condition(&scene, "RecordsSafe", STATUS_FALSE, "AtRisk");
}

static void a_partition_with_no_commit_or_one_past_the_end_is_unread(UNUSED_STATE) {
    SCENE(scene, 1, 100 * GIB);
    add_day(&scene, "a");
    Group *group = scene_add_group(&scene, "billing", "a", 1);
    group->positions.items[1].offset++;
    scene_plan(&scene, RULE("retention: 6h"));
    assert_held(&scene, "a", "Unread");
    group->positions.count = 1;
    scene_plan(&scene, RULE("retention: 6h"));
    assert_held(&scene, "a", "Unread");
}

static void r2_old_timestamps_are_at_risk_at_once(UNUSED_STATE) {
    SCENE(scene, 1, 100 * GIB);
    LEARNED(&scene, scene_add_topic(&scene, "a", (TopicShape){.bytes = GIB})->partitions.items)
        ->oldest_ms = SCENE_NOW_MS - 30 * DAY_MS;
    scene_add_group(&scene, "billing", "a", 0);
    scene_plan(&scene, RULE("retention: 7d"));
    assert_condition(&scene, "RecordsSafe", STATUS_FALSE, "AtRisk");
    assert_contains(scene_condition(&scene, "RecordsSafe")->message, "of topic a, now");
}

static void unknown_timestamps_prove_nothing(UNUSED_STATE) {
    SCENE(scene, 1, 100 * GIB);
    scene_add_topic(&scene, "a", (TopicShape){.bytes = GIB});
    scene_add_group(&scene, "billing", "a", 0.99);
    scene_plan(&scene, RULE("retention: 1d"));
    assert_untouched(&scene, "a");
    assert_condition(&scene, "RecordsSafe", STATUS_UNKNOWN, "TimestampsUnknown");
}

static void max_retention_rises_ahead_and_comes_back(UNUSED_STATE) {
    SCENE(scene, 1, 100 * GIB);
    Topic *topic = add_day(&scene, "a");
    Group *group = scene_add_group(&scene, "billing", "a", 0.1);
    scene_plan(&scene, RULE("retention: 1d, maxRetention: 7d"));
    assert_exactly(RETENTION(&scene, "a"), 7 * DAY_MS);
    assert_condition(&scene, "RecordsSafe", STATUS_TRUE, "Protected");
    topic->settings[KEY_RETENTION_MS].value = 7 * DAY_MS;
    vec_foreach (position, &group->positions)
        position->offset = SCENE_RECORDS * 3 / 10;
    scene_plan(&scene, RULE("retention: 1d, maxRetention: 7d"));
    assert_untouched(&scene, "a");
    vec_foreach (position, &group->positions)
        position->offset = SCENE_RECORDS * 9 / 10;
    scene_plan(&scene, RULE("retention: 1d, maxRetention: 7d"));
    assert_exactly(RETENTION(&scene, "a"), DAY_MS);
}

static void r6_wildcards_spare_what_holds_state(UNUSED_STATE) {
    SCENE(scene, 1, 100 * GIB);
    scene_add_topic(&scene, "__consumer_offsets", (TopicShape){0});
    scene_add_topic(&scene, "_schemas", (TopicShape){0});
    scene_add_topic(&scene, "century", (TopicShape){0})->settings[KEY_RETENTION_MS].value =
        36500 * DAY_MS;
    scene_add_topic(&scene, "events", (TopicShape){0})->settings[KEY_RETENTION_MS].value =
        UNLIMITED;
    scene_add_topic(&scene, "windows", (TopicShape){0})->traits.compacted = true;
    const Plan *plan = scene_plan(&scene, ADAPTIVE RULE("retention: 1d"));
    const char *const reasons[] = {"Internal", "Underscore", "KeptOnPurpose", "KeptOnPurpose",
                                   "Compacted"};
    for (size_t i = 0; i < COUNT_OF(reasons); i++) {
        assert_string_equal(reason_name(plan->topics.items[i].left_alone.code), reasons[i]);
        assert_false(topic_plan_sets(&plan->topics.items[i]));
    }
    plan = scene_plan(&scene, ADAPTIVE "topics: [{match: [__consumer_offsets, _schemas, century, "
                                       "events, windows], retention: 1d}]");
    for (size_t i = 0; i < COUNT_OF(reasons); i++)
        assert_int_equal(topic_plan_sets(&plan->topics.items[i]), i > 0);
}

static void r7_only_the_cuts_that_the_unknown_could_affect_are_held(UNUSED_STATE) {
    SCENE(scene, 1, 4 * GIB);
    add_day(&scene, "a")->partitions.items[1].unreadable = true;
    add_day(&scene, "b");
    add_day(&scene, "c");
    Group *group =
        vec_push(&scene.facts->groups, {.name = text_copy("g"), .error = text_copy("denied")});
    strings_add(&group->known_topics, "b");
    scene_plan(&scene, EVEN RULE("retention: 6h"));
    assert_held(&scene, "a", "PartitionUnreadable");
    assert_held(&scene, "b", "GroupUnreadable");
    assert_untouched(&scene, "a");
    assert_untouched(&scene, "b");
    assert_exactly(RETENTION(&scene, "c"), 6 * HOUR_MS);
    assert_between(LIMIT(&scene, "c"), 1, GIB);
    assert_int_equal(scene_condition(&scene, "RecordsSafe")->status, STATUS_UNKNOWN);

    strings_clear(&group->known_topics);
    scene_plan(&scene, RULE("retention: 6h"));
    assert_untouched(&scene, "c");
    scene_plan(&scene, RULE("retention: 6d"));
    assert_exactly(RETENTION(&scene, "c"), 6 * DAY_MS);
}

static void r8_a_trailing_marker_is_not_unread(UNUSED_STATE) {
    SCENE(scene, 1, 100 * GIB);
    Partition *partition =
        scene_add_topic(&scene, "a", (TopicShape){.bytes = GIB})->partitions.items;
    LEARNED(&scene, partition)->markers_from = SCENE_RECORDS - 1;
    scene_add_group(&scene, "g", "a", 1)->positions.items[0].offset--;
    scene_plan(&scene, RULE("retention: 1h"));
    assert_exactly(RETENTION(&scene, "a"), HOUR_MS);
    partition->start = partition->end;
    assert_int_equal(scene_plan(&scene, RULE("retention: 1h"))->losses.count, 0);
}

static void a_size_limit_drops_only_where_that_is_sure(UNUSED_STATE) {
    SCENE(scene, 1, 100 * GIB);
    Topic *topic =
        scene_add_topic(&scene, "a", (TopicShape){.bytes = 88 * GIB, .age_ms = 5 * DAY_MS});
    Position *position = scene_add_group(&scene, "g", "a", 1)->positions.items;
    position->offset = LEARNED(&scene, topic->partitions.items)->previous_end;
    scene_plan(&scene, ADAPTIVE);
    assert_near(LIMIT(&scene, "a"), 80 * GIB);
    assert_int_equal(scene_topic(&scene, "a")->trims.count, 0);

    /* A tenth of the records could be nearly all of the bytes. */
    position->offset = SCENE_RECORDS * 9 / 10;
    scene_plan(&scene, ADAPTIVE);
    assert_between(LIMIT(&scene, "a"), 88 * GIB, 89 * GIB);
    assert_near(scene_topic(&scene, "a")->trims.items[0].before, SCENE_RECORDS * (88 - 80.8) / 88);

    LEARNED(&scene, &topic->partitions.items[0])->trimmed_ms = SCENE_NOW_MS - MINUTE_MS;
    assert_int_equal(scene_plan(&scene, ADAPTIVE)->topics.items[0].trims.count, 0);
    LEARNED(&scene, &topic->partitions.items[0])->trimmed_ms = UNKNOWN;
    LEARNED(&scene, topic)->trim_denied = true;
    scene_plan(&scene, ADAPTIVE);
    assert_contains(scene_topic(&scene, "a")->held.text, "grant Delete");
    assert_true(LIMIT(&scene, "a") >= 88 * GIB);

    LEARNED(&scene, topic)->trim_denied = false;
    LEARNED(&scene, &topic->partitions.items[0])->marks[0] = (Mark){position->offset, 9 * GIB};
    scene_plan(&scene, ADAPTIVE);
    assert_near(LIMIT(&scene, "a"), 80 * GIB);
}

/* Three topics with the same traffic, of which the first has that much, all unread. */
static Scene backlog_of(int64_t bytes) {
    Scene scene = scene_new(1, 150 * GIB);
    scene_add_topic(&scene, "behind",
                    (TopicShape){.bytes = bytes, .age_ms = bytes / (20 * GIB) * DAY_MS});
    scene_add_topic(&scene, "read", (TopicShape){.bytes = 40 * GIB, .age_ms = 2 * DAY_MS});
    scene_add_topic(&scene, "unwatched", (TopicShape){.bytes = 40 * GIB, .age_ms = 2 * DAY_MS})
        ->settings[KEY_RETENTION_BYTES]
        .value = 40 * GIB;
    scene_add_group(&scene, "slow", "behind", 0);
    scene_add_group(&scene, "quick", "read", 1);
    return scene;
}

static void others_give_up_half_at_most_for_a_backlog(UNUSED_STATE) {
    SCOPED(scene_clear) Scene scene = backlog_of(80 * GIB);
    scene_plan(&scene, ADAPTIVE);
    /* All that the others and three segments leave under the ceiling of 142.5Gi, less a margin. */
    assert_near(LIMIT(&scene, "behind"), 76.5 * GIB);
    assert_near(LIMIT(&scene, "read"), 20 * GIB);
    assert_exactly(LIMIT(&scene, "unwatched"), 40 * GIB);
    assert_condition(&scene, "RecordsSafe", STATUS_FALSE, "DiskFull");
    assert_contains(scene_condition(&scene, "DiskSafe")->message,
                    "group \"slow\" costs other topics");
}

static void r9_keep_unread_never_lets_a_limit_reach_them(UNUSED_STATE) {
    SCOPED(scene_clear) Scene scene = backlog_of(100 * GIB);
    scene_plan(&scene, KEEP RULE("retention: 30d"));
    assert_exactly(LIMIT(&scene, "behind"), 150 * GIB);
    assert_exactly(LIMIT(&scene, "read"), 150 * GIB);
    assert_exactly(LIMIT(&scene, "unwatched"), 40 * GIB);
    assert_int_equal(scene_topic(&scene, "behind")->trims.count, 0);
    assert_int_equal(scene_topic(&scene, "read")->trims.count, 1);
    assert_condition(&scene, "RecordsSafe", STATUS_TRUE, "Protected");
    assert_condition(&scene, "DiskSafe", STATUS_FALSE, "Filling");
    assert_contains(scene_condition(&scene, "DiskSafe")->message, "would last a day");

    scene_plan(&scene,
               ADAPTIVE "topics: [{match: [behind], whenFull: KeepUnread}, {match: ['*']}]");
    assert_exactly(LIMIT(&scene, "behind"), 150 * GIB);
    assert_true(LIMIT(&scene, "read") < 20 * GIB);
}

static void max_bytes_is_not_cut_into_unread_records(UNUSED_STATE) {
    SCENE(scene, 1, 100 * GIB);
    scene_add_topic(&scene, "a", (TopicShape){.bytes = 10 * GIB, .age_ms = DAY_MS});
    Position *position = scene_add_group(&scene, "g", "a", 0)->positions.items;
    scene_plan(&scene, ADAPTIVE RULE("maxBytes: 1Gi"));
    assert_true(LIMIT(&scene, "a") >= 10 * GIB);
    assert_held(&scene, "a", "Unread");
    position->offset = SCENE_RECORDS;
    scene_plan(&scene, ADAPTIVE RULE("maxBytes: 1Gi"));
    assert_exactly(LIMIT(&scene, "a"), GIB);
}

static void min_retention_counts_as_unread(UNUSED_STATE) {
    SCENE(scene, 1, 100 * GIB);
    scene_add_topic(&scene, "a", (TopicShape){.bytes = 100 * GIB, .age_ms = 10 * DAY_MS});
    scene_plan(&scene, KEEP RULE("minRetention: 9d"));
    assert_exactly(LIMIT(&scene, "a"), UNLIMITED);
    assert_between(scene_topic(&scene, "a")->trims.items[0].before, 1, SCENE_RECORDS / 10.0);
}

static void a_loss_names_group_partition_and_offsets(UNUSED_STATE) {
    SCENE(scene, 1, 100 * GIB);
    add_day(&scene, "a")->partitions.items[1].start = 700;
    scene_add_group(&scene, "g", "a", 0.0005);
    scene_plan(&scene, ADAPTIVE);
    assert_condition(&scene, "RecordsSafe", STATUS_FALSE, "RecordsLost");
    assert_contains(scene_condition(&scene, "RecordsSafe")->message,
                    "offsets 500 to 699 of partition 1 of topic a");
}

static void originals_come_back_through_the_guard(UNUSED_STATE) {
    SCENE(scene, 1, 100 * GIB);
    Topic *topic = add_day(&scene, "a");
    json_object_set_new(scene.facts->broker_config, "log.retention.hours", json_string("1"));
    topic->settings[KEY_RETENTION_MS].overridden = true;
    topic->originals[KEY_RETENTION_MS] = (Original){.saved = true, .setting = {7 * DAY_MS, false}};
    topic->originals[KEY_RETENTION_BYTES] = (Original){.saved = true, .setting = {100 * MIB, true}};
    Group *group = scene_add_group(&scene, "g", "a", 0.5);
    scene_plan(&scene, ADAPTIVE "excludeTopics: [a]");
    assert_untouched(&scene, "a");
    vec_foreach (position, &group->positions)
        position->offset = SCENE_RECORDS;
    scene_plan(&scene, ADAPTIVE "excludeTopics: [a]");
    assert_int_equal(scene_topic(&scene, "a")->changes[KEY_RETENTION_MS].kind, CHANGE_UNSET);
    assert_exactly(RETENTION(&scene, "a"), HOUR_MS);
    assert_exactly(LIMIT(&scene, "a"), 100 * MIB);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(r1_a_time_limit_waits_for_the_reader),
        cmocka_unit_test(shorter_segments_wait_for_the_reader_too),
        cmocka_unit_test(the_guard_can_be_turned_off_and_groups_excluded),
        cmocka_unit_test(a_partition_with_no_commit_or_one_past_the_end_is_unread),
        cmocka_unit_test(r2_old_timestamps_are_at_risk_at_once),
        cmocka_unit_test(unknown_timestamps_prove_nothing),
        cmocka_unit_test(max_retention_rises_ahead_and_comes_back),
        cmocka_unit_test(r6_wildcards_spare_what_holds_state),
        cmocka_unit_test(r7_only_the_cuts_that_the_unknown_could_affect_are_held),
        cmocka_unit_test(r8_a_trailing_marker_is_not_unread),
        cmocka_unit_test(a_size_limit_drops_only_where_that_is_sure),
        cmocka_unit_test(others_give_up_half_at_most_for_a_backlog),
        cmocka_unit_test(r9_keep_unread_never_lets_a_limit_reach_them),
        cmocka_unit_test(max_bytes_is_not_cut_into_unread_records),
        cmocka_unit_test(min_retention_counts_as_unread),
        cmocka_unit_test(a_loss_names_group_partition_and_offsets),
        cmocka_unit_test(originals_come_back_through_the_guard),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
