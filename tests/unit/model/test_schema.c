#include "tests/support/unit.h"

#include "common/suggest.h"
#include "common/yaml.h"
#include "controller/model/policy/crd.h"
#include "controller/model/policy/schema.h"

static json_t *parse(const char *text) {
    json_t *value = yaml_parse(text, strlen(text), nullptr);
    assert_non_null(value);
    return value;
}

/* `field_schema` is that of the field "f". */
static void assert_verdict(const char *field_schema, const char *field, const char *message) {
    AUTO_JSON *schema = json_pack("{s:{s:o}}", "properties", "f", parse(field_schema));
    AUTO_JSON *value = json_pack("{s:o}", "f", parse(field));
    AUTO_ERROR(error);
    assert_int_equal(schema_check_with(schema, value, &error), !*message);
    assert_string_equal(error.message ?: "", message);
}

static void types_and_bounds(UNUSED_STATE) {
    assert_verdict("type: string", "1", "f: must be a string, not a number: put it in quotes");
    assert_verdict("type: boolean", "'true'",
                   "f: must be true or false, not a string: write it with no quotes and no unit");
    assert_verdict("type: number", "1", "");
    assert_verdict("x-kubernetes-int-or-string: true", "1", "");
    assert_verdict("x-kubernetes-int-or-string: true", "[]",
                   "f: must be a string or a whole number, not a list");
    assert_verdict("{minimum: 1, maximum: 1}", "1", "");
    assert_verdict("minimum: 0.01", "0", "f: must be at least 0.01");
    assert_verdict("maximum: 95", "96", "f: must be at most 95");
    assert_verdict("format: int32", "2147483648", "f: must be between -2147483648 and 2147483647");
    assert_verdict("maxLength: 2", "éé", "");
    assert_verdict("maxLength: 2", "abc", "f: has 3 characters: the limit is 2");
    assert_verdict("minItems: 1", "[]", "f: must not be empty");
    assert_verdict("pattern: ^a+$", "\"a\\n\"", "f: \"a\n\" must match ^a+$");
    assert_verdict("enum: [Even, Adaptive]", "x", "f: \"x\" is not a choice: use Even or Adaptive");
}

static void lists_and_maps(UNUSED_STATE) {
    assert_verdict("x-kubernetes-list-type: set", "[a, b, a]",
                   "f[2]: \"a\" is listed twice: remove one");
    const char keyed[] = "{x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [k]}";
    assert_verdict(keyed, "[{k: 1}, {k: 2}]", "");
    assert_verdict(keyed, "[{k: 1, v: 1}, {k: 1, v: 2}]",
                   "f[1]: {\"k\":1} is listed twice: remove one");
    assert_verdict("items: {type: string}", "[null]", "f[0]: must be a string, not empty");
    assert_verdict("{maxProperties: 1, additionalProperties: {}}", "{a: 1, b: 2}",
                   "f: has 2 entries: the limit is 1");
    const char required[] = "{required: [name], properties: {name: {description: A name. More.}}}";
    assert_verdict(required, "{name: null}", "f.name: is required. A name.");
    assert_verdict(required, "{nmae: a}", "f.nmae: unknown field: did you mean name?");
}

static void defaults_fill_what_is_absent_or_null(UNUSED_STATE) {
    AUTO_JSON *schema = parse("properties: {a: {default: 1}, b: {default: true}, c: {}, d: "
                              "{default: {}, properties: {e: {default: 2}}}}");
    AUTO_JSON *value = parse("{a: null, b: false, c: null}");
    AUTO_JSON *expected = parse("{a: 1, b: false, d: {e: 2}}");
    assert_true(schema_check_with(schema, value, nullptr));
    assert_true(json_equal(value, expected));
    assert_int_equal(json_object_size(json_at(schema, "properties", "d", "default")), 0);
}

static void assert_understood(const json_t *schema) {
    static const char known[] =
        " type description default required enum pattern format minimum maximum minLength maxLength"
        " minItems maxItems minProperties maxProperties properties additionalProperties items"
        " x-kubernetes-int-or-string x-kubernetes-list-type x-kubernetes-list-map-keys"
        " x-kubernetes-map-type x-kubernetes-validations ";
    json_foreach_member (keyword, value, schema) {
        AUTO_FREE char *word = text_format(" %s ", keyword);
        assert_contains(known, word);
    }
    assert_contains("int32 int64", json_text_at(schema, "format") ?: "");
    /* RE2 and POSIX read these differently. */
    const char *pattern = json_text_at(schema, "pattern") ?: "";
    assert_true(!strchr(pattern, '\\') && !strstr(pattern, "(?"));
    json_foreach_member (name, field, json_at(schema, "properties"))
        assert_understood(field);
    if (json_at(schema, "items"))
        assert_understood(json_at(schema, "items"));
    if (json_at(schema, "additionalProperties"))
        assert_understood(json_at(schema, "additionalProperties"));
}

static void the_crd_uses_only_keywords_that_are_checked(UNUSED_STATE) {
    assert_non_null(json_at(crd_policy_schema(), "properties", "spec"));
    assert_understood(crd_policy_schema());
}

static void only_a_near_word_is_suggested(UNUSED_STATE) {
    const Strings known = {.items = (char *[]){"plan", "pause", "status", "bootstrapServers"},
                           .count = 4};
    assert_string_equal(suggest_nearest("pasue", &known), "pause");
    assert_string_equal(suggest_nearest("STATUS", &known), "status");
    assert_string_equal(suggest_nearest("bootstrap", &known), "bootstrapServers");
    assert_null(suggest_nearest("apply", &known));
    assert_null(suggest_nearest("", &known));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(types_and_bounds),
        cmocka_unit_test(lists_and_maps),
        cmocka_unit_test(defaults_fill_what_is_absent_or_null),
        cmocka_unit_test(the_crd_uses_only_keywords_that_are_checked),
        cmocka_unit_test(only_a_near_word_is_suggested),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
