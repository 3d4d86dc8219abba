#include "common/number.h"
#include "common/yaml.h"
#include "k8s/cache.h"
#include "k8s/splitter.h"
#include "tests/support/random.h"
#include "tests/support/unit.h"

static const char STREAM[] =
    "{\"type\":\"ADDED\",\"object\":{\"n\":\"a\\n\\\\u0000\"}}\n\r\n"
    "{\"type\":\"MODIFIED\",\"object\":{\"n\":\"\xc3\xa9\\u0000\",\"\\u0000\":1}}\r\n"
    "{\"type\":\"BOOKMARK\",\"object\":{\"n\":\"\"}}\n"
    "{\"type\":\"DELETED\",\"obj";

static bool note_event(void *seen, const char *type, json_t *object, Error *) {
    const char *name = json_text_at(object, "n");
    buffer_printf(seen, "%s(%s) ", type, name ? name : "");
    return true;
}

static bool feed_in_pieces(Random *random, const char *bytes, size_t length, Buffer *seen) {
    SCOPED(buffer_clear) Buffer pending = {0};
    buffer_append(seen, "", 0);
    for (size_t at = 0, piece = 0; at < length; at += piece) {
        piece = (size_t)min64(random_between(random, 0, 70), (int64_t)(length - at));
        if (!splitter_feed(&pending, bytes + at, piece, note_event, seen, nullptr))
            return false;
    }
    return true;
}

static void events_are_whole_however_the_stream_is_cut(UNUSED_STATE) {
    Random random = {random_seed()};
    for (int round = 0; round < 500; round++) {
        SCOPED(buffer_clear) Buffer seen = {0};
        assert_true(feed_in_pieces(&random, STREAM, strlen(STREAM), &seen));
        assert_string_equal(seen.data,
                            "ADDED(a\n\\u0000) MODIFIED(\xc3\xa9\xef\xbf\xbd) BOOKMARK() ");
    }
}

static void a_damaged_stream_reads_the_same_however_it_is_cut(UNUSED_STATE) {
    Random random = {random_seed()};
    for (int round = 0; round < 3000; round++) {
        char damaged[sizeof(STREAM)];
        memcpy(damaged, STREAM, sizeof(STREAM));
        damaged[random_next(&random) % sizeof(STREAM)] = (char)random_next(&random);
        SCOPED(buffer_clear) Buffer one = {0};
        SCOPED(buffer_clear) Buffer other = {0};
        assert_int_equal(feed_in_pieces(&random, damaged, sizeof(damaged), &one),
                         feed_in_pieces(&random, damaged, sizeof(damaged), &other));
        assert_string_equal(one.data, other.data);
    }
}

static void anything_but_an_event_ends_the_stream(UNUSED_STATE) {
    static const char *const lines[] = {"<html>\n", "[]\n", "{\"type\":\"ADDED\"}\n",
                                        "{\"type\":\"NEW\",\"object\":{}}\n"};
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        SCOPED(buffer_clear) Buffer seen = {0};
        assert_false(feed_in_pieces(&(Random){3}, lines[i], strlen(lines[i]), &seen));
        assert_string_equal(seen.data, "");
    }
}

static void an_endless_line_is_refused_at_the_limit(UNUSED_STATE) {
    SCOPED(buffer_clear) Buffer pending = {0};
    AUTO_FREE char *bytes = NEW_ARRAY(char, WATCH_EVENT_LIMIT_BYTES);
    AUTO_ERROR(error);
    assert_true(
        splitter_feed(&pending, bytes, WATCH_EVENT_LIMIT_BYTES, note_event, nullptr, &error));
    assert_false(splitter_feed(&pending, bytes, 1, note_event, nullptr, &error));
    assert_contains(error.message, "limit");
}

static void note_change(void *seen, const json_t *before, const json_t *after) {
    buffer_printf(seen, "%s>%s ", before ? json_text_at(before, "metadata", "uid") : "",
                  after ? json_text_at(after, "metadata", "uid") : "");
}

static void replace(Cache *cache, const char *yaml) {
    AUTO_JSON *items = yaml_parse(yaml, strlen(yaml), nullptr);
    cache_replace(cache, items);
}

static void a_new_list_tells_what_happened_meanwhile(UNUSED_STATE) {
    SCOPED(buffer_clear) Buffer seen = {0};
    Cache *cache = cache_new(note_change, &seen);
    replace(cache, "- metadata: {name: same, uid: '1'}\n"
                   "- metadata: {name: edited, uid: '2'}\n"
                   "- metadata: {name: gone, uid: '3'}\n"
                   "- metadata: {name: reborn, uid: '4'}\n");
    buffer_clear(&seen);
    replace(cache, "- metadata: {name: same, uid: '1'}\n"
                   "- metadata: {name: edited, uid: '2', generation: 2}\n"
                   "- metadata: {name: reborn, uid: '6'}\n"
                   "- metadata: {name: new, uid: '7'}\n");
    assert_string_equal(seen.data, "3> 2>2 4> >6 >7 ");
    assert_null(cache_get(cache, nullptr, "gone"));
    cache_free(cache);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(events_are_whole_however_the_stream_is_cut),
        cmocka_unit_test(a_damaged_stream_reads_the_same_however_it_is_cut),
        cmocka_unit_test(anything_but_an_event_ends_the_stream),
        cmocka_unit_test(an_endless_line_is_refused_at_the_limit),
        cmocka_unit_test(a_new_list_tells_what_happened_meanwhile),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
