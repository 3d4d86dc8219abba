#include "common/yaml.h"

#include <ctype.h>
#include <yaml.h>

#include "common/text.h"
#include "common/yaml_scalar.h"

static int write_to_buffer(void *buffer, unsigned char *bytes, size_t length) {
    buffer_append(buffer, bytes, length);
    return 1;
}

/* Events in the right order, with valid UTF-8, fail only when memory runs out. */
static void emit(yaml_emitter_t *emitter, yaml_event_t *event, int initialized) {
    memory_check(initialized && yaml_emitter_emit(emitter, event) ? emitter : nullptr);
}

static void emit_scalar(yaml_emitter_t *emitter, const char *text, size_t length,
                        yaml_scalar_style_t style) {
    yaml_event_t event;
    emit(emitter, &event,
         yaml_scalar_event_initialize(&event, nullptr, nullptr, (const yaml_char_t *)text,
                                      (int)length, 1, 1, style));
}

/* Other readers of YAML 1.1 also give a type to dates, to "1:30" and to "=". */
static bool needs_quotes(const char *text) {
    AUTO_JSON *unquoted = yaml_scalar_resolve(text);
    const char *digits = text + (*text == '-' || *text == '+');
    bool like_time =
        isdigit((unsigned char)*digits) && !digits[strspn(digits, "0123456789-+:._TtZ ")];
    return !json_is_string(unquoted) || like_time || text_equal(text, "<<") ||
           text_equal(text, "=");
}

static void emit_string(yaml_emitter_t *emitter, const char *text, size_t length) {
    AUTO_FREE char *printable = text_printable(text);
    bool quoted = needs_quotes(text) || !text_equal(printable, text);
    emit_scalar(emitter, text, length,
                quoted ? YAML_DOUBLE_QUOTED_SCALAR_STYLE : YAML_ANY_SCALAR_STYLE);
}

static void emit_value(yaml_emitter_t *emitter, const json_t *value) {
    yaml_event_t event;
    if (json_is_object(value)) {
        emit(emitter, &event,
             yaml_mapping_start_event_initialize(&event, nullptr, nullptr, 1,
                                                 YAML_BLOCK_MAPPING_STYLE));
        json_foreach_member (key, member, value) {
            emit_string(emitter, key, strlen(key));
            emit_value(emitter, member);
        }
        emit(emitter, &event, yaml_mapping_end_event_initialize(&event));
    } else if (json_is_array(value)) {
        emit(emitter, &event,
             yaml_sequence_start_event_initialize(&event, nullptr, nullptr, 1,
                                                  YAML_BLOCK_SEQUENCE_STYLE));
        json_foreach (item, value)
            emit_value(emitter, item);
        emit(emitter, &event, yaml_sequence_end_event_initialize(&event));
    } else if (json_is_string(value)) {
        emit_string(emitter, json_string_value(value), json_string_length(value));
    } else {
        AUTO_FREE char *text = json_print(value);
        emit_scalar(emitter, text, strlen(text), YAML_PLAIN_SCALAR_STYLE);
    }
}

char *yaml_print(const json_t *value) {
    Buffer text = {0};
    yaml_emitter_t emitter;
    yaml_event_t event;
    memory_check(yaml_emitter_initialize(&emitter) ? &emitter : nullptr);
    yaml_emitter_set_output(&emitter, write_to_buffer, &text);
    yaml_emitter_set_unicode(&emitter, 1);
    yaml_emitter_set_width(&emitter, -1);
    emit(&emitter, &event, yaml_stream_start_event_initialize(&event, YAML_UTF8_ENCODING));
    emit(&emitter, &event,
         yaml_document_start_event_initialize(&event, nullptr, nullptr, nullptr, 1));
    emit_value(&emitter, value);
    emit(&emitter, &event, yaml_document_end_event_initialize(&event, 1));
    emit(&emitter, &event, yaml_stream_end_event_initialize(&event));
    yaml_emitter_delete(&emitter);
    return buffer_take(&text);
}
