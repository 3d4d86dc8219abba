#include <math.h>

#include "common/metrics.h"
#include "tests/support/random.h"
#include "tests/support/unit.h"

static const Metric SIZE = {"size_bytes", METRIC_GAUGE, "A \"size\",\nwith a \\."};
static const Metric ERRORS = {"errors_total", METRIC_COUNTER, "Errors."};

static char *text_of(const Metrics *metrics) {
    Buffer text = {0};
    metrics_write(metrics, &text);
    return text.data;
}

static void merged_collections_write_each_family_once(UNUSED_STATE) {
    AUTO(Metrics) *all = metrics_new();
    metrics_add(all, &SIZE, 1);
    for (const char *const *policy = (const char *[]){"a", "b", nullptr}; *policy; policy++) {
        AUTO(Metrics) *own = metrics_new();
        metrics_label_all(own, "policy", *policy);
        metrics_add(own, &ERRORS, 2);
        metrics_add(own, &SIZE, 0.25, "topic", "t", "claim", nullptr);
        metrics_merge(all, own);
    }
    metrics_merge(all, nullptr);
    AUTO_FREE char *text = text_of(all);
    assert_string_equal(text, "# HELP size_bytes A \"size\",\\nwith a \\\\.\n"
                              "# TYPE size_bytes gauge\n"
                              "size_bytes 1\n"
                              "size_bytes{policy=\"a\",topic=\"t\"} 0.25\n"
                              "size_bytes{policy=\"b\",topic=\"t\"} 0.25\n"
                              "# HELP errors_total Errors.\n"
                              "# TYPE errors_total counter\n"
                              "errors_total{policy=\"a\"} 2\n"
                              "errors_total{policy=\"b\"} 2\n");
}

static void values_are_written_as_printf_would(UNUSED_STATE) {
    static const double divisors[] = {1, 10, 1000, 7};
    Random random = {random_seed()};
    for (int round = 0; round < 4000; round++) {
        int64_t most = INT64_C(1) << random_between(&random, 0, 46);
        double value = (double)random_between(&random, -most, most) / divisors[round % 4];
        AUTO(Metrics) *metrics = metrics_new();
        metrics_add(metrics, &SIZE, value);
        AUTO_FREE char *text = text_of(metrics);
        AUTO_FREE char *expected = text_format("\nsize_bytes %.15g\n", value);
        assert_true(text_ends_with(text, expected));
    }
}

static void any_label_and_value_is_written_faithfully(UNUSED_STATE) {
    AUTO(Metrics) *metrics = metrics_new();
    metrics_add(metrics, &SIZE, 9007199254740991.0, "group", "a\"} 1\n\\\xc3\xa9");
    metrics_add(metrics, &SIZE, NAN, "group", "\xfe");
    metrics_add(metrics, &SIZE, -INFINITY, "group", "\xff");
    metrics_add(metrics, &SIZE, 1, "group", "\\xff");
    metrics_add(metrics, &SIZE, 1800000000.123, "group", "");
    AUTO_FREE char *text = text_of(metrics);
    assert_contains(text, "size_bytes{group=\"a\\\"} 1\\n\\\\\xc3\xa9\"} 9007199254740991\n"
                          "size_bytes{group=\"\\\\xfe\"} NaN\n"
                          "size_bytes{group=\"\\\\xff\"} -Inf\n"
                          "size_bytes{group=\"\\\\x5cxff\"} 1\n"
                          "size_bytes{group=\"\"} 1800000000.123\n");
}

static void a_hundred_thousand_samples_all_arrive(UNUSED_STATE) {
    enum { COLLECTIONS = 100, SAMPLES = 1000 };
    AUTO(Metrics) *all = metrics_new();
    for (int i = 0; i < COLLECTIONS; i++) {
        AUTO(Metrics) *own = metrics_new();
        for (int j = 0; j < SAMPLES; j++) {
            AUTO_FREE char *topic = text_format("topic-%d-%d", i, j);
            metrics_add(own, j % 2 ? &SIZE : &ERRORS, j, "topic", topic);
        }
        metrics_merge(all, own);
    }
    AUTO_FREE char *text = text_of(all);
    size_t lines = 0;
    for (const char *at = text; *at; at++)
        lines += *at == '\n';
    assert_int_equal(lines, COLLECTIONS * SAMPLES + 4);
    assert_true(text_ends_with(text, "size_bytes{topic=\"topic-99-999\"} 999\n"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(merged_collections_write_each_family_once),
        cmocka_unit_test(values_are_written_as_printf_would),
        cmocka_unit_test(any_label_and_value_is_written_faithfully),
        cmocka_unit_test(a_hundred_thousand_samples_all_arrive),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
