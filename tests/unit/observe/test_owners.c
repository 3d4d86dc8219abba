#include "controller/apply/applier.h"
#include "controller/model/snapshot/read.h"
#include "controller/observe/owners/other_policies.h"
#include "controller/observe/owners/pauses.h"
#include "controller/plan/defaults/defaults.h"
#include "tests/support/plan_asserts.h"
#include "tests/support/policy.h"
#include "tests/support/random.h"
#include "tests/support/whole_json.h"

static json_t *parsed(const char *text) {
    json_t *value = json_parse(text, strlen(text), nullptr);
    assert_non_null(value);
    return value;
}

/* The one default that the policy asks for, on brokers that show `found`. */
static const DefaultPlan *plan_default(Scene *scene, const char *found, const char *spec) {
    json_decref(scene->facts->defaults);
    scene->facts->defaults = parsed(found);
    const Plan *plan = scene_plan(scene, spec);
    assert_int_equal(plan->defaults.count, 1);
    return plan->defaults.items;
}

static void offset_retention_is_raised_where_a_broker_takes_it(UNUSED_STATE) {
    SCENE(scene, 1, GIB);
    const char *week = "{\"group_offset_retention_sec\": {\"value\": \"604800\"}}";
    const DefaultPlan *item = plan_default(&scene, week, "brokerDefaults: {offsetRetention: 30d}");
    assert_string_equal(item->key, "group_offset_retention_sec");
    assert_true(item->kind == CHANGE_SET && text_equal(item->value, "2592000"));
    item = plan_default(&scene, week, "brokerDefaults: {offsetRetention: 1d}");
    assert_true(!item->kind && item->held.code == REASON_WOULD_EXPIRE);
    item = plan_default(&scene, "{\"offsets.retention.minutes\": {\"value\": \"1\"}}",
                        "brokerDefaults: {offsetRetention: 61s}");
    assert_true(item->kind == CHANGE_SET && text_equal(item->value, "2"));
}

static void a_default_is_held_where_it_would_break_or_not_count(UNUSED_STATE) {
    SCENE(scene, 1, GIB);
    Topic *topic = scene_add_topic(&scene, "a", (TopicShape){0});
    topic->settings[KEY_MAX_MESSAGE_BYTES].value = 10 * MIB;
    const char *small = "brokerDefaults: {segmentBytes: 4Mi}";
    const char *plain = "{\"log.segment.bytes\": {\"value\": \"1073741824\"}}";
    assert_contains(reason_name(plan_default(&scene, plain, small)->held.code),
                    "WouldRefuseBatches");
    topic->settings[KEY_SEGMENT_BYTES].overridden = true;
    assert_int_equal(plan_default(&scene, plain, small)->kind, CHANGE_SET);
    assert_contains(
        reason_name(plan_default(&scene, "{\"log.segment.bytes\": {\"shadowed\": true}}", small)
                        ->held.code),
        "Shadowed");
    assert_contains(reason_name(plan_default(&scene, "{}", small)->held.code), "Unsupported");
    const char *lost = "{\"log.retention.bytes\": {\"cluster\": \"5\", \"original\": null}}";
    assert_contains(reason_name(plan_default(&scene, lost, "dryRun: false")->held.code),
                    "FallbackUnknown");

    topic->traits.tiered = true;
    const char *unlimited = "{\"log.retention.bytes\": {\"value\": \"-1\"}}";
    assert_contains(
        plan_default(&scene, unlimited, "brokerDefaults: {retentionBytes: 1Ti}")->held.text,
        "remote storage");
}

static void a_snapshot_keeps_what_it_knows_of_owners(UNUSED_STATE) {
    SCENE(scene, 1, GIB);
    Topic *topic = scene_add_topic(&scene, "a", (TopicShape){0});
    topic->kafka_topic = parsed("{\"name\": \"a\", \"applied\": {}}");
    topic->sized_by = text_copy("ns/other");
    topic->pinned[KEY_SEGMENT_MS] = topic->traits.cleanup_overridden = true;
    topic->originals[KEY_RETENTION_MS] = (Original){true, {5, true}, .lent = true};
    scene.facts->topics_error = text_copy("hidden");
    scene.facts->defaults = parsed("{\"log.retention.ms\": {\"original\": null}}");
    AUTO_JSON *policy =
        json_pack("{s:{s:{s:s,s:s}}}", "metadata", "annotations", PAUSE_ANNOTATION,
                  "2999-01-01T00:00:00Z", TOPIC_PAUSES_ANNOTATION, "b, a=released\r\n");
    pauses_mark(policy, scene.facts);

    AUTO_JSON *json = snapshot_to_json(scene.history);
    SNAPSHOT_FROM(copy, json);
    const Topic *read = copy.facts->topics.items;
    assert_true(json_equal(read->kafka_topic, topic->kafka_topic));
    assert_true(read->pinned[KEY_SEGMENT_MS] && read->traits.cleanup_overridden);
    assert_true(read->originals[KEY_RETENTION_MS].lent && text_equal(read->sized_by, "ns/other"));
    assert_contains(reason_name(read->block.code), "Released");
    assert_contains(copy.facts->defaults_block.text, "until 2999");
    assert_true(json_equal(copy.facts->defaults, scene.facts->defaults) &&
                copy.facts->topics_error);
}

