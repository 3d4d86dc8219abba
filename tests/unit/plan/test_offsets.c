#include "tests/support/plan_asserts.h"

#include "controller/model/snapshot/read.h"
#include "controller/plan/offsets/offsets.h"
#include "tests/support/whole_json.h"

constexpr int64_t WEEK_MS = 7 * DAY_MS;
#define PLAIN "topics: [{match: ['*']}]\n"

/* Kafka's defaults: offsets last a week, and records two. The group stood still for an hour. */
static Group *add_idle_group(Scene *scene, const char *type) {
    json_object_set_new(scene->facts->broker_config, "offsets.retention.minutes",
                        json_string("10080"));
    scene_add_topic(scene, "orders", (TopicShape){.bytes = MIB});
    Group *group = scene_add_group(scene, "billing", "orders", 1);
    group->type = text_copy(type);
    *LEARNED(scene, group)->positions =
        (PositionHistory){.has_epoch = true, .looks = 9, .steady_ms = SCENE_NOW_MS - HOUR_MS};
    return group;
}

static OffsetRules rules_of(Scene *scene, const char *spec) {
    scene_plan(scene, spec);
    return offset_rules(scene->policy, scene->history);
}

static Keeping decide(Scene *scene, const char *spec) {
    OffsetRules rules = rules_of(scene, spec);
    return offsets_decide(scene->plan, &rules, scene->history->groups.items, 0);
}

static void an_extension_is_an_action_that_a_dry_run_only_shows(UNUSED_STATE) {
    SCENE(scene, 1, GIB);
    Group *group = add_idle_group(&scene, "consumer");
    const Actions *actions = &scene_plan(&scene, PLAIN)->actions;
    assert_int_equal(actions->count, 1);
    assert_true(actions->items->kind == ACTION_EXTEND_OFFSET && !actions->items->waits);
    assert_string_equal(actions->items->group, "billing");
    assert_exactly(actions->items->extension.retention_ms, 2 * WEEK_MS);
    assert_int_equal(scene_plan(&scene, PLAIN "dryRun: true")->actions.items->waits,
                     REASON_DRY_RUN);
    assert_int_equal(scene_plan(&scene, RULE("dryRun: true"))->actions.items->waits,
                     REASON_DRY_RUN);
    assert_int_equal(scene_plan(&scene, PLAIN "consumers: {exclude: [billing]}")->actions.count, 0);
    LEARNED(&scene, group)->positions->looks = 2;
    assert_int_equal(scene_plan(&scene, PLAIN)->actions.items->waits, REASON_NOT_KEPT_YET);
}

static void only_a_classic_group_that_we_saw_stop_waits(UNUSED_STATE) {
    static const struct {
        const char *type;
        int64_t stopped_ago_ms;
        bool has_epoch;
        KeepAction action;
    } cases[] = {
        {"classic", HOUR_MS, true, KEEP_LATER},  {"classic", WEEK_MS / 4, true, KEEP_NOW},
        {"classic", HOUR_MS, false, KEEP_NOW},   {"classic", SCENE_NOW_MS, true, KEEP_NOW},
        {"consumer", HOUR_MS, true, KEEP_NOW},   {"streams", HOUR_MS, true, KEEP_NOW},
        {"share", HOUR_MS, true, KEEP_NOT_OURS},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCENE(scene, 1, GIB);
        Group *group = add_idle_group(&scene, cases[i].type);
        LEARNED(&scene, group)->stopped_ms = SCENE_NOW_MS - cases[i].stopped_ago_ms;
        LEARNED(&scene, group)->positions->has_epoch = cases[i].has_epoch;
        assert_int_equal(decide(&scene, PLAIN).action, cases[i].action);
    }
}

static void a_position_that_may_be_moving_is_left_alone(UNUSED_STATE) {
    SCENE(scene, 1, GIB);
    Group *group = add_idle_group(&scene, "classic");
    group->never_joined = true;
    LEARNED(&scene, group)->positions->looks = 2;
    assert_int_equal(decide(&scene, PLAIN).action, KEEP_LATER);
    assert_condition(&scene, "OffsetsSafe", STATUS_UNKNOWN, "NotKeptYet");
    LEARNED(&scene, group)->positions->looks = 3;
    LEARNED(&scene, group)->positions->committed_ms = SCENE_NOW_MS - HOUR_MS;
    assert_int_equal(decide(&scene, PLAIN).action, KEEP_LATER);
    assert_condition(&scene, "OffsetsSafe", STATUS_TRUE, "Extended");
    group->members = 1;
    assert_int_equal(decide(&scene, PLAIN).action, KEEP_NOT_OURS);
}

