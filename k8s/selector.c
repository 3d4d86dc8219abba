#include "k8s/selector.h"

#include <ctype.h>

#include "common/text.h"

constexpr int LABEL_LIMIT_BYTES = 63;
constexpr int PREFIX_LIMIT_BYTES = 253;

/* Letters and digits, with `inner` also allowed between them. */
static bool is_word(const char *text, size_t length, size_t limit, const char *inner) {
    for (size_t i = 0; i < length; i++)
        if (!isalnum((unsigned char)text[i]) &&
            (i == 0 || i == length - 1 || !strchr(inner, text[i])))
            return false;
    return length > 0 && length <= limit;
}

static bool check_key(const char *key, Error *error) {
    if (!key)
        return error_set(error, ERROR_INVALID, "a match expression has no key");
    const char *slash = strchr(key, '/');
    const char *name = slash ? slash + 1 : key;
    if (is_word(name, strlen(name), LABEL_LIMIT_BYTES, "-_.") &&
        (!slash || is_word(key, (size_t)(slash - key), PREFIX_LIMIT_BYTES, "-.")))
        return true;
    return error_set(error, ERROR_INVALID, "\"%s\" is not a valid label key", key);
}

static bool append_value(Buffer *text, const char *key, const json_t *value, Error *error) {
    const char *word = json_string_value(value);
    if (!word)
        return error_set(error, ERROR_INVALID, "the value for label %s must be a string", key);
    if (*word && !is_word(word, strlen(word), LABEL_LIMIT_BYTES, "-_."))
        return error_set(error, ERROR_INVALID, "\"%s\" is not a valid value for label %s", word,
                         key);
    buffer_printf(text, "%s", word);
    return true;
}

static bool append_expression(Buffer *text, const json_t *expression, Error *error) {
    const char *key = json_text_at(expression, "key");
    const char *relation = json_text_at(expression, "operator");
    const json_t *values = json_at(expression, "values");
    if (!check_key(key, error))
        return false;
    if (text_equal(relation, "Exists") || text_equal(relation, "DoesNotExist")) {
        buffer_printf(text, "%s%s", text_equal(relation, "Exists") ? "" : "!", key);
        return !json_array_size(values) ||
               error_set(error, ERROR_INVALID, "%s on label %s takes no values", relation, key);
    }
    if (!text_equal(relation, "In") && !text_equal(relation, "NotIn"))
        return error_set(error, ERROR_INVALID,
                         "the operator on label %s must be In, NotIn, Exists or DoesNotExist", key);
    if (!json_array_size(values))
        return error_set(error, ERROR_INVALID, "%s on label %s needs values", relation, key);
    buffer_printf(text, "%s %s (", key, text_equal(relation, "In") ? "in" : "notin");
    json_foreach (value, values) {
        buffer_printf(text, "%s", value_index ? "," : "");
        if (!append_value(text, key, value, error))
            return false;
    }
    buffer_printf(text, ")");
    return true;
}

char *k8s_selector_text(const json_t *selector, Error *error) {
    SCOPED(buffer_clear) Buffer text = {0};
    json_foreach_member (key, value, json_at(selector, "matchLabels")) {
        buffer_printf(&text, "%s%s=", text.length ? "," : "", key);
        if (!check_key(key, error) || !append_value(&text, key, value, error))
            return nullptr;
    }
    json_foreach (expression, json_at(selector, "matchExpressions")) {
        buffer_printf(&text, "%s", text.length ? "," : "");
        if (!append_expression(&text, expression, error))
            return nullptr;
    }
    return buffer_take(&text);
}
