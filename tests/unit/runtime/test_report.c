#include "tests/support/unit.h"

#include "controller/model/policy/file.h"
#include "controller/plan/planner.h"
#include "controller/report/report.h"

enum { TOPICS = 20000, VOLUMES = 1000, GROUPS = 2000 };

/* Every name is as long as it can be, and every group is behind. */
static Snapshot *crowded_cluster(void) {
    Snapshot *snapshot = snapshot_new();
    snapshot->now_ms = DAY_MS;
    for (int i = 0; i < VOLUMES; i++) {
        AUTO_FREE char *id = text_format("%0400d", i);
        snapshot_add_volume(snapshot, id, i)->claim_bytes = 100 * GIB;
    }
    for (int i = 0; i < TOPICS; i++) {
        AUTO_FREE char *name = text_format("%0249d", i);
        Partition *partition = topic_add_partition(snapshot_add_topic(snapshot, name), 0);
        partition->end = partition->previous_end = 1000;
        vec_push(&partition->replicas, {(size_t)(i % VOLUMES), .bytes = MIB + i * KIB});
    }
    for (int i = 0; i < GROUPS; i++) {
        Group *group = vec_push(&snapshot->groups, {.name = text_format("%01000d", i)});
        vec_push(&group->positions, {(size_t)i, 0, 1});
    }
    return snapshot;
}

static void it_is_bounded_and_has_the_topic_that_was_asked_for(UNUSED_STATE) {
    SCOPED(policies_clear) Policies policies = {0};
    assert_true(
        policy_file_load("tests/data/policies/good/full.yaml", nullptr, &policies, nullptr));
    AUTO(Snapshot) *snapshot = crowded_cluster();
    AUTO(Plan) *plan = plan_make(policies.items[0], snapshot);
    const char *smallest = snapshot->topics.items[0].name;
    AUTO_JSON *report = report_figures(plan, smallest, false);
    AUTO_FREE char *text = json_print(report);
    assert_true(strlen(text) <= REPORT_LIMIT_BYTES);
    assert_int_equal(json_integer_or(json_at(report, "counts", "topics"), 0), TOPICS);
    assert_true(json_array_size(json_at(report, "lags")) > 20);

    const json_t *topics = json_at(report, "topics");
    assert_string_equal(json_text_at(json_array_get(topics, 0), "name"), smallest);
    assert_string_equal(json_text_at(json_array_get(topics, 1), "name"),
                        snapshot->topics.items[TOPICS - 1].name);
    assert_string_equal(json_text_at(json_array_get(json_at(report, "volumes"), 0), "id"),
                        json_text_at(json_array_get(topics, 0), "share", "volume"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_is_bounded_and_has_the_topic_that_was_asked_for),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
