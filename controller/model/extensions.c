#include "controller/model/extensions.h"

#include "common/number.h"

static const char *support_name(Support support) {
    static const char *const names[] = {nullptr, "Testing", "Holds", "Ignored", "Unoffered"};
    return support < COUNT_OF(names) ? names[support] : nullptr;
}

const Field EXTENSION_SUPPORT_FIELDS[] = {
    FIELD(ExtensionSupport, verdict, "support", .name = support_name),
    FIELD(ExtensionSupport, test_error, "testError"),
    FIELD(ExtensionSupport, tested_ms, "testedMs"),
    {},
};

json_t *kept_to_json(const Kept *kept) {
    json_t *json =
        json_pack("[I,I,I,b,b,I,I,i]", (json_int_t)kept->life_ms, (json_int_t)kept->until_ms,
                  (json_int_t)kept->due_ms, kept->extended, kept->in_ledger,
                  (json_int_t)kept->stray_ms, (json_int_t)kept->lapse_ms, kept->remembered);
    /* Most records have none of the last three, and a reader takes what is absent as 0. */
    while (json_array_size(json) > 5 &&
           !json_integer_value(json_array_get(json, json_array_size(json) - 1)))
        json_array_remove(json, json_array_size(json) - 1);
    return json;
}

static int64_t time_at(const json_t *json, size_t index) {
    return min64(max64(json_integer_or(json_array_get(json, index), 0), 0), JSON_LARGEST_NUMBER);
}

Kept kept_from_json(const json_t *json) {
    return (Kept){time_at(json, 0),
                  time_at(json, 1),
                  time_at(json, 2),
                  json_is_true(json_array_get(json, 3)),
                  json_is_true(json_array_get(json, 4)),
                  time_at(json, 5),
                  time_at(json, 6),
                  (Remembered)min64(time_at(json, 7), REMEMBERED_EXPIRED)};
}

static const char *keep(Extensions *extensions, const char *text, const char *shared) {
    return text_equal(text ?: "", shared) ? shared
                                          : *vec_push(&extensions->texts, text_copy(text ?: ""));
}

void extensions_add(Extensions *extensions, Extension item) {
    size_t count = extensions->all.count;
    Extension last = count ? extensions->all.items[count - 1] : (Extension){};
    item.cluster_id = keep(extensions, item.cluster_id, last.cluster_id);
    item.group = keep(extensions, item.group, last.group);
    item.topic = keep(extensions, item.topic, last.topic);
    item.topic_id = keep(extensions, item.topic_id, last.topic_id);
    vec_push(&extensions->all, item);
}

static int compare_extensions(const void *left, const void *right) {
    const Extension *a = left, *b = right;
    return strcmp(a->group, b->group) ?: strcmp(a->topic, b->topic) ?: a->partition - b->partition;
}

void extensions_sort(Extensions *extensions) {
    vec_sort(&extensions->all, compare_extensions);
}

void extensions_clear(Extensions *extensions) {
    vec_clear(&extensions->all);
    strings_clear(&extensions->texts);
}
