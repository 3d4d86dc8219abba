#include "common/error.h"

#include "common/text.h"

void error_store(Error *error, ErrorKind kind, const char *format, ...) {
    if (!error)
        return;
    va_list arguments;
    va_start(arguments, format);
    text_replace(&error->message, text_vformat(format, arguments));
    va_end(arguments);
    error->kind = kind;
}

void error_add_context(Error *error, const char *format, ...) {
    if (!error || !error->message)
        return;
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *context = text_vformat(format, arguments);
    va_end(arguments);
    text_replace(&error->message, text_format("%s: %s", context, error->message));
}

void error_clear(Error *error) {
    if (!error)
        return;
    free(error->message);
    *error = (Error){0};
}