static void an_extension_covers_the_records_and_shortens_nothing(UNUSED_STATE) {
    SCENE(scene, 1, GIB);
    Group *group = add_idle_group(&scene, "consumer");
    Topic *topic = scene.facts->topics.items;
    assert_exactly(decide(&scene, PLAIN).retention_ms, 2 * WEEK_MS);
    assert_exactly(decide(&scene, RULE("retention: 30d")).retention_ms, 37 * DAY_MS);
    assert_exactly(decide(&scene, RULE("retention: 1h")).retention_ms, 2 * WEEK_MS);
    scene.facts->longest_offset_retention_ms = 3 * WEEK_MS;
    assert_exactly(decide(&scene, PLAIN).retention_ms, 3 * WEEK_MS);
    LEARNED(&scene, group)->positions->kept =
        (Kept){DAY_MS, SCENE_NOW_MS + 4 * WEEK_MS, .extended = true};
    assert_exactly(decide(&scene, PLAIN).retention_ms, 4 * WEEK_MS);
    topic->settings[KEY_RETENTION_MS].value = INT64_MAX; /* spared from the wildcard */
    assert_exactly(decide(&scene, PLAIN).retention_ms, LONGEST_DURATION_MS);
    assert_int_equal(decide(&scene, PLAIN "excludeTopics: [orders]").action, KEEP_NOT_OURS);
}

static void true_needs_something_that_protects(UNUSED_STATE) {
    SCENE(scene, 1, GIB);
    Kept *kept = &LEARNED(&scene, add_idle_group(&scene, "consumer"))->positions->kept;
    ExtensionSupport *support = &scene.history->support;
    *kept = (Kept){2 * WEEK_MS, SCENE_NOW_MS + WEEK_MS, .extended = true};
    assert_int_equal(decide(&scene, PLAIN).action, KEEP_DONE);
    assert_condition(&scene, "OffsetsSafe", STATUS_UNKNOWN, "Verifying");
    support->verdict = SUPPORT_IGNORED;
    decide(&scene, PLAIN);
    assert_condition(&scene, "OffsetsSafe", STATUS_UNKNOWN, "NotKeptYet");
    kept->in_ledger = true;
    decide(&scene, PLAIN);
    assert_condition(&scene, "OffsetsSafe", STATUS_TRUE, "KeptInLedgers");
    json_object_set_new(scene.facts->broker_config, "offsets.retention.minutes",
                        json_string("120"));
    decide(&scene, PLAIN "interval: 1h");
    assert_condition(&scene, "OffsetsSafe", STATUS_FALSE, "IntervalTooLong");
}

static void only_what_the_broker_could_have_dropped_goes_back(UNUSED_STATE) {
    SCENE(scene, 1, GIB);
    add_idle_group(&scene, "classic");
    scene.history->support.verdict = SUPPORT_IGNORED;
    OffsetRules rules = rules_of(&scene, PLAIN);
    Kept kept = {WEEK_MS, SCENE_NOW_MS + DAY_MS, SCENE_NOW_MS - HOUR_MS, true, .in_ledger = true};
    assert_true(offsets_should_restore(&rules, &kept));
    scene.history->support.verdict = SUPPORT_HOLDS;
    assert_false(offsets_should_restore(&rules, &kept));
    scene.history->support.verdict = SUPPORT_IGNORED;
    kept.due_ms = SCENE_NOW_MS + DAY_MS;
    assert_false(offsets_should_restore(&rules, &kept));
    kept.due_ms = 0;
    kept.until_ms = SCENE_NOW_MS;
    assert_false(offsets_should_restore(&rules, &kept));
}

