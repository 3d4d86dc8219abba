#include "tests/fuzz/mutate.h"

#include <inttypes.h>

#include "common/json.h"
#include "common/number.h"
#include "common/text.h"

/* Where a value is: under `key` in an object, or else at `index` in an array. */
typedef struct {
    json_t *parent, *value;
    const char *key;
    size_t index;
} Place;
typedef VEC(Place) Places;

static Places find_places(json_t *root) {
    Places places = {0};
    vec_push(&places, {.value = root});
    for (size_t i = 0; i < places.count; i++) {
        json_t *parent = places.items[i].value;
        json_foreach (item, parent)
            vec_push(&places, {parent, item, .index = item_index});
        json_foreach_member (key, member, parent)
            vec_push(&places, {parent, member, .key = key});
    }
    return places;
}

static int64_t other_number(int64_t number, Random *random) {
    static const int64_t edges[] = {
        0, 1, 2, -1, -2, INT32_MAX, INT64_C(1) << 31, INT64_C(1) << 60, INT64_MAX, INT64_MIN};
    switch (random_next(random) % 4) {
    case 0:
        return edges[random_next(random) % COUNT_OF(edges)];
    case 1:
        return (int64_t)(random_next(random) >> random_between(random, 1, 63));
    case 2:
        return add_saturating(number, random_between(random, -10, 10) * (number / 1000 ?: 1));
    default:
        return number_from_double((double)number * (double)random_between(random, 1, 40) / 10);
    }
}

static json_t *other_value(const json_t *value, Random *random, ByteMutator *mutate_bytes) {
    static const double reals[] = {0, 1e-300, 0.001, 0.5, 1.5, 1e6, 1e18, 1e300, -0.5};
    const char *text = json_string_value(value);
    int64_t number = json_integer_value(value);
    if (json_is_boolean(value))
        return json_boolean(json_is_false(value));
    if (json_is_real(value))
        return json_real(reals[random_next(random) % COUNT_OF(reals)]);
    if (number_parse(text, &number))
        return json_textf("%" PRId64, other_number(number, random));
    if (!text)
        return json_integer(other_number(number, random));
    size_t capacity = strlen(text) + 32;
    AUTO_FREE char *edited = memcpy(memory_alloc(capacity + 1, 1), text, strlen(text) + 1);
    edited[mutate_bytes((uint8_t *)edited, strlen(text), capacity)] = '\0';
    return json_text(edited);
}

/* Takes the reference. Null removes the value. */
static void replace(Place place, json_t *value) {
    if (place.key && value)
        json_object_set_new(place.parent, place.key, value);
    else if (place.key)
        json_object_del(place.parent, place.key);
    else if (value)
        json_array_set_new(place.parent, place.index, value);
    else
        json_array_remove(place.parent, place.index);
}

/* Repeats an item of a list under another name, or gives an object a member from elsewhere. */
static void add(Place place, Place other, Random *random, ByteMutator *mutate_bytes) {
    if (place.key) {
        json_object_set_new(place.parent, other.key ?: "0", json_deep_copy(other.value));
        return;
    }
    json_t *copy = json_deep_copy(place.value);
    void *first = json_object_iter(copy);
    if (first)
        json_object_iter_set_new(copy, first,
                                 other_value(json_object_iter_value(first), random, mutate_bytes));
    json_array_append_new(place.parent, copy);
}

char *mutate_json(const char *text, size_t length, Random *random, ByteMutator *mutate_bytes) {
    AUTO_JSON *root = json_parse(text, length, nullptr);
    Places places = find_places(root);
    AUTO_FREE Place *all = places.items;
    if (places.count < 2)
        return nullptr;
    Place place = all[random_between(random, 1, (int64_t)places.count - 1)];
    Place other = all[random_between(random, 1, (int64_t)places.count - 1)];
    uint64_t kind = random_next(random) % 10;
    if (kind < 2)
        replace(place, nullptr);
    else if (kind < 3)
        replace(place, json_deep_copy(other.value));
    else if (kind < 5)
        add(place, other, random, mutate_bytes);
    else
        replace(place, other_value(place.value, random, mutate_bytes));
    AUTO_FREE char *printed = json_print(root);
    return text_format("%s\n", printed);
}
