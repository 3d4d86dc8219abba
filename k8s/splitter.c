#include "k8s/splitter.h"

#include "k8s/response.h"

static bool handle_line(Buffer *line, WatchEventHandler *handle, void *context, Error *error) {
    static const char *const types[] = {"ADDED", "MODIFIED", "DELETED", "BOOKMARK", "ERROR"};
    if (strspn(line->data, " \t\r") == line->length)
        return true;
    AUTO_JSON *event = response_parse(line, error);
    if (!event)
        return false;
    json_t *object = json_at(event, "object");
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (text_equal(json_text_at(event, "type"), types[i]) && json_is_object(object))
            return handle(context, types[i], object, error);
    return error_set(error, ERROR_FAILED, "the API server sent something other than a watch event");
}

bool splitter_feed(Buffer *pending, const char *bytes, size_t length, WatchEventHandler *handle,
                   void *context, Error *error) {
    while (length) {
        const char *end = memchr(bytes, '\n', length);
        size_t part = end ? (size_t)(end - bytes) : length;
        if (pending->length + part > WATCH_EVENT_LIMIT_BYTES)
            return error_set(error, ERROR_FAILED,
                             "a watch event is larger than the limit of %zu bytes",
                             WATCH_EVENT_LIMIT_BYTES);
        buffer_append(pending, bytes, part);
        if (!end)
            break;
        bool handled = handle_line(pending, handle, context, error);
        buffer_clear(pending);
        if (!handled)
            return false;
        bytes += part + 1;
        length -= part + 1;
    }
    return true;
}
