#include "tests/support/unit.h"

#include "common/text.h"
#include "common/yaml.h"
#include "tests/support/random.h"

/* `expected` is the array of documents as compact JSON, with ' for ". */
static void assert_reads(const char *text, const char *expected) {
    AUTO_ERROR(error);
    AUTO_JSON *documents = yaml_parse_all(text, strlen(text), nullptr, &error);
    if (!documents)
        fail_msg("%s: %s", text, error.message);
    AUTO_FREE char *printed = json_print(documents);
    for (char *quote = printed; (quote = strchr(quote, '"'));)
        *quote = '\'';
    assert_string_equal(printed, expected);
}

static void assert_refused(const char *text, const char *message) {
    AUTO_ERROR(error);
    AUTO_JSON *documents = yaml_parse_all(text, strlen(text), nullptr, &error);
    assert_null(documents);
    assert_int_equal(error.kind, ERROR_INVALID);
    assert_contains(error.message, message);
}

static void scalars_have_the_types_of_kubernetes(UNUSED_STATE) {
    assert_reads("[yes, Off, n, yEs, ~, 'no', !!str 1]",
                 "[[true,false,false,'yEs',null,'no','1']]");
    assert_reads("[010, 08, 0o17, 0x1F, -0b11, 1_000, +5]", "[[8,8,15,31,-3,1000,5]]");
    assert_reads("[6.048e+08, 2.0, 2.5, .5, 1e19]", "[[604800000,2,2.5,0.5,1e19]]");
    assert_reads("[9223372036854775807, -9223372036854775808]",
                 "[[9223372036854775807,-9223372036854775808]]");
    assert_reads("[30d, 1e, 0x, 1.2.3, 2001-01-01, inf]",
                 "[['30d','1e','0x','1.2.3','2001-01-01','inf']]");
    assert_reads("{1: a, on: b, c: }", "[{'1':'a','true':'b','c':null}]");
    assert_refused("a: .inf", "line 1: .inf is not a finite number");
    assert_refused("a: !!int x", "does not apply");
    assert_refused("a: \"x\\0y\"", "NUL");
}

