#include "common/yaml.h"
#include "k8s/resource.h"
#include "k8s/selector.h"
#include "tests/support/unit.h"

static char *selector_from(const char *yaml, Error *error) {
    AUTO_JSON *selector = yaml_parse(yaml, strlen(yaml), nullptr);
    assert_non_null(selector);
    return k8s_selector_text(selector, error);
}

static void selectors_become_text(UNUSED_STATE) {
    static const char *const cases[][2] = {
        {"{}", ""},
        {"matchLabels: {app: kafka, strimzi.io/cluster: ''}", "app=kafka,strimzi.io/cluster="},
        {"matchLabels: {a: b}\nmatchExpressions:\n"
         "- {key: c, operator: In, values: [d, e]}\n- {key: f, operator: NotIn, values: [g]}\n"
         "- {key: h, operator: Exists}\n- {key: i, operator: DoesNotExist, values: []}",
         "a=b,c in (d,e),f notin (g),h,!i"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *text = selector_from(cases[i][0], nullptr);
        assert_string_equal(text, cases[i][1]);
    }
}

static void a_selector_that_would_mean_something_else_is_refused(UNUSED_STATE) {
    static const char *const cases[][2] = {
        {"matchLabels: {app: 'a,b=c'}", "valid value for label app"},
        {"matchLabels: {'app!': a}", "valid label key"},
        {"matchLabels: {/app: a}", "valid label key"},
        {"matchLabels: {app: 1}", "must be a string"},
        {"matchExpressions: [{operator: Exists}]", "no key"},
        {"matchExpressions: [{key: a, operator: Gt, values: ['1']}]", "must be In, NotIn"},
        {"matchExpressions: [{key: a, operator: In}]", "needs values"},
        {"matchExpressions: [{key: a, operator: In, values: ['b)']}]", "valid value"},
        {"matchExpressions: [{key: a, operator: Exists, values: [b]}]", "takes no values"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_ERROR(error);
        assert_null(selector_from(cases[i][0], &error));
        assert_int_equal(error.kind, ERROR_INVALID);
        assert_contains(error.message, cases[i][1]);
    }
}

static void names_stay_names_in_a_path(UNUSED_STATE) {
    SCOPED(buffer_clear) Buffer path = {0};
    assert_true(k8s_path(K8S_REF(&K8S_LEASES, "a b", "c?d#\n", "status"), &path, nullptr));
    k8s_path_add_query(&path, "none", "");
    k8s_path_add_query(&path, "one", "x&y=z");
    k8s_path_add_query(&path, "two", "+");
    assert_string_equal(path.data, "/apis/coordination.k8s.io/v1/namespaces/a%20b/leases/"
                                   "c%3Fd%23%0A/status?one=x%26y%3Dz&two=%2B");
    static const char *const refused[] = {"", ".", "..", "a/status"};
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        assert_false(k8s_path(K8S_REF(&K8S_PODS, "a", refused[i]), &path, nullptr));
        assert_false(k8s_path(K8S_REF(&K8S_PODS, refused[i], nullptr), &path, nullptr));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(selectors_become_text),
        cmocka_unit_test(a_selector_that_would_mean_something_else_is_refused),
        cmocka_unit_test(names_stay_names_in_a_path),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
