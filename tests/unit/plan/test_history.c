#include "tests/support/plan_asserts.h"

#include "controller/plan/actions.h"
#include "controller/plan/history/update.h"
#include "controller/plan/history/writes.h"
#include "controller/plan/planner.h"
#include "controller/plan/questions.h"
#include "tests/support/whole_json.h"

constexpr int64_t PASS_MS = 30 * SECOND_MS;
static const Policy POLICY = {.interval_ms = PASS_MS};

/* One topic with one partition, that much later. */
static Scene later(int64_t after_ms, int64_t start, int64_t end, int64_t bytes) {
    Scene scene = scene_new(1, 100 * GIB);
    scene.facts->now_ms += after_ms;
    scene.history->previous_ms = UNKNOWN;
    Partition *partition =
        scene_add_topic(&scene, "a", (TopicShape){.bytes = bytes})->partitions.items;
    partition->start = start;
    partition->end = end;
    return scene;
}
#define LATER(name, ...) SCOPED(scene_clear) Scene name = later(__VA_ARGS__)

static PartitionHistory *partition_of(const Scene *scene) {
    return scene->history->topics.items[0].partitions.items;
}

/* Gives `next` the history that follows from `last`, which may be null. */
static void carry(const Policy *policy, const Scene *last, Scene *next) {
    if (last)
        history_grow(last->history);
    plan_free(TAKE(next->plan));
    history_free(next->history);
    writes_mend_lag(last ? last->history : nullptr, next->facts);
    next->history = history_update(policy, last ? last->history : nullptr, next->facts);
}

static void a_sweep_hides_no_traffic(UNUSED_STATE) {
    LATER(first, 0, 0, 1000, 1000000);
    LATER(second, PASS_MS, 0, 1300, 1300000);
    LATER(swept, 2 * PASS_MS, 1000, 1600, 600000);
    carry(&POLICY, nullptr, &first);
    carry(&POLICY, &first, &second);
    carry(&POLICY, &second, &swept);
    assert_exactly(partition_of(&second)->bytes_per_second, 10000);
    assert_near(partition_of(&swept)->bytes_per_second, 10000);
}

static void a_pass_right_after_another_is_no_burst(UNUSED_STATE) {
    LATER(first, 0, 0, 1000, 1000000);
    LATER(second, PASS_MS, 0, 1300, 1300000);
    LATER(at_once, PASS_MS + 5, 0, 1400, 1400000);
    carry(&POLICY, &first, &second);
    carry(&POLICY, &second, &at_once);
    assert_exactly(partition_of(&at_once)->bytes_per_second, 10000);
}

static void a_recreated_topic_inherits_nothing(UNUSED_STATE) {
    LATER(first, 0, 0, 1000, 1000000);
    LATER(second, PASS_MS, 0, 5000, 5000000);
    vec_push(&partition_of(&first)->timeline, {SCENE_NOW_MS, 10});
    second.facts->topics.items[0].id = text_copy("new");
    carry(&POLICY, &first, &second);
    assert_int_equal(partition_of(&second)->timeline.count, 0);
}

static void records_that_shrink_after_a_trim_are_no_burst(UNUSED_STATE) {
    LATER(first, 0, 500, 1000, 100000000);
    LATER(second, PASS_MS, 500, 1010, 101000000);
    LATER(shrunk, 2 * PASS_MS, 500, 11010, 102000000);
    carry(&POLICY, &first, &second);
    partition_of(&second)->trimmed_bytes = 50000000;
    carry(&POLICY, &second, &shrunk);
    assert_between(partition_of(&shrunk)->bytes_per_second, 33000, 42000);
}

/* A group at 100 of 1,000 records. A pass later the log starts at 5,000, and the group is at its
 * end. */
static const Plan *overrun_reader(Scene *before, Scene *after, const char *spec) {
    partition_of(before)->oldest_ms = SCENE_NOW_MS - HOUR_MS;
    scene_add_group(before, "g", before->facts->topics.items[0].name, 0.1);
    scene_add_group(after, "g", after->facts->topics.items[0].name, 1);
    scene_plan(after, spec);
    carry(after->policy, before, after);
    return scene_plan(after, spec);
}

