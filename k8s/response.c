#include "k8s/response.h"

#include <inttypes.h>

constexpr int WORDS_LIMIT_BYTES = 2048;

json_t *response_parse(Buffer *text, Error *error) {
    static const char nul[5] = {'u', '0', '0', '0', '0'};
    static const char replacement[5] = {'u', 'f', 'f', 'f', 'd'};
    if (!json_check_values(text->data, text->length, nullptr)) {
        error_store(error, ERROR_FAILED,
                    "the API server's response is over the limit of %zu values", JSON_LIMIT_VALUES);
        return nullptr;
    }
    for (size_t i = 0; i + sizeof(nul) < text->length; i += text->data[i] == '\\' ? 2 : 1)
        if (text->data[i] == '\\' && !memcmp(&text->data[i + 1], nul, sizeof(nul)))
            memcpy(&text->data[i + 1], replacement, sizeof(replacement));
    json_t *value = json_loadb(text->data ? text->data : "", text->length, 0, nullptr);
    if (!value)
        error_store(error, ERROR_FAILED, "the API server's response is not JSON");
    return value;
}

static ErrorKind kind_of(int64_t status) {
    switch (status) {
    case 400:
    case 413:
    case 422:
        return ERROR_INVALID;
    case 401:
    case 403:
        return ERROR_DENIED;
    case 404:
        return ERROR_NOT_FOUND;
    case 405:
    case 406:
    case 415:
        return ERROR_UNSUPPORTED;
    case 409:
    case 410:
        return ERROR_CONFLICT;
    default:
        return ERROR_FAILED;
    }
}

bool response_refusal(int64_t status, const char *words, Error *error) {
    AUTO_FREE char *valid = text_valid_utf8(words ? words : "", WORDS_LIMIT_BYTES);
    if (text_ends_with(valid, "\n"))
        valid[strlen(valid) - 1] = '\0';
    return error_set(error, kind_of(status), "%s (HTTP %" PRId64 ")",
                     *valid ? valid : "the API server gave no reason", status);
}

void response_trim(json_t *object) {
    json_object_del(json_at(object, "metadata"), "managedFields");
}
