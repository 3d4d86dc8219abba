#include "tests/support/unit.h"

#include <fnmatch.h>

#include "controller/model/policy/units.h"
#include "tests/support/random.h"

static void durations_need_units_in_order(UNUSED_STATE) {
    int64_t ms = 0;
    assert_true(duration_parse("30d", &ms, nullptr) && ms == 2592000000);
    assert_true(duration_parse("1d12h", &ms, nullptr) && ms == 36 * HOUR_MS);
    assert_true(duration_parse("1m500ms", &ms, nullptr) && ms == 60500);
    assert_true(duration_parse("3650d", &ms, nullptr));
    const char *const bad[] = {"",     "7",   "d",   "1h1d",    "1h1h",
                               "1.5h", "-1h", "1 h", "3650d1s", "99999999999999999999999d"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(duration_parse(bad[i], &ms, nullptr));
    assert_string_equal(DURATION_TEXT(36 * HOUR_MS + 5), "1d12h");
    assert_string_equal(DURATION_TEXT(45500), "45s");
    assert_string_equal(DURATION_TEXT(0), "0s");
}

static void quantities_are_exact(UNUSED_STATE) {
    const struct {
        const char *text;
        int64_t bytes;
    } good[] = {{"100Gi", 100 * GIB},  {"1181116006400m", 1181116006},
                {"1.5Gi", 1536 * MIB}, {"25G", 25000000000},
                {"1e3", 1000},         {"1E", 1000000000000000000},
                {".5k", 500},          {"9007199254740993", 9007199254740993}};
    int64_t bytes = 0;
    for (size_t i = 0; i < COUNT_OF(good); i++)
        assert_true(quantity_parse(good[i].text, &bytes, nullptr) && bytes == good[i].bytes);
    const char *const bad[] = {"", "Gi", "25GB", "1K", "-1", "1.2.3", "8Ei", "1e99", "1 ", "1gi"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(quantity_parse(bad[i], &bytes, nullptr));
    assert_string_equal(QUANTITY_TEXT(1536 * MIB), "1.50Gi");
    assert_string_equal(QUANTITY_TEXT(100 * GIB), "100Gi");
}

static void fill(Random *random, char *text, const char *alphabet) {
    for (int64_t length = random_between(random, 0, 7); length > 0; length--)
        *text++ = alphabet[random_next(random) % strlen(alphabet)];
}

static void globs_agree_with_fnmatch(UNUSED_STATE) {
    Random random = {random_seed()};
    for (int i = 0; i < 50000; i++) {
        char glob[8] = {0};
        char name[8] = {0};
        fill(&random, glob, "ab.*?");
        fill(&random, name, "ab.");
        assert_int_equal(glob_matches(glob, name), fnmatch(glob, name, 0) == 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(durations_need_units_in_order),
        cmocka_unit_test(quantities_are_exact),
        cmocka_unit_test(globs_agree_with_fnmatch),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