static void any_way_of_saving_gives_the_same_documents(UNUSED_STATE) {
    const char *const forms[] = {
        "a: 😀\n---\nb: [1]",
        "\xef\xbb\xbf---\r\n# note\r\n---\r\na: 😀 \r\n---\r\nb:\r\n- 1\r\n...\r\n",
        "\xef\xbb\xbf"
        "a: 😀\n---\n\xef\xbb\xbf"
        "b: [1]\n---\n",
        "{\r\n\t\"a\":\t\"\\ud83d\\ude00\"\r\n}\r\n{\"b\":[1]}",
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        assert_reads(forms[i], "[{'a':'😀'},{'b':[1]}]");
    assert_reads("{\"a\": \"\\\\ud83d\\\\ude00\\/\"}", "[{'a':'\\\\ud83d\\\\ude00/'}]");
    assert_reads("", "[]");
    AUTO_JSON *utf16 = yaml_parse("\xff\xfe"
                                  "a\0:\0 \0y\0\r\0\n\0",
                                  14, nullptr);
    assert_true(json_is_true(json_at(utf16, "a")));
}

static void aliases_are_copies_and_merges_follow_kubectl(UNUSED_STATE) {
    assert_reads("[&a {p: 1, q: 1}, {p: 2, <<: [{r: 3, q: 3}, *a], r: 4}, {'<<': 1}]",
                 "[[{'p':1,'q':1},{'p':1,'q':3,'r':4},{'<<':1}]]");
    const char text[] = "[&a {p: {}}, *a]";
    AUTO_JSON *pair = yaml_parse(text, strlen(text), nullptr);
    json_object_set(json_at(json_array_get(pair, 0), "p"), "q", json_true());
    assert_null(json_at(json_array_get(pair, 1), "p", "q"));
    assert_refused("{<<: 1}", "<< takes a mapping");
    assert_refused("a: &a [*a]", "*a has no complete anchor");
    assert_refused("a: &a 1\n---\nb: *a", "line 3: *a has no complete anchor");
}

static void errors_have_their_line(UNUSED_STATE) {
    assert_refused("a: 1\nb: 2\n\"a\": 3", "line 3: duplicate key \"a\", first on line 1");
    assert_refused("a: 1\n---\nb: [1,\n", "line 4: not valid YAML");
    assert_refused("a: 1\nb: \"cut\noff", "from line 2");
    assert_refused("a: 1\nb: caf\xe9 x\n",
                   "line 2: invalid trailing UTF-8 octet: save the file as");
    assert_refused("a:\u00a0x\nb: 1", "line 1: a no-break space");
    assert_refused("```yaml\na: 1\n```", "line 1: a backtick");
    assert_refused("a:\n\tb: 1", "line 2: a tab");
    assert_refused("a: {{ .Values.a }}", "if this is a template, render it first");
    AUTO_ERROR(error);
    assert_null(yaml_parse("a\n---\nb", 7, &error));
    assert_contains(error.message, "line 3: a second document");
}

static char *repeat(const char *start, const char *part, size_t count) {
    Buffer text = {0};
    buffer_printf(&text, "%s", start);
    while (count--)
        buffer_append(&text, part, strlen(part));
    return buffer_take(&text);
}

static void input_past_a_limit_is_refused(UNUSED_STATE) {
    AUTO_FREE char *deep = repeat("", "[", 100000);
    assert_refused(deep, "deeper than the limit of 100");

    SCOPED(buffer_clear) Buffer chain = {0};
    SCOPED(buffer_clear) Buffer bomb = {0};
    buffer_printf(&chain, "- &a0 x\n");
    buffer_printf(&bomb, "- &a0 ~\n");
    for (int i = 0; i < YAML_LIMIT_DEPTH; i++) {
        buffer_printf(&chain, "- &a%d [*a%d]\n", i + 1, i);
        buffer_printf(&bomb, "- &a%d [*a%d, *a%d, *a%d, *a%d]\n", i + 1, i, i, i, i);
    }
    assert_refused(chain.data, "deeper than the limit of 100");
    assert_refused(bomb.data, "with aliases expanded");

    AUTO_FREE char *long_text = repeat("- &a ", "0123456789abcdeg", 4096);
    AUTO_FREE char *repeated = repeat(long_text, "\n- *a", 300);
    assert_refused(repeated, "with aliases expanded");
    AUTO_FREE char *large = repeat("#", long_text, 257);
    assert_refused(large, "larger than the limit");
}

static void a_path_gives_its_line(UNUSED_STATE) {
    const char text[] = "---\n---\nbase: &base\n  x: 1\nlist:\n  - a\n  - <<: *base\n"
                        "    client: 1\n    client.id: 2\n---\nz: 1\n";
    AUTO_JSON *lines = nullptr;
    AUTO_JSON *documents = yaml_parse_all(text, strlen(text), &lines, nullptr);
    assert_int_equal(yaml_line(lines, "[0].list"), 5);
    assert_int_equal(yaml_line(lines, "[0].list[0]: a message"), 6);
    assert_int_equal(yaml_line(lines, "[0].list[1].x"), 4);
    assert_int_equal(yaml_line(lines, "[0].list[1].client.id: a message"), 9);
    assert_int_equal(yaml_line(lines, "[0].list[1].absent"), 7);
    assert_int_equal(yaml_line(lines, "[1].z"), 11);
    assert_int_equal(yaml_line(lines, "[2]"), 0);
}

static void printing_quotes_only_what_needs_it(UNUSED_STATE) {
    AUTO_JSON *value = json_pack("{s:[ssssss], s:{}, s:I}", "on", "30d", "10", "no", "2001-01-01",
                                 "", "a\x1b\n", "empty", "bytes", (json_int_t)INT64_MAX);
    AUTO_FREE char *text = yaml_print(value);
    assert_string_equal(text, "\"on\":\n- 30d\n- \"10\"\n- \"no\"\n- \"2001-01-01\"\n- \"\"\n"
                              "- \"a\\e\\n\"\nempty: {}\nbytes: 9223372036854775807\n");
}

static char *random_text(Random *random) {
    static const char *const parts[] = {"0",
                                        "1",
                                        "8",
                                        "x",
                                        "e",
                                        ".",
                                        "_",
                                        "-",
                                        "+",
                                        ":",
                                        " ",
                                        "#",
                                        "\n",
                                        "\r",
                                        "\t",
                                        "'",
                                        "\"",
                                        "\\",
                                        "{",
                                        "}",
                                        "[",
                                        ",",
                                        "*",
                                        "&",
                                        "!",
                                        "|",
                                        "%",
                                        "?",
                                        "~",
                                        "<<",
                                        "---",
                                        "...",
                                        "no",
                                        "y",
                                        "null",
                                        ".inf",
                                        "é",
                                        "😀",
                                        "\x7f",
                                        "\xc2\x85",
                                        "\xe2\x80\xa8",
                                        "\xef\xbb\xbf",
                                        "\\ud83d"};
    Buffer text = {0};
    for (int64_t left = random_between(random, 0, 4); left > 0; left--)
        buffer_printf(&text, "%s", parts[random_next(random) % COUNT_OF(parts)]);
    return buffer_take(&text);
}

static json_t *random_value(Random *random, int depth) {
    int64_t type = random_between(random, 0, depth ? 9 : 5);
    if (type == 0)
        return random_chance(random, 0.5) ? json_null() : json_boolean(random_chance(random, 0.5));
    if (type == 1)
        return json_integer((json_int_t)random_next(random));
    if (type == 2)
        return json_real((double)random_between(random, -99999, 99999) + 0.25);
    if (type <= 5) {
        AUTO_FREE char *text = random_text(random);
        return json_string(text);
    }
    json_t *container = type % 2 ? json_array() : json_object();
    for (int64_t left = random_between(random, 0, 4); left > 0; left--) {
        AUTO_FREE char *key = random_text(random);
        json_t *child = random_value(random, depth - 1);
        if (type % 2)
            json_array_append_new(container, child);
        else
            json_object_set_new(container, key, child);
    }
    return container;
}

static void what_is_printed_reads_back(UNUSED_STATE) {
    Random random = {random_seed()};
    for (int round = 0; round < 3000; round++) {
        AUTO_JSON *value = json_pack("{s:o}", "value", random_value(&random, 3));
        AUTO_FREE char *yaml = yaml_print(value);
        AUTO_FREE char *json =
            json_dumps(value, (round % 2 ? JSON_ENSURE_ASCII : 0) | JSON_INDENT(round % 3));
        AUTO_JSON *from_yaml = yaml_parse(yaml, strlen(yaml), nullptr);
        AUTO_JSON *from_json = yaml_parse(json, strlen(json), nullptr);
        if (!json_equal(value, from_yaml) || !json_equal(value, from_json))
            fail_msg("%s\n%s", yaml, json);
    }
}

static void noise_gives_a_value_or_an_error(UNUSED_STATE) {
    Random random = {random_seed()};
    for (int round = 0; round < 10000; round++) {
        AUTO_FREE char *first = random_text(&random);
        AUTO_FREE char *second = random_text(&random);
        AUTO_FREE char *text = text_format("%s%s%s", first, round % 2 ? ": " : "", second);
        AUTO_ERROR(error);
        AUTO_JSON *value = yaml_parse(text, strlen(text), &error);
        assert_true(value ? !error.message : text_starts_with(error.message, "line "));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scalars_have_the_types_of_kubernetes),
        cmocka_unit_test(any_way_of_saving_gives_the_same_documents),
        cmocka_unit_test(aliases_are_copies_and_merges_follow_kubectl),
        cmocka_unit_test(errors_have_their_line),
        cmocka_unit_test(input_past_a_limit_is_refused),
        cmocka_unit_test(a_path_gives_its_line),
        cmocka_unit_test(printing_quotes_only_what_needs_it),
        cmocka_unit_test(what_is_printed_reads_back),
        cmocka_unit_test(noise_gives_a_value_or_an_error),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
