/* Files that users keep must stay readable, whole. A sample is never changed to suit a new build.
 */
#include "tests/support/plan_asserts.h"

#include "common/file.h"
#include "common/yaml.h"
#include "controller/model/policy/file.h"
#include "controller/model/snapshot/read.h"
#include "controller/plan/planner.h"
#include "tests/support/policy.h"
#include "tests/support/whole_json.h"

#define STORED "tests/data/stored/"
#define SPEC \
    "storage: {claims: [{selector: {matchLabels: {app: kafka}}}], whenFull: DropUnread}\n" \
    "topics: [{match: ['*'], retention: 30d}]"

static json_t *documents_in(const char *path) {
    AUTO_FREE char *text = file_read_text(path, (size_t)MIB, nullptr);
    assert_non_null(text);
    return yaml_parse_all(text, strlen(text), nullptr, nullptr);
}

/* A later build may add fields and defaults, but must keep each that was there. */
// NOLINTNEXTLINE(misc-no-recursion)
static void assert_kept(const json_t *stored, const json_t *now, const char *name) {
    json_foreach_member (key, value, stored)
        assert_kept(value, json_at(now, key), key);
    json_foreach (item, stored)
        assert_kept(item, json_array_get(now, item_index), name);
    bool same = json_equal(stored, now);
    if (json_is_number(stored))
        same = json_is_number(now) && json_number_value(stored) == json_number_value(now);
    else if (json_is_object(stored) || json_is_array(stored))
        same = now && json_array_size(stored) == json_array_size(now);
    if (!same)
        fail_msg("%s was lost or changed", name);
}

static json_t *plan_of(const History *history) {
    AUTO(Policy) *policy = policy_from_spec(SPEC);
    AUTO(Plan) *plan = plan_make(policy, history);
    return plan_to_json(plan);
}

/* Returns its plan. */
static json_t *assert_snapshot_is_read_whole(const char *path) {
    AUTO_JSON *stored = json_load_file(path, 0, nullptr);
    SNAPSHOT_FROM(first, stored);
    AUTO_JSON *written = snapshot_to_json(first.history);
    assert_kept(stored, written, path);

    AUTO_FREE char *text = json_print_indented(written);
    AUTO_JSON *parsed = json_parse(text, strlen(text), nullptr);
    SNAPSHOT_FROM(second, parsed);
    AUTO_JSON *rewritten = snapshot_to_json(second.history);
    assert_true(json_equal(written, rewritten));
    AUTO_JSON *plan = plan_of(first.history);
    AUTO_JSON *second_plan = plan_of(second.history);
    assert_true(json_equal(plan, second_plan));
    return TAKE(plan);
}

static void a_snapshot_with_every_field_is_read_whole(UNUSED_STATE) {
    AUTO_JSON *plan = assert_snapshot_is_read_whole(STORED "snapshot-full.json");
    assert_int_equal(json_array_size(json_at(plan, "topics")), 6);
}

static void a_snapshot_with_the_fewest_fields_gives_a_plan(UNUSED_STATE) {
    AUTO_JSON *plan = assert_snapshot_is_read_whole(STORED "snapshot-minimal.json");
    const json_t *topic = json_array_get(json_at(plan, "topics"), 0);
    const json_t *volume = json_array_get(json_at(plan, "volumes"), 0);
    assert_string_equal(json_text_at(topic, "set", "retention.ms"), "2592000000");
    assert_near(json_integer_or(json_at(topic, "set", "retention.bytes"), 0), 80 * GIB);
    assert_exactly(json_integer_or(json_at(volume, "budgetBytes"), 0), 80 * GIB);
}

static void assert_rules(const Policy *policy) {
    assert_int_equal(policy->rules.count, 2);
    const Rule *first = policy_rule_for(policy, "orders.eu");
    assert_true(first == policy_rule_for(policy, "payments") && first->guard && !first->dry_run);
    assert_true(first->retention_ms == 30 * DAY_MS && first->min_retention_ms == 36 * HOUR_MS &&
                first->max_retention_ms == 90 * DAY_MS);
    assert_true(first->min_bytes == 100 * MIB && first->max_bytes == 25000000000 &&
                first->segment_bytes == 16 * MIB);
    assert_true(first->weight == 2.5 && first->when_full == WHEN_FULL_KEEP_UNREAD);
    const Rule *rest = policy_rule_for(policy, "other");
    assert_true(rest->retention == RETENTION_UNTIL_FULL && !rest->guard && rest->dry_run &&
                rest->when_full == WHEN_FULL_DROP_UNREAD);
}

static void a_policy_with_every_field_is_read_whole(UNUSED_STATE) {
    SCOPED(policies_clear) Policies policies = {0};
    assert_true(policy_file_load(STORED "policy-v1alpha1.yaml", nullptr, &policies, nullptr));
    AUTO_JSON *stored = documents_in(STORED "policy-v1alpha1.yaml");
    assert_int_equal(policies.count, 4);
    json_foreach (document, stored)
        assert_kept(document, policies.items[document_index]->object, "the policy");

    const Policy *policy = policies.items[0];
    assert_rules(policy);
    const Storage *storage = &policy->storage;
    assert_true(storage->threshold_percent == 75 && storage->strategy == STRATEGY_EVEN);
    assert_int_equal(storage->claims.items[0].broker_id_offset, 100);
    assert_string_equal(storage->claims.items[1].broker_id_label, "brokerId");
    assert_string_equal(storage->claims.items[1].log_dir, "/var/lib/kafka");
    assert_exactly(policies.items[1]->storage.capacity_bytes, 100 * GIB);
    assert_true(globs_match(&policy->exclude_topics, "scratch-1"));
    assert_true(!policy_protects_group(policy, "test group") &&
                !policy->other_readers.keep_offsets);
    assert_exactly(policy->broker_offset_retention_ms, 7 * DAY_MS);
    assert_true(policy->strimzi.write && strings_contain(&policy->strimzi.namespaces, "topics"));
    assert_int_equal(json_object_size(policy->broker_defaults), 9);
    assert_true(policy->priority == -5 && policy->interval_ms == MINUTE_MS && policy->dry_run);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_snapshot_with_every_field_is_read_whole),
        cmocka_unit_test(a_snapshot_with_the_fewest_fields_gives_a_plan),
        cmocka_unit_test(a_policy_with_every_field_is_read_whole),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
