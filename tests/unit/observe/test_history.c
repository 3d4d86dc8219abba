#include "tests/support/plan_asserts.h"

#include "controller/apply/writes.h"
#include "controller/observe/history.h"
#include "controller/plan/questions.h"

constexpr int64_t PASS_MS = 30 * SECOND_MS;
static const Policy POLICY = {.interval_ms = PASS_MS};

/* One topic with one partition, that much later. */
static Scene later(int64_t after_ms, int64_t start, int64_t end, int64_t bytes) {
    Scene scene = scene_new(1, 100 * GIB);
    scene.snapshot->now_ms += after_ms;
    scene.snapshot->previous_ms = UNKNOWN;
    Partition *partition =
        scene_add_topic(&scene, "a", (TopicShape){.bytes = bytes})->partitions.items;
    partition->start = start;
    partition->end = end;
    return scene;
}
#define LATER(name, ...) SCOPED(scene_clear) Scene name = later(__VA_ARGS__)

static Partition *partition_of(const Scene *scene) {
    return scene->snapshot->topics.items[0].partitions.items;
}

static void a_sweep_hides_no_traffic(UNUSED_STATE) {
    LATER(first, 0, 0, 1000, 1000000);
    LATER(second, PASS_MS, 0, 1300, 1300000);
    LATER(swept, 2 * PASS_MS, 1000, 1600, 600000);
    history_carry(&POLICY, nullptr, first.snapshot);
    history_carry(&POLICY, first.snapshot, second.snapshot);
    history_carry(&POLICY, second.snapshot, swept.snapshot);
    assert_exactly(partition_of(&second)->bytes_per_second, 10000);
    assert_near(partition_of(&swept)->bytes_per_second, 10000);
}

static void a_pass_right_after_another_is_no_burst(UNUSED_STATE) {
    LATER(first, 0, 0, 1000, 1000000);
    LATER(second, PASS_MS, 0, 1300, 1300000);
    LATER(at_once, PASS_MS + 5, 0, 1400, 1400000);
    history_carry(&POLICY, first.snapshot, second.snapshot);
    history_carry(&POLICY, second.snapshot, at_once.snapshot);
    assert_exactly(partition_of(&at_once)->bytes_per_second, 10000);
}

static void a_recreated_topic_inherits_nothing(UNUSED_STATE) {
    LATER(first, 0, 0, 1000, 1000000);
    LATER(second, PASS_MS, 0, 5000, 5000000);
    vec_push(&partition_of(&first)->timeline, {SCENE_NOW_MS, 10});
    second.snapshot->topics.items[0].id = text_copy("new");
    history_carry(&POLICY, first.snapshot, second.snapshot);
    assert_int_equal(partition_of(&second)->timeline.count, 0);
}

static void records_that_shrink_after_a_trim_are_no_burst(UNUSED_STATE) {
    LATER(first, 0, 500, 1000, 100000000);
    LATER(second, PASS_MS, 500, 1010, 101000000);
    LATER(shrunk, 2 * PASS_MS, 500, 11010, 102000000);
    history_carry(&POLICY, first.snapshot, second.snapshot);
    partition_of(&second)->trimmed_bytes = 50000000;
    history_carry(&POLICY, second.snapshot, shrunk.snapshot);
    assert_between(partition_of(&shrunk)->bytes_per_second, 33000, 42000);
}

/* A group at 100 of 1,000 records. A pass later the log starts at 5,000, and the group is at its
 * end. */
static const Plan *overrun_reader(Scene *before, Scene *after, const char *spec) {
    partition_of(before)->oldest_ms = SCENE_NOW_MS - HOUR_MS;
    scene_add_group(before, "g", before->snapshot->topics.items[0].name, 0.1);
    scene_add_group(after, "g", after->snapshot->topics.items[0].name, 1);
    scene_plan(after, spec);
    history_carry(after->policy, before->snapshot, after->snapshot);
    return scene_plan(after, spec);
}

static void a_limit_that_passes_the_last_commit_is_a_possible_loss(UNUSED_STATE) {
    LATER(before, 0, 0, 1000, MIB);
    LATER(after, PASS_MS, 5000, 6000, MIB);
    after.snapshot->topics.items[0].settings[KEY_RETENTION_BYTES].value = MIB;
    const Plan *plan = overrun_reader(&before, &after, RULE("retention: 7d"));
    assert_int_equal(plan->losses.count, 1);
    assert_condition(&after, "RecordsSafe", STATUS_FALSE, "RecordsPossiblyLost");
    assert_contains(scene_condition(&after, "RecordsSafe")->message, "offsets 100 to 4999");
}

