/* A watch's stream, into the cache. Where the network cuts it must make no difference. */
#include "k8s/cache.h"
#include "k8s/response.h"
#include "k8s/splitter.h"
#include "tests/fuzz/fuzz.h"

static void note_change(void *changes, const json_t *before, const json_t *after) {
    require(before || after);
    json_array_append_new(changes, json_pack("[O?,O?]", before, after));
}

static bool on_event(void *cache, const char *type, json_t *object, Error *error) {
    if (text_equal(type, "ERROR"))
        return response_refusal(json_integer_or(json_at(object, "code"), 500),
                                json_text_at(object, "message"), error);
    response_trim(object);
    if (text_equal(type, "DELETED"))
        cache_remove(cache, object);
    else if (text_equal(type, "BOOKMARK"))
        cache_replace(cache, json_at(object, "items")); /* stands in for a new list */
    else
        cache_put(cache, object);
    return true;
}

static bool follow(const char *input, size_t length, size_t step, json_t *changes) {
    Cache *cache = cache_new(note_change, changes);
    SCOPED(buffer_clear) Buffer pending = {0};
    AUTO_ERROR(error);
    bool going = true;
    for (size_t at = 0; going && at < length; at += step)
        going = splitter_feed(&pending, input + at, step < length - at ? step : length - at,
                              on_event, cache, &error);
    cache_free(cache);
    return going || fuzz_refused(&error);
}

bool fuzz_one(const char *input, size_t length) {
    AUTO_JSON *whole = json_array();
    AUTO_JSON *in_pieces = json_array();
    bool taken = follow(input, length, length, whole);
    require(follow(input, length, length % 13 + 1, in_pieces) == taken);
    require(json_equal(whole, in_pieces));
    return taken;
}
