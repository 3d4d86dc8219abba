#include "tests/support/plan_asserts.h"

#define READERS(fields) "consumers: {groups: [{match: [other]}, {match: ['flink*'], " fields "}]}\n"

constexpr int64_t HALF = SCENE_RECORDS / 2;
constexpr int64_t RECORDS_IN_HOUR = SCENE_RECORDS / 24;

/* A day of records, with a timestamp for each quarter of an hour. */
static Topic *add_day(Scene *scene) {
    Topic *topic = scene_add_topic(scene, "a", (TopicShape){.bytes = GIB, .age_ms = DAY_MS});
    PartitionHistory *log = LEARNED(scene, topic->partitions.items);
    log->timeline.count = 0;
    for (int quarter = 0; quarter < 96; quarter++)
        vec_push(&log->timeline,
                 {SCENE_NOW_MS - DAY_MS + quarter * HOUR_MS / 4, quarter * SCENE_RECORDS / 96});
    return topic;
}

static const PartitionPlan *partition_of(const Scene *scene) {
    return scene_topic(scene, "a")->partitions;
}

static void a_rewind_protects_what_was_read_and_is_no_lag(UNUSED_STATE) {
    SCENE(scene, 1, 100 * GIB);
    add_day(&scene);
    Group *group = scene_add_group(&scene, "flink-1", "a", 1);
    scene_plan(&scene, RULE("retention: 6h") READERS("rewind: 8h"));
    assert_held(&scene, "a", "Unread");
    assert_near(partition_of(&scene)->keep_from, 16 * RECORDS_IN_HOUR);
    assert_exactly(scene.plan->lags.items->records, 0);
    scene_plan(&scene, RULE("retention: 6h") READERS("rewind: 4h"));
    assert_exactly(scene_value(&scene, "a", KEY_RETENTION_MS), 6 * HOUR_MS);

    group->positions.items->offset = HALF;
    scene_plan(&scene, RULE("retention: 6h") READERS("rewind: 4h"));
    assert_near(partition_of(&scene)->keep_from, 8 * RECORDS_IN_HOUR);
    assert_exactly(scene.plan->lags.items->records, HALF);
}

static void what_the_timestamps_cannot_settle_is_protected_and_asked_for(UNUSED_STATE) {
    SCENE(scene, 1, 100 * GIB);
    LEARNED(&scene, add_day(&scene)->partitions.items)->timeline.count = 0;
    scene_add_group(&scene, "flink-1", "a", 0.5);
    scene_plan(&scene, RULE("retention: 6h") READERS("rewind: 4h"));
    assert_exactly(partition_of(&scene)->keep_from, 0);
    assert_true(partition_of(&scene)->wanted_ms > 0 && plan_is_in_doubt(scene.plan));
    scene_plan(&scene, RULE("retention: 6h") READERS("maxLag: 1h"));
    assert_exactly(partition_of(&scene)->keep_from, HALF);
    assert_exactly(partition_of(&scene)->wanted_ms, SCENE_NOW_MS - HOUR_MS);
}

static void a_reader_past_its_max_lag_gives_way_and_has_no_loss(UNUSED_STATE) {
    SCENE(scene, 1, 100 * GIB);
    add_day(&scene)->partitions.items->start = 10;
    scene_add_group(&scene, "flink-1", "a", 0);
    scene_plan(&scene, RULE("retention: 6h") READERS("maxLag: 1h"));
    assert_near(partition_of(&scene)->keep_from, 23 * RECORDS_IN_HOUR);
    assert_exactly(scene_value(&scene, "a", KEY_RETENTION_MS), 6 * HOUR_MS);
    assert_condition(&scene, "RecordsSafe", STATUS_TRUE, "Protected");
    scene_plan(&scene, RULE("retention: 6h") READERS("maxLag: 2d"));
    assert_held(&scene, "a", "Unread");
    assert_condition(&scene, "RecordsSafe", STATUS_FALSE, "RecordsLost");
}

static void the_strictest_when_full_wins_on_the_topics_that_it_reads(UNUSED_STATE) {
    SCENE(scene, 1, 100 * GIB);
    add_day(&scene);
    scene_add_topic(&scene, "b", (TopicShape){.bytes = GIB, .age_ms = DAY_MS});
    scene_add_group(&scene, "billing", "b", 1);
    scene_add_group(&scene, "flink-1", "a", 1);
    scene_plan(&scene, ADAPTIVE READERS("whenFull: KeepUnread"));
    assert_true(scene_topic(&scene, "a")->keeps_unread && !scene_topic(&scene, "b")->keeps_unread);
    scene_plan(&scene, KEEP READERS("whenFull: DropUnread"));
    assert_true(scene_topic(&scene, "a")->keeps_unread);
}

static void a_reader_whose_offsets_are_not_kept_is_still_guarded(UNUSED_STATE) {
    SCENE(scene, 1, 100 * GIB);
    add_day(&scene);
    json_object_set_new(scene.facts->broker_config, "offsets.retention.minutes", json_string("60"));
    scene_add_group(&scene, "flink-1", "a", 0);
    scene_plan(&scene, RULE("retention: 6h") READERS("keepOffsets: false"));
    assert_held(&scene, "a", "Unread");
    assert_condition(&scene, "OffsetsSafe", STATUS_FALSE, "OffsetsExpireFirst");
    assert_exactly(scene.plan->actions.count, 0);
    scene_plan(&scene, RULE("retention: 6h") READERS("keepOffsets: true"));
    assert_int_equal(scene.plan->actions.items->kind, ACTION_EXTEND_OFFSET);
}

static void a_position_that_was_never_in_the_log_is_abandoned_after_a_week(UNUSED_STATE) {
    SCENE(scene, 1, 100 * GIB);
    add_day(&scene)->partitions.items->start = 10;
    Kept *kept = &LEARNED(&scene, scene_add_group(&scene, "forgotten", "a", 0))->positions->kept;
    kept->stray_ms = SCENE_NOW_MS - 6 * DAY_MS;
    scene_plan(&scene, KEEP RULE("retention: 6h"));
    assert_held(&scene, "a", "Unread");
    kept->stray_ms = SCENE_NOW_MS - 7 * DAY_MS;
    scene_plan(&scene, KEEP RULE("retention: 6h"));
    assert_exactly(scene_value(&scene, "a", KEY_RETENTION_MS), 6 * HOUR_MS);
    assert_false(scene_topic(&scene, "a")->keeps_unread);
    assert_contains(scene.plan->reader_warnings.items[0],
                    "\"forgotten\" is taken to have abandoned");
    assert_condition(&scene, "RecordsSafe", STATUS_TRUE, "Protected");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rewind_protects_what_was_read_and_is_no_lag),
        cmocka_unit_test(what_the_timestamps_cannot_settle_is_protected_and_asked_for),
        cmocka_unit_test(a_reader_past_its_max_lag_gives_way_and_has_no_loss),
        cmocka_unit_test(the_strictest_when_full_wins_on_the_topics_that_it_reads),
        cmocka_unit_test(a_reader_whose_offsets_are_not_kept_is_still_guarded),
        cmocka_unit_test(a_position_that_was_never_in_the_log_is_abandoned_after_a_week),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
