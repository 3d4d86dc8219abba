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
    return json_pack("[I,I,I,b,b,o*]", (json_int_t)kept->life_ms, (json_int_t)kept->until_ms,
                     (json_int_t)kept->due_ms, kept->extended, kept->in_ledger,
                     kept->stray_ms ? json_integer(kept->stray_ms) : nullptr);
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
                  time_at(json, 5)};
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

void extensions_clear(Extensions *extensions) {
    vec_clear(&extensions->all);
    strings_clear(&extensions->texts);
}
