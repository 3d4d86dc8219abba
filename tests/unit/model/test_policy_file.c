#include "tests/support/unit.h"

#include "common/file.h"
#include "controller/model/policy/file.h"

#define FULL "tests/data/policies/good/full.yaml"
#define MINIMAL \
    "apiVersion: " POLICY_API_VERSION "\nkind: " POLICY_KIND "\nmetadata: {name: main}\n" \
    "spec:\n  kafka: {bootstrapServers: [\"kafka:9092\"]}\n"

static void assert_refused(const char *text, const char *message) {
    AUTO_ERROR(error);
    Policies policies = {0};
    assert_false(policy_file_parse("p.yaml", text, strlen(text), nullptr, &policies, &error));
    assert_int_equal(error.kind, ERROR_INVALID);
    assert_contains(error.message, message);
    assert_int_equal(policies.count, 0);
}

static void values_arrive_exactly(UNUSED_STATE) {
    SCOPED(policies_clear) Policies policies = {0};
    assert_true(policy_file_load(FULL, nullptr, &policies, nullptr));
    assert_int_equal(policies.count, 1);
    const Rule *rule = policies.items[0]->rules.items;
    assert_int_equal(rule->retention_ms, 2592000000);
    assert_int_equal(rule->max_bytes, 25000000000);
    assert_true(rule->guard);
    assert_null(policies.items[0]->namespace);
}

static void a_file_from_windows_gives_the_same_policy(UNUSED_STATE) {
    AUTO_FREE char *text = file_read_text(FULL, MIB, nullptr);
    SCOPED(buffer_clear) Buffer saved = {0};
    buffer_printf(&saved, "\xef\xbb\xbf");
    for (const char *at = text; *at; at++)
        buffer_printf(&saved, "%s%c", *at == '\n' ? " # note\r" : "", *at);
    SCOPED(policies_clear) Policies clean = {0};
    SCOPED(policies_clear) Policies windows = {0};
    assert_true(policy_file_load(FULL, nullptr, &clean, nullptr));
    assert_true(policy_file_parse("p.yaml", saved.data, saved.length, nullptr, &windows, nullptr));
    assert_true(json_equal(clean.items[0]->object, windows.items[0]->object));
}

static void errors_name_the_file_and_the_line(UNUSED_STATE) {
    assert_refused(MINIMAL "  dryRun: true\n  dryRun: false\n",
                   "p.yaml:7: duplicate key \"dryRun\", first on line 6");
    assert_refused(MINIMAL "---\n" MINIMAL,
                   "p.yaml:9: metadata.name: the policy on line 1 is also");
    assert_refused("kind: List\nitems:\n- kind: Secret\n- kind: " POLICY_KIND "\n",
                   "p.yaml:4: apiVersion: is required: use " POLICY_API_VERSION);
    assert_refused(MINIMAL "---\nkind: [", "not valid YAML");
    assert_refused("kind: Secret\n", "p.yaml: there is no " POLICY_KIND);
    assert_refused("", "p.yaml: there is no " POLICY_KIND);
}

static void a_file_that_cannot_be_read_is_bad_input(UNUSED_STATE) {
    AUTO_ERROR(error);
    Policies policies = {0};
    assert_false(policy_file_load("absent.yaml", nullptr, &policies, &error));
    assert_int_equal(error.kind, ERROR_INVALID);
    assert_string_equal(error.message, "absent.yaml: No such file or directory");
    assert_false(policy_file_load("/dev/zero", nullptr, &policies, &error));
    assert_contains(error.message, "larger than the limit");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_arrive_exactly),
        cmocka_unit_test(a_file_from_windows_gives_the_same_policy),
        cmocka_unit_test(errors_name_the_file_and_the_line),
        cmocka_unit_test(a_file_that_cannot_be_read_is_bad_input),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