static void a_client_that_deletes_what_it_has_read_loses_nothing(UNUSED_STATE) {
    LATER(before, 0, 0, 1000, MIB);
    LATER(after, PASS_MS, 5000, 6000, MIB);
    overrun_reader(&before, &after, RULE("retention: 7d"));
    assert_condition(&after, "RecordsSafe", STATUS_TRUE, "Protected");
}

static void deleted_records_within_min_retention_are_a_loss(UNUSED_STATE) {
    LATER(before, 0, 0, 1000, MIB);
    LATER(after, PASS_MS, 50, 1000, MIB);
    const Plan *plan = overrun_reader(&before, &after, RULE("minRetention: 1d"));
    assert_string_equal(plan->losses.items[0].reader, "minRetention");
    assert_condition(&after, "RecordsSafe", STATUS_FALSE, "RecordsLost");
    assert_contains(scene_condition(&after, "RecordsSafe")->message, "offsets 0 to 49");
}

/* Answers as a log would whose records came evenly over the last day. Returns how many there were.
 */
static size_t answer_all(Scene *scene) {
    size_t count = 0;
    scene_plan(scene, RULE("retention: 7d"));
    for (int round = 0; round < MOST_QUESTION_ROUNDS; round++) {
        Questions questions = questions_for(scene->policy, scene->snapshot);
        vec_foreach (question, &questions) {
            int64_t since_ms = question->about - (SCENE_NOW_MS - DAY_MS);
            if (question->kind == QUESTION_TAIL)
                question_answer_tail(question, true);
            else
                question_answer(question, since_ms < 0 ? 0 : since_ms * SCENE_RECORDS / DAY_MS,
                                SCENE_NOW_MS - DAY_MS);
        }
        count += questions.count;
        vec_clear(&questions);
    }
    return count;
}

static void timestamps_are_asked_for_once(UNUSED_STATE) {
    LATER(first, 0, 0, SCENE_RECORDS, GIB);
    LATER(second, PASS_MS, 0, SCENE_RECORDS + 100, GIB);
    scene_add_group(&first, "g", "a", 0.75);
    scene_add_group(&second, "g", "a", 0)->positions.items[0].offset = SCENE_RECORDS * 3 / 4;
    history_carry(&POLICY, nullptr, first.snapshot);
    assert_between(answer_all(&first), 2, MOST_QUESTION_ROUNDS);
    const Plan *plan = scene_plan(&first, RULE("retention: 7d"));
    assert_near(plan->lags.items[0].age_ms, 6 * HOUR_MS);
    history_note_plan(first.snapshot, plan);
    history_carry(&POLICY, first.snapshot, second.snapshot);
    assert_int_equal(answer_all(&second), 0);
}

static void a_broker_that_shows_the_old_value_for_two_seconds_is_not_drift(UNUSED_STATE) {
    SCOPED(writes_clear) Writes writes = {0};
    LATER(written, 0, 0, 0, 0);
    writes_review(&writes, written.snapshot);
    writes_note(&writes, scene_plan(&written, RULE("retention: 30d"))->topics.items,
                WRITE_CONFIRMED, SCENE_NOW_MS);

    LATER(lagging, 2 * SECOND_MS, 0, 0, 0);
    assert_true(writes_review(&writes, lagging.snapshot));
    scene_plan(&lagging, RULE("retention: 30d"));
    assert_untouched(&lagging, "a");

    LATER(reverted, PASS_MS, 0, 0, 0);
    assert_false(writes_review(&writes, reverted.snapshot));
    assert_true(
        writes_is_correction(&writes, scene_plan(&reverted, RULE("retention: 30d"))->topics.items));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sweep_hides_no_traffic),
        cmocka_unit_test(a_pass_right_after_another_is_no_burst),
        cmocka_unit_test(a_recreated_topic_inherits_nothing),
        cmocka_unit_test(records_that_shrink_after_a_trim_are_no_burst),
        cmocka_unit_test(a_limit_that_passes_the_last_commit_is_a_possible_loss),
        cmocka_unit_test(a_client_that_deletes_what_it_has_read_loses_nothing),
        cmocka_unit_test(deleted_records_within_min_retention_are_a_loss),
        cmocka_unit_test(timestamps_are_asked_for_once),
        cmocka_unit_test(a_broker_that_shows_the_old_value_for_two_seconds_is_not_drift),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
