#include "controller/model/policy/schema.h"

#include <regex.h>

#include "common/suggest.h"
#include "controller/model/policy/crd.h"

/* How much of a wrong value an error repeats. */
enum { SHOWN_BYTES = 80 };

#define refuse(error, path, format, ...) \
    error_set((error), ERROR_INVALID, "%s%s" format, (path), *(path) ? ": " : "", ##__VA_ARGS__)

static bool check_value(const json_t *schema, json_t *value, const char *path, Error *error);

static char *member_path(const char *path, const char *key) {
    return text_format("%s%s%s", path, *path ? "." : "", key);
}

static const char *describe_type(const json_t *value) {
    switch (json_typeof(value)) {
    case JSON_OBJECT:
        return "a mapping";
    case JSON_ARRAY:
        return "a list";
    case JSON_STRING:
        return "a string";
    case JSON_INTEGER:
        return "a number";
    case JSON_REAL:
        return "a fraction or a number past 2^63";
    case JSON_NULL:
        return "empty";
    default:
        return "true or false";
    }
}

/* Null if the value has the schema's type. */
static const char *wanted_type(const json_t *schema, const json_t *value) {
    const char *type = json_text_at(schema, "type");
    if (json_is_true(json_at(schema, "x-kubernetes-int-or-string")))
        return json_is_integer(value) || json_is_string(value) ? nullptr
                                                               : "a string or a whole number";
    if (text_equal(type, "object") && !json_is_object(value))
        return "a mapping";
    if (text_equal(type, "array") && !json_is_array(value))
        return "a list";
    if (text_equal(type, "string") && !json_is_string(value))
        return "a string";
    if (text_equal(type, "integer") && !json_is_integer(value))
        return "a whole number";
    if (text_equal(type, "number") && !json_is_number(value))
        return "a number";
    return text_equal(type, "boolean") && !json_is_boolean(value) ? "true or false" : nullptr;
}

static const char *type_fix(const json_t *schema, const json_t *value) {
    const char *type = json_text_at(schema, "type");
    if (text_equal(type, "string") && (json_is_number(value) || json_is_boolean(value)))
        return ": put it in quotes";
    if (text_equal(type, "array"))
        return ": put it in [brackets], or start each item with \"- \"";
    if (text_equal(type, "object"))
        return ": write it as \"field: value\"";
    if (json_is_string(value))
        return ": write it with no quotes and no unit";
    return "";
}

static Strings list_choices(const json_t *schema) {
    Strings choices = {0};
    json_foreach (choice, json_at(schema, "enum"))
        vec_push(&choices, json_is_string(choice) ? text_copy(json_string_value(choice))
                                                  : json_print(choice));
    return choices;
}

/* ". " and the description's first sentence, which says what belongs in the field; or "". */
static char *advice(const json_t *schema) {
    const char *description = json_text_at(schema, "description");
    if (!description)
        return text_copy("");
    char *sentence = text_format(". %s", description);
    for (char *at = sentence; (at = strchr(at, '\n'));)
        *at = at[1] ? ' ' : '\0';
    char *end = strstr(sentence + 1, ". ");
    if (end)
        end[1] = '\0';
    return sentence;
}

static bool check_choice(const json_t *schema, const json_t *value, const char *path,
                         Error *error) {
    json_foreach (choice, json_at(schema, "enum"))
        if (json_equal(choice, value))
            return true;
    SCOPED(strings_clear) Strings choices = list_choices(schema);
    if (!choices.count)
        return true;
    AUTO_FREE char *printed = json_print(value);
    AUTO_FREE char *shown = text_valid_utf8(printed, SHOWN_BYTES);
    AUTO_FREE char *fix =
        suggest_fix(json_is_string(value) ? json_string_value(value) : printed, &choices);
    return refuse(error, path, "%s is not a choice: %s", shown, fix);
}

static bool check_number(const json_t *schema, const json_t *value, const char *path,
                         Error *error) {
    /* Long doubles hold every 64-bit integer exactly. */
    long double number = json_is_integer(value) ? (long double)json_integer_value(value)
                                                : (long double)json_real_value(value);
    const json_t *least = json_at(schema, "minimum");
    const json_t *most = json_at(schema, "maximum");
    if (least && number < json_number_value(least))
        return refuse(error, path, "must be at least %.15g", json_number_value(least));
    if (most && number > json_number_value(most))
        return refuse(error, path, "must be at most %.15g", json_number_value(most));
    if (text_equal(json_text_at(schema, "format"), "int32") &&
        (number < INT32_MIN || number > INT32_MAX))
        return refuse(error, path, "must be between %d and %d", INT32_MIN, INT32_MAX);
    return true;
}

/* `keyword` is the end of a pair of keywords, such as "Items" for minItems and maxItems. */
static bool check_count(const json_t *schema, const char *keyword, size_t count, const char *unit,
                        const char *path, Error *error) {
    AUTO_FREE char *least_keyword = text_format("min%s", keyword);
    AUTO_FREE char *most_keyword = text_format("max%s", keyword);
    size_t least = (size_t)json_integer_or(json_at(schema, least_keyword), 0);
    size_t most = (size_t)json_integer_or(json_at(schema, most_keyword), INT64_MAX);
    if (count == 0 && least == 1)
        return refuse(error, path, "must not be empty");
    if (count < least)
        return refuse(error, path, "needs at least %zu %s", least, unit);
    return count <= most || refuse(error, path, "has %zu %s: the limit is %zu", count, unit, most);
}

bool schema_pattern_matches(const char *text, const char *pattern) {
    regex_t compiled;
    if (!text || regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB) != 0)
        return false;
    bool found = regexec(&compiled, text, 0, nullptr, 0) == 0;
    regfree(&compiled);
    return found;
}

