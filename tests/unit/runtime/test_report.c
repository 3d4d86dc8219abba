#include "tests/support/unit.h"

#include "controller/model/policy/file.h"
#include "controller/plan/planner.h"
#include "controller/report/report.h"

enum { TOPICS = 20000, VOLUMES = 1000, GROUPS = 2000 };

/* Every name is as long as it can be, and every group is behind. */
static Facts *crowded_cluster(void) {
    Facts *facts = facts_new();
    facts->now_ms = DAY_MS;
    for (int i = 0; i < VOLUMES; i++) {
        AUTO_FREE char *id = text_format("%0400d", i);
        facts_add_volume(facts, id, i)->claim_bytes = 100 * GIB;
    }
    for (int i = 0; i < TOPICS; i++) {
        AUTO_FREE char *name = text_format("%0249d", i);
        Partition *partition = vec_push(&facts_add_topic(facts, name)->partitions, {.end = 1000});
        vec_push(&partition->replicas, {(size_t)(i % VOLUMES), .bytes = MIB + i * KIB});
    }
    for (int i = 0; i < GROUPS; i++) {
        Group *group = vec_push(&facts->groups, {.name = text_format("%01000d", i)});
        vec_push(&group->positions, {(size_t)i, .offset = 1});
    }
    return facts;
}

static void it_is_bounded_and_has_the_topic_that_was_asked_for(UNUSED_STATE) {
    SCOPED(policies_clear) Policies policies = {0};
    assert_true(
        policy_file_load("tests/data/policies/good/full.yaml", nullptr, &policies, nullptr));
    Facts *facts = crowded_cluster();
    SCOPED(snapshot_clear) Snapshot snapshot = {facts, history_new(facts)};
    AUTO(Plan) *plan = plan_make(policies.items[0], snapshot.history);
    const char *smallest = facts->topics.items[0].name;
    SCOPED(figures_clear) Figures report = report_figures(plan, smallest, false);
    AUTO_JSON *json = fields_write(FIGURES_FIELDS, &report, json_object());
    AUTO_FREE char *text = json_print(json);
    assert_true(strlen(text) <= REPORT_LIMIT_BYTES);
    assert_int_equal(report.counts.topics, TOPICS);
    assert_true(report.lags.count > 20);

    assert_string_equal(report.topics.items[0].name, smallest);
    assert_string_equal(report.topics.items[1].name, facts->topics.items[TOPICS - 1].name);
    assert_string_equal(report.volumes.items[0].id, report.topics.items[0].share.volume);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_is_bounded_and_has_the_topic_that_was_asked_for),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