static Policy *rival(const char *name, const char *spec) {
    Policy *policy = policy_from_spec(spec);
    json_t *metadata = json_at(policy->object, "metadata");
    json_object_set_new(metadata, "name", json_string(name));
    json_object_set_new(metadata, "namespace", json_string("ns"));
    policy->name = json_text_at(metadata, "name");
    return policy;
}

/* Marks a new scene as that policy sees it. */
static Topic *contest(Scene *scene, const Policy *policy, const json_t *policies,
                      const json_t *other_originals) {
    Topic *topic = scene_add_topic(scene, "a", (TopicShape){0});
    text_replace(&topic->id, nullptr);
    other_policies_mark(&(Contest){policy->object, "ns", policy, policies}, other_originals,
                        scene->facts);
    return topic;
}

static void an_invalid_rival_keeps_only_what_it_has_set(UNUSED_STATE) {
    AUTO(Policy) *low = rival("low", RULE("retention: 1d"));
    AUTO(Policy) *high = rival("high", "priority: 1");
    json_object_set_new(json_at(high->object, "spec"), "interval", json_string("soon"));
    AUTO_JSON *policies = json_pack("[O,O]", low->object, high->object);
    AUTO_JSON *other_originals =
        parsed("{\"ns/high\": {\"a\": {\"keys\": {\"retention.ms\": {\"inherited\": \"5\"}}}}}");
    SCENE(untouched, 1, GIB);
    assert_null(contest(&untouched, low, policies, nullptr)->timed_by);
    SCENE(set, 1, GIB);
    assert_contains(contest(&set, low, policies, other_originals)->timed_by, "ns/high");
}

static char *random_spec(Random *random) {
    static const char *const rules[] = {RULE("retention: 1d"), RULE("retention: 30d"),
                                        RULE("retention: forever"), RULE("weight: 2"),
                                        "excludeTopics: [a]\n"};
    return text_format("%s%spriority: %d\ndryRun: %s\n", rules[random_between(random, 0, 4)],
                       random_between(random, 0, 1) ? ADAPTIVE : "",
                       (int)random_between(random, 0, 2),
                       random_between(random, 0, 3) ? "false" : "true");
}

static void no_two_policies_ever_write_the_same_key(UNUSED_STATE) {
    enum { RIVALS = 4 };
    static const char *const names[RIVALS] = {"p", "q", "r", "s"};
    Random random = {random_seed()};
    int written = 0;
    for (int round = 0; round < 150; round++) {
        char *specs[RIVALS];
        Policy *policies[RIVALS];
        AUTO_JSON *objects = json_array();
        for (int i = 0; i < RIVALS; i++) {
            specs[i] = random_spec(&random);
            policies[i] = rival(names[i], specs[i]);
            json_array_append(objects, policies[i]->object);
        }
        int writers[WRITTEN_KEY_COUNT] = {0};
        for (int i = 0; i < RIVALS; i++) {
            SCENE(scene, 1, GIB);
            contest(&scene, policies[i], objects, nullptr)->settings[KEY_RETENTION_BYTES] =
                (Setting){5 * GIB, true};
            const TopicPlan *topic = scene_plan(&scene, specs[i])->topics.items;
            for (int key = 0; key < WRITTEN_KEY_COUNT; key++)
                writers[key] += topic->changes[key].kind && !topic->dry_run;
            free(specs[i]);
            policy_free(policies[i]);
        }
        for (int key = 0; key < WRITTEN_KEY_COUNT; key++) {
            assert_true(writers[key] <= 1);
            written += writers[key];
        }
    }
    assert_true(written > 150);
}

static void kafka_topics_have_a_burst_and_then_a_rate(UNUSED_STATE) {
    int64_t paid_ms = 0;
    static const int64_t cases[][2] = {{1000, 100}, {3500, 10}, {HOUR_MS, 100}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int admitted = 0;
        while (kafka_topics_admit(&paid_ms, cases[i][0]))
            admitted++;
        assert_int_equal(admitted, cases[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(offset_retention_is_raised_where_a_broker_takes_it),
        cmocka_unit_test(a_default_is_held_where_it_would_break_or_not_count),
        cmocka_unit_test(a_snapshot_keeps_what_it_knows_of_owners),
        cmocka_unit_test(an_invalid_rival_keeps_only_what_it_has_set),
        cmocka_unit_test(no_two_policies_ever_write_the_same_key),
        cmocka_unit_test(kafka_topics_have_a_burst_and_then_a_rate),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