static bool check_string(const json_t *schema, const char *text, const char *path, Error *error) {
    size_t characters = 0;
    for (const char *at = text; *at; at++)
        characters += (*at & 0xc0) != 0x80;
    if (!check_count(schema, "Length", characters, "characters", path, error))
        return false;
    const char *pattern = json_text_at(schema, "pattern");
    if (!pattern || schema_pattern_matches(text, pattern))
        return true;
    AUTO_FREE char *shown = text_valid_utf8(text, SHOWN_BYTES);
    AUTO_FREE char *fix = advice(schema);
    return *fix ? refuse(error, path, "\"%s\" is not allowed%s", shown, fix)
                : refuse(error, path, "\"%s\" must match %s", shown, pattern);
}

/* What may not repeat in a list of type set or map. Null in any other. */
static char *item_identity(const json_t *list_schema, const json_t *item) {
    const char *list_type = json_text_at(list_schema, "x-kubernetes-list-type");
    if (!text_equal(list_type, "map"))
        return text_equal(list_type, "set") ? json_print(item) : nullptr;
    AUTO_JSON *keys = json_object();
    json_foreach (key, json_at(list_schema, "x-kubernetes-list-map-keys"))
        json_object_set(keys, json_string_value(key), json_at(item, json_string_value(key)));
    return json_print(keys);
}

static bool check_array(const json_t *schema, json_t *array, const char *path, Error *error) {
    if (!check_count(schema, "Items", json_array_size(array), "items", path, error))
        return false;
    AUTO_JSON *seen = json_object();
    json_foreach (item, array) {
        AUTO_FREE char *item_path = text_format("%s[%zu]", path, item_index);
        if (!check_value(json_at(schema, "items"), item, item_path, error))
            return false;
        AUTO_FREE char *identity = item_identity(schema, item);
        if (!identity)
            continue;
        if (json_object_get(seen, identity))
            return refuse(error, item_path, "%s is listed twice: remove one", identity);
        json_object_set(seen, identity, json_true());
    }
    return true;
}

static const json_t *member_schema(const json_t *schema, const char *key) {
    const json_t *declared = json_at(schema, "properties", key);
    return declared ?: json_at(schema, "additionalProperties");
}

static bool refuse_unknown(const json_t *schema, const char *key, const char *path, Error *error) {
    SCOPED(strings_clear) Strings fields = {0};
    json_foreach_member (name, field, json_at(schema, "properties"))
        strings_add(&fields, name);
    AUTO_FREE char *field_path = member_path(path, key);
    /* Most often it is a real field, indented one level too little. */
    json_foreach_member (name, field, json_at(schema, "properties"))
        if (json_at(field, "properties", key) || json_at(field, "items", "properties", key))
            return refuse(error, field_path, "unknown field: move it under %s", name);
    AUTO_FREE char *fix = suggest_fix(key, &fields);
    return refuse(error, field_path, "unknown field: %s", fix);
}

static bool refuse_missing(const json_t *schema, const char *key, const char *path, Error *error) {
    const json_t *field = member_schema(schema, key);
    AUTO_FREE char *field_path = member_path(path, key);
    SCOPED(strings_clear) Strings choices = list_choices(field);
    AUTO_FREE char *fix = choices.count ? suggest_list(&choices) : advice(field);
    return refuse(error, field_path, "is required%s%s", choices.count ? ": use " : "", fix);
}

static bool check_object(const json_t *schema, json_t *object, const char *path, Error *error) {
    const char *key = nullptr;
    json_t *member = nullptr;
    void *next = nullptr;
    json_object_foreach_safe(object, next, key, member) {
        if (!member_schema(schema, key))
            return refuse_unknown(schema, key, path, error);
        if (json_is_null(member))
            json_object_del(object, key);
    }
    json_foreach_member (name, field, json_at(schema, "properties"))
        if (!json_at(object, name) && json_at(field, "default"))
            json_object_set_new(object, name, json_deep_copy(json_at(field, "default")));
    json_foreach (name, json_at(schema, "required"))
        if (!json_at(object, json_string_value(name)))
            return refuse_missing(schema, json_string_value(name), path, error);
    if (!check_count(schema, "Properties", json_object_size(object), "entries", path, error))
        return false;
    json_foreach_member (name, value, object) {
        AUTO_FREE char *value_path = member_path(path, name);
        if (!check_value(member_schema(schema, name), value, value_path, error))
            return false;
    }
    return true;
}

static bool check_value(const json_t *schema, json_t *value, const char *path, Error *error) {
    if (!json_object_size(schema))
        return true;
    const char *wanted = wanted_type(schema, value);
    if (wanted)
        return refuse(error, path, "must be %s, not %s%s", wanted, describe_type(value),
                      type_fix(schema, value));
    if (!check_choice(schema, value, path, error))
        return false;
    if (json_is_object(value))
        return check_object(schema, value, path, error);
    if (json_is_array(value))
        return check_array(schema, value, path, error);
    if (json_is_string(value))
        return check_string(schema, json_string_value(value), path, error);
    return !json_is_number(value) || check_number(schema, value, path, error);
}

bool schema_check_with(const json_t *schema, json_t *value, Error *error) {
    return check_value(schema, value, "", error);
}

bool schema_check(json_t *policy, Error *error) {
    return schema_check_with(crd_policy_schema(), policy, error);
}