static void a_limit_that_passes_the_last_commit_is_a_possible_loss(UNUSED_STATE) {
    LATER(before, 0, 0, 1000, MIB);
    LATER(after, PASS_MS, 5000, 6000, MIB);
    after.facts->topics.items[0].settings[KEY_RETENTION_BYTES].value = MIB;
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
        AUTO(Plan) *plan = plan_begin(scene->policy, scene->history);
        Questions questions = questions_for_times(plan);
        vec_foreach (question, &questions) {
            int64_t since_ms = question->about - (SCENE_NOW_MS - DAY_MS);
            question->has_records = true;
            question->offset = since_ms < 0 ? 0 : since_ms * SCENE_RECORDS / DAY_MS;
            question->stamp_ms = SCENE_NOW_MS - DAY_MS;
        }
        history_take_answers(scene->history, &questions);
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
    carry(&POLICY, nullptr, &first);
    assert_between(answer_all(&first), 2, MOST_QUESTION_ROUNDS);
    const Plan *plan = scene_plan(&first, RULE("retention: 7d"));
    assert_near(plan->lags.items[0].age_ms, 6 * HOUR_MS);
    history_learn(first.history, plan, &(Results){});
    carry(&POLICY, &first, &second);
    assert_int_equal(answer_all(&second), 0);
}

#define MONTH RULE("retention: 30d")

/* Plans, and ends every action that way. */
static void write_all(Scene *scene, ResultState state) {
    SCOPED(results_clear) Results results = {};
    scene_plan(scene, MONTH);
    vec_foreach (action, &scene->plan->actions)
        vec_push(&results, {action, state, .time_ms = scene->facts->now_ms});
    actions_take_results(scene->plan, &results);
    history_learn(scene->history, scene->plan, &results);
}

static void a_broker_that_shows_the_old_value_for_two_seconds_is_not_drift(UNUSED_STATE) {
    LATER(written, 0, 0, 0, 0);
    write_all(&written, RESULT_DONE);

    LATER(lagging, 2 * SECOND_MS, 0, 0, 0);
    carry(&POLICY, &written, &lagging);
    assert_true(scene_plan(&lagging, MONTH)->urgent);
    assert_untouched(&lagging, "a");

    LATER(reverted, PASS_MS, 0, 0, 0);
    carry(&POLICY, &lagging, &reverted);
    assert_true(scene_plan(&reverted, MONTH)->actions.items->corrects_drift);
}

static void a_write_that_lands_after_it_failed_is_not_drift(UNUSED_STATE) {
    LATER(failed, 0, 0, 0, 0);
    write_all(&failed, RESULT_FAILED);
    assert_false(scene_topic(&failed, "a")->applied);
    LATER(waiting, PASS_MS, 0, 0, 0);
    carry(&POLICY, &failed, &waiting);
    assert_true(waiting.history->topics.items->write_failed);

    LATER(landed, 2 * PASS_MS, 0, 0, 0);
    landed.facts->topics.items->settings[KEY_RETENTION_MS] = (Setting){30 * DAY_MS, true};
    carry(&POLICY, &waiting, &landed);
    assert_false(landed.history->topics.items->write_failed);
    assert_false(landed.history->topics.items->writes.drifted[KEY_RETENTION_MS]);
}

/* What the facts alone write out. */
static json_t *written_facts(const Facts *facts) {
    History *blank = history_new(facts);
    json_t *json = snapshot_to_json(blank);
    history_free(blank);
    return json;
}

static void a_pass_changes_neither_the_facts_nor_the_last_history(UNUSED_STATE) {
    LATER(first, 0, 0, SCENE_RECORDS, GIB);
    LATER(second, PASS_MS, 10, SCENE_RECORDS + 100, GIB + MIB);
    scene_add_group(&first, "g", "a", 0.5);
    scene_add_group(&second, "g", "a", 0.75);
    write_all(&first, RESULT_DONE);
    AUTO_JSON *last = snapshot_to_json(first.history);
    AUTO_JSON *facts = written_facts(second.facts);
    carry(&POLICY, &first, &second);
    assert_true(answer_all(&second) > 0);
    write_all(&second, RESULT_DONE);
    assert_true(second.plan->actions.count > 0);
    AUTO_JSON *last_after = snapshot_to_json(first.history);
    AUTO_JSON *facts_after = written_facts(second.facts);
    assert_true(json_equal(last, last_after) && json_equal(facts, facts_after));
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
        cmocka_unit_test(a_write_that_lands_after_it_failed_is_not_drift),
        cmocka_unit_test(a_pass_changes_neither_the_facts_nor_the_last_history),
        cmocka_unit_test(timestamps_are_asked_for_once),
        cmocka_unit_test(a_broker_that_shows_the_old_value_for_two_seconds_is_not_drift),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
