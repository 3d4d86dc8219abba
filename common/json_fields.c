#include "common/json_fields.h"

#include <inttypes.h>

#include "common/number.h"

/* Any VEC has this layout. It is copied in and out, since it is not of the VEC's own type. */
typedef struct {
    char *items;
    size_t count, capacity;
} List;

static List list_at(const void *member) {
    List list;
    memcpy(&list, member, sizeof(list));
    return list;
}

static bool is_absent(const json_t *value) {
    return !value || json_is_null(value);
}

static json_t *write_number(const Field *field, int64_t number) {
    return number > -field->unknown || field->always || field->required ? json_integer(number)
                                                                        : nullptr;
}

/* Tables nest only as deeply as the structs that they describe. */
// NOLINTBEGIN(misc-no-recursion)
static json_t *write_collection(const Field *field, const void *member) {
    if (field->type == FIELD_OBJECT)
        return fields_write(field->fields, member, json_object());
    if (field->type == FIELD_JSON)
        return json_deep_copy(*(json_t *const *)member);
    json_t *array = json_array();
    List list = list_at(member);
    for (size_t i = 0; i < list.count; i++)
        json_array_append_new(
            array,
            field->type == FIELD_TEXTS
                ? json_text(((const Strings *)member)->items[i])
                : fields_write(field->fields, list.items + i * field->item_bytes, json_object()));
    return array;
}

static json_t *write_member(const Field *field, const void *member) {
    switch (field->type) {
    case FIELD_TEXT:
        return json_text(*(char *const *)member);
    case FIELD_NUMBER:
        return write_number(field, *(const int64_t *)member);
    case FIELD_INT32:
        return write_number(field, *(const int32_t *)member);
    case FIELD_REAL: {
        double real = *(const double *)member;
        return real > 0 || (real == 0 && (field->unknown || field->always)) ? json_real(real)
                                                                            : nullptr;
    }
    case FIELD_FLAG:
        return *(const bool *)member ? json_true() : nullptr;
    case FIELD_NAME:
        return json_text(field->name(*(const uint8_t *)member));
    default: {
        AUTO_JSON *all = write_collection(field, member);
        return field->always || json_array_size(all) || json_object_size(all) ? TAKE(all) : nullptr;
    }
    }
}

json_t *fields_write(const Field *fields, const void *value, json_t *object) {
    for (const Field *field = fields; field->key; field++) {
        json_t *member = write_member(field, (const char *)value + field->offset);
        if (member)
            json_object_set_new_nocheck(object, field->key, member);
    }
    return object;
}

int64_t field_number(const json_t *value, const char *name, Error *failure) {
    if (is_absent(value))
        return -1;
    int64_t number = json_is_real(value) ? number_from_double(json_real_value(value))
                                         : json_integer_or(value, INT64_MAX);
    if (number <= JSON_LARGEST_NUMBER)
        return max64(number, -1);
    field_fail(failure, "%s must be a number below 2^60", name);
    return -1;
}

double field_real(const json_t *value, const char *name, Error *failure) {
    int64_t number = field_number(value, name, failure);
    return number >= 0 && json_is_real(value) ? json_real_value(value) : (double)number;
}

const json_t *field_typed(const json_t *object, const char *key, json_type type, Error *failure) {
    static const char *const names[] = {
        [JSON_OBJECT] = "an object", [JSON_ARRAY] = "a list", [JSON_STRING] = "a string"};
    const json_t *value = json_at(object, key);
    if (is_absent(value))
        return nullptr;
    if (json_typeof(value) == type)
        return value;
    field_fail(failure, "%s must be %s", key, names[type]);
    return nullptr;
}

static int64_t read_number(const Field *field, const json_t *object, int64_t most, Error *failure) {
    int64_t number = field_number(json_at(object, field->key), field->key, failure);
    if (number > most || (number < 0 && field->required))
        field_fail(failure, "%s must be a number from 0 to %" PRId64, field->key, most);
    return min64(max64(number, -field->unknown), most);
}

static uint8_t read_name(const Field *field, const char *name) {
    for (int value = 0; name && value <= UINT8_MAX; value++)
        if (text_equal(name, field->name((uint8_t)value)))
            return (uint8_t)value;
    return 0;
}

static void read_list(const Field *field, const json_t *array, void *member, Error *failure) {
    size_t count = json_array_size(array);
    List list = {count ? memory_alloc(count, field->item_bytes) : nullptr, 0, count};
    while (list.count < count && !failure->kind) {
        size_t index = list.count++;
        fields_read(field->fields, json_array_get(array, index),
                    list.items + index * field->item_bytes, failure);
        if (failure->kind)
            error_add_context(failure, "%s[%zu]", field->key, index);
    }
    memcpy(member, &list, sizeof(list));
}

static void read_member(const Field *field, const json_t *object, void *member, Error *failure) {
    const char *key = field->key;
    switch (field->type) {
    case FIELD_TEXT:
    case FIELD_NAME: {
        const char *text = json_string_value(field_typed(object, key, JSON_STRING, failure));
        if (!text && field->required)
            field_fail(failure, "%s is missing", key);
        if (field->type == FIELD_NAME)
            *(uint8_t *)member = read_name(field, text);
        else
            *(char **)member = text_copy(!text && (field->required || field->always) ? "" : text);
        return;
    }
    case FIELD_TEXTS:
        json_foreach (text, field_typed(object, key, JSON_ARRAY, failure))
            strings_add(member, json_string_value(text) ?: "");
        return;
    case FIELD_NUMBER:
        *(int64_t *)member = read_number(field, object, JSON_LARGEST_NUMBER, failure);
        return;
    case FIELD_INT32:
        *(int32_t *)member = (int32_t)read_number(field, object, INT32_MAX, failure);
        return;
    case FIELD_REAL: {
        double real = field_real(json_at(object, key), key, failure);
        *(double *)member = real < 0 ? -field->unknown : real;
        return;
    }
    case FIELD_FLAG:
        *(bool *)member = json_is_true(json_at(object, key));
        return;
    case FIELD_JSON:
        *(json_t **)member = json_deep_copy(field_typed(object, key, JSON_OBJECT, failure));
        return;
    case FIELD_OBJECT:
        fields_read(field->fields, field_typed(object, key, JSON_OBJECT, failure), member, failure);
        return;
    case FIELD_LIST:
        read_list(field, field_typed(object, key, JSON_ARRAY, failure), member, failure);
    }
}

void fields_read(const Field *fields, const json_t *object, void *value, Error *failure) {
    for (const Field *field = fields; field->key; field++)
        read_member(field, object, (char *)value + field->offset, failure);
}

void fields_clear(const Field *fields, void *value) {
    for (const Field *field = fields; field->key; field++) {
        void *member = (char *)value + field->offset;
        if (field->type == FIELD_TEXT) {
            text_replace(member, nullptr);
        } else if (field->type == FIELD_TEXTS) {
            strings_clear(member);
        } else if (field->type == FIELD_JSON) {
            json_decref(TAKE(*(json_t **)member));
        } else if (field->type == FIELD_OBJECT) {
            fields_clear(field->fields, member);
        } else if (field->type == FIELD_LIST) {
            List list = list_at(member);
            for (size_t i = 0; i < list.count; i++)
                fields_clear(field->fields, list.items + i * field->item_bytes);
            free(list.items);
            memset(member, 0, sizeof(list));
        }
    }
}
// NOLINTEND(misc-no-recursion)
