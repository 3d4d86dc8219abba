/* Why a topic is held or left alone, or a condition has its status. */
#pragma once

#include <stdint.h>

#include "common/text.h"

typedef enum : uint8_t {
    REASON_NONE,
#define REASON(code, ...) REASON_##code,
#include "controller/model/reason_table.h"
#undef REASON
    REASON_COUNT,
} ReasonCode;

/* A code for programs and a sentence for people. A zeroed one is no reason. */
typedef struct {
    ReasonCode code;
    char *text;
} Reason;

/* With the table's sentence, or with the particulars. The first reason stays. */
#define reason_say(reason, code) reason_give(reason, code, "%s", reason_sentence(code))
void reason_give(Reason *reason, ReasonCode code, const char *format, ...) PRINTF_LIKE(3, 4);
void reason_clear(Reason *reason);

/* Each gives null for what the table does not have. */
const char *reason_name(ReasonCode code);
const char *reason_sentence(ReasonCode code);
const char *reason_remedy(ReasonCode code);
