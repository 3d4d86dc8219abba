#include "controller/model/reason.h"

static const struct {
    const char *name, *sentence, *remedy;
} REASONS[REASON_COUNT] = {
#define REASON(code, word, ...) [REASON_##code] = {.name = word, __VA_ARGS__},
#include "controller/model/reason_table.h"
};

void reason_give(Reason *reason, ReasonCode code, const char *format, ...) {
    if (reason->code)
        return;
    va_list arguments;
    va_start(arguments, format);
    *reason = (Reason){code, text_vformat(format, arguments)};
    va_end(arguments);
}

void reason_clear(Reason *reason) {
    free(reason->text);
    *reason = (Reason){0};
}

const char *reason_name(ReasonCode code) {
    return code < REASON_COUNT ? REASONS[code].name : nullptr;
}

const char *reason_sentence(ReasonCode code) {
    return REASONS[code].sentence;
}

const char *reason_remedy(ReasonCode code) {
    return REASONS[code].remedy;
}