static void a_probe_proves_nothing_once_it_would_have_expired_anyway(UNUSED_STATE) {
    SCENE(scene, 1, GIB);
    add_idle_group(&scene, "classic");
    OffsetRules rules = rules_of(&scene, PLAIN);
    ExtensionSupport *support = &scene.history->support;
    *support = (ExtensionSupport){SUPPORT_TESTING, .tested_ms = SCENE_NOW_MS - 11 * MINUTE_MS};
    assert_int_equal(offsets_judge_probe(&rules, true), SUPPORT_TESTING);
    assert_int_equal(offsets_judge_probe(&rules, false), SUPPORT_HOLDS);
    support->tested_ms = SCENE_NOW_MS - HOUR_MS;
    assert_int_equal(offsets_judge_probe(&rules, true), SUPPORT_IGNORED);
    support->tested_ms = SCENE_NOW_MS - WEEK_MS;
    assert_int_equal(offsets_judge_probe(&rules, false), SUPPORT_UNTESTED);
}

static void a_snapshot_file_keeps_what_is_remembered(UNUSED_STATE) {
    SCENE(scene, 1, GIB);
    Group *group = add_idle_group(&scene, "classic");
    LEARNED(&scene, group)->stopped_ms = 5;
    LEARNED(&scene, group)->positions->kept = (Kept){1, 2, 3, true, .in_ledger = true};
    scene.history->support.verdict = SUPPORT_HOLDS;
    AUTO_JSON *json = snapshot_to_json(scene.history);
    SNAPSHOT_FROM(back, json);
    AUTO_JSON *again = snapshot_to_json(back.history);
    assert_true(json_equal(json, again));
    assert_int_equal(back.history->support.verdict, SUPPORT_HOLDS);
    assert_int_equal(back.history->groups.items->positions->kept.due_ms, 3);
}

static void offsets_that_cannot_have_expired_were_deleted(UNUSED_STATE) {
    static const struct {
        const char *type;
        bool was_live, is_live;
        int64_t committed_ago_ms, lapses_in_ms; /* 0 is unknown, and none */
        Remembered verdict;
    } cases[] = {
        {"classic", true, true, 0, 0, REMEMBERED_EXPIRED},
        {"classic", true, true, WEEK_MS, 0, REMEMBERED_EXPIRED},
        {"classic", true, true, DAY_MS, 0, REMEMBERED_NOT},
        {"classic", true, false, WEEK_MS, 0, REMEMBERED_NOT},
        {"classic", true, false, 0, -HOUR_MS, REMEMBERED_EXPIRED},
        {"classic", true, false, 0, DAY_MS, REMEMBERED_NOT},
        {"classic", false, false, 0, 0, REMEMBERED_UNSURE},
        {"consumer", true, false, WEEK_MS, 0, REMEMBERED_EXPIRED},
        {"consumer", true, false, DAY_MS, 0, REMEMBERED_NOT},
        {"consumer", true, false, 0, 0, REMEMBERED_UNSURE},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCENE(scene, 1, GIB);
        Group *group = add_idle_group(&scene, cases[i].type);
        group->members = cases[i].was_live;
        GroupHistory *was = LEARNED(&scene, group);
        if (cases[i].committed_ago_ms)
            was->positions->committed_ms = SCENE_NOW_MS - cases[i].committed_ago_ms;
        if (cases[i].lapses_in_ms)
            was->positions->kept.lapse_ms = SCENE_NOW_MS + cases[i].lapses_in_ms;
        OffsetRules rules = rules_of(&scene, PLAIN);
        if (offsets_judge_loss(&rules, was, 0, 2 * WEEK_MS, cases[i].is_live) != cases[i].verdict ||
            offsets_judge_loss(&rules, was, 0, DAY_MS, cases[i].is_live) == REMEMBERED_UNSURE)
            fail_msg("case %zu", i);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(offsets_that_cannot_have_expired_were_deleted),
        cmocka_unit_test(an_extension_is_an_action_that_a_dry_run_only_shows),
        cmocka_unit_test(only_a_classic_group_that_we_saw_stop_waits),
        cmocka_unit_test(a_position_that_may_be_moving_is_left_alone),
        cmocka_unit_test(an_extension_covers_the_records_and_shortens_nothing),
        cmocka_unit_test(true_needs_something_that_protects),
        cmocka_unit_test(only_what_the_broker_could_have_dropped_goes_back),
        cmocka_unit_test(a_probe_proves_nothing_once_it_would_have_expired_anyway),
        cmocka_unit_test(a_snapshot_file_keeps_what_is_remembered),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
