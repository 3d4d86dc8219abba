#include "tests/support/unit.h"

#include "common/base64.h"
#include "common/clock.h"
#include "common/deadline.h"
#include "common/file.h"
#include "common/json_fields.h"
#include "common/map.h"
#include "common/number.h"
#include "tests/support/random.h"

static void assert_owned_equal(char *owned, const char *expected) {
    assert_string_equal(owned, expected);
    free(owned);
}

static void numbers_are_whole_or_refused(UNUSED_STATE) {
    int64_t number = 0;
    assert_true(number_parse("9223372036854775807", &number));
    assert_true(number == INT64_MAX);
    const char *const bad[] = {"", "-", " 1", "1 ", "+1", "1e3", "9223372036854775808", nullptr};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(number_parse(bad[i], &number));
    assert_true(add_saturating(INT64_MAX, 1) == INT64_MAX);
    assert_true(number_from_double(1e300) == INT64_MAX);
}

static void text_is_cut_between_characters(UNUSED_STATE) {
    assert_owned_equal(text_valid_utf8("ééééé", 8), "éé...");
    assert_owned_equal(text_valid_utf8("a\xffz\xc3", 8), "a?z?");
    assert_owned_equal(text_printable("é\n\x1b[2J\xff"), "é\\n\\u001b[2J\\xff");
}

static void times_survive_a_round_trip(UNUSED_STATE) {
    int64_t wall_ms = 0;
    assert_true(clock_parse("2027-01-15T10:00:00.123456+02:00", &wall_ms));
    assert_owned_equal(clock_format(wall_ms, 6), "2027-01-15T08:00:00.123000Z");
    assert_true(clock_parse("2027-01-15T08:00:00Z", &wall_ms));
    assert_true(wall_ms == 1800000000000);
    assert_false(clock_parse("2027-01-15T08:00:00", &wall_ms));
}

static void a_map_agrees_with_an_array(UNUSED_STATE) {
    enum { KEYS = 200 };
    void *expected[KEYS] = {0};
    SCOPED(map_clear) Map map = {0};
    Random random = {random_seed()};
    for (int step = 0; step < 20000; step++) {
        int index = (int)random_between(&random, 0, KEYS - 1);
        AUTO_FREE char *key = text_format("key-%d", index);
        assert_ptr_equal(map_get(&map, key), expected[index]);
        void *value = random_chance(&random, 0.5) ? &expected[step % KEYS] : nullptr;
        assert_ptr_equal(value ? map_put(&map, key, value) : map_remove(&map, key),
                         expected[index]);
        expected[index] = value;
    }
}

static void json_is_exact_and_strict(UNUSED_STATE) {
    static const char text[] = "\xef\xbb\xbf{\"a\":{\"b\":9007199254740993}}";
    AUTO_JSON *value = json_parse(text, strlen(text), nullptr);
    assert_true(json_integer_or(json_at(value, "a", "b"), 0) == 9007199254740993);
    assert_null(json_at(value, "a", "b", "c"));
    AUTO_ERROR(error);
    assert_null(json_parse("{\"a\":1,\n\"a\":2}", 14, &error));
    assert_contains(error.message, "line 2");
    assert_null(json_parse("{} x", 4, &error));
}

typedef struct {
    char *name;
    int32_t index;
    double rate;
} Part;
typedef struct {
    int64_t bytes, count;
    bool on;
    VEC(Part) parts;
} Whole;
static const Field PART[] = {FIELD(Part, name, "name", .required = true),
                             FIELD(Part, index, "index"),
                             FIELD(Part, rate, "rate", .unknown = true),
                             {}};
static const Field WHOLE[] = {FIELD(Whole, bytes, "bytes", .unknown = true),
                              FIELD(Whole, count, "count"),
                              FIELD(Whole, on, "on"),
                              LIST_FIELD(Whole, parts, "parts", PART),
                              {}};

/* Its error, or what is written of it. */
static char *through_fields(const char *text) {
    AUTO_JSON *json = json_parse(text, strlen(text), nullptr);
    AUTO_ERROR(error);
    Whole whole = {};
    fields_read(WHOLE, json, &whole, &error);
    AUTO_JSON *written = fields_write(WHOLE, &whole, json_object());
    fields_clear(WHOLE, &whole);
    return text_copy(error.message) ?: json_print(written);
}

static void fields_keep_zero_apart_from_unknown_and_name_a_mistake(UNUSED_STATE) {
    static const char *const cases[][2] = {
        {"{\"bytes\":0,\"count\":0,\"on\":false,\"parts\":[],\"new\":1}", "{\"bytes\":0}"},
        {"{\"bytes\":-5,\"count\":null}", "{}"},
        {"{\"parts\":[{\"name\":\"\",\"rate\":0.5}]}",
         "{\"parts\":[{\"name\":\"\",\"rate\":0.5}]}"},
        {"{\"parts\":[{\"name\":\"a\"},{}]}", "parts[1]: name is missing"},
        {"{\"parts\":[{\"name\":\"a\",\"index\":2147483648}]}",
         "parts[0]: index must be a number from 0 to 2147483647"},
        {"{\"count\":\"many\",\"parts\":7}", "count must be a number below 2^60"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_owned_equal(through_fields(cases[i][0]), cases[i][1]);
}

static void base64_refuses_junk(UNUSED_STATE) {
    SCOPED(buffer_clear) Buffer bytes = {0};
    assert_true(base64_decode("aGVs\nbG8=\n", &bytes));
    assert_string_equal(bytes.data, "hello");
    assert_owned_equal(base64_encode("hello", 5), "aGVsbG8=");
    assert_false(base64_decode("aGVs!", &bytes));
    assert_false(base64_decode("aGVsb", &bytes));
}

static void an_endless_file_is_refused(UNUSED_STATE) {
    AUTO_ERROR(error);
    assert_null(file_read_text("/dev/zero", 100000, &error));
    assert_contains(error.message, "limit of 100000 bytes");
}

static void a_raised_flag_cancels_a_wait(UNUSED_STATE) {
    AUTO(Flag) *cancel = flag_new();
    AUTO_ERROR(error);
    assert_true(deadline_sleep(deadline_never(cancel), 1));
    flag_raise(cancel);
    assert_false(deadline_sleep(deadline_never(cancel), DAY_MS));
    assert_false(deadline_check(deadline_never(cancel), &error));
    assert_int_equal(error.kind, ERROR_CANCELLED);
    flag_lower(cancel);
    assert_false(flag_raised(cancel));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_whole_or_refused),
        cmocka_unit_test(text_is_cut_between_characters),
        cmocka_unit_test(times_survive_a_round_trip),
        cmocka_unit_test(a_map_agrees_with_an_array),
        cmocka_unit_test(json_is_exact_and_strict),
        cmocka_unit_test(fields_keep_zero_apart_from_unknown_and_name_a_mistake),
        cmocka_unit_test(base64_refuses_junk),
        cmocka_unit_test(an_endless_file_is_refused),
        cmocka_unit_test(a_raised_flag_cancels_a_wait),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
