#include "controller/observe/owners/pauses.h"

#include "common/clock.h"

#define SEPARATORS ", \t\r\n"

json_t *pauses_of_topics(const json_t *policy) {
    json_t *topics = json_object();
    const char *at = json_text_at(policy, "metadata", "annotations", TOPIC_PAUSES_ANNOTATION) ?: "";
    for (at += strspn(at, SEPARATORS); *at; at += strspn(at, SEPARATORS)) {
        AUTO_FREE char *pair = text_copy_n(at, strcspn(at, SEPARATORS));
        at += strlen(pair);
        char *end = pair;
        const char *topic = strsep(&end, "=");
        json_object_set_new(topics, topic, json_text(end ?: ""));
    }
    return topics;
}

json_t *pauses_to_annotation(const json_t *topics) {
    SCOPED(buffer_clear) Buffer text = {0};
    json_foreach_member (topic, end, topics)
        buffer_printf(&text, "%s%s=%s", text.length ? "," : "", topic, json_string_value(end));
    return text.length ? json_text(text.data) : json_null();
}

bool pause_is_over(const char *end, int64_t now_ms) {
    int64_t end_ms = 0;
    return !end || (clock_parse(end, &end_ms) && end_ms <= now_ms);
}

bool pauses_equal(const json_t *policy, const json_t *other) {
    const json_t *a = json_at(policy, "metadata", "annotations");
    const json_t *b = json_at(other, "metadata", "annotations");
    return text_equal(json_text_at(a, PAUSE_ANNOTATION), json_text_at(b, PAUSE_ANNOTATION)) &&
           text_equal(json_text_at(a, TOPIC_PAUSES_ANNOTATION),
                      json_text_at(b, TOPIC_PAUSES_ANNOTATION));
}

static void mark(Reason *block, const char *annotation, const char *end, int64_t now_ms) {
    if (pause_is_over(end, now_ms))
        return;
    int64_t end_ms = 0;
    if (text_equal(end, PAUSE_RELEASED))
        reason_say(block, REASON_RELEASED);
    else if (clock_parse(end, &end_ms))
        reason_give(block, REASON_PAUSED, "writes are paused until %.64s", end);
    else
        reason_give(block, REASON_PAUSED,
                    "writes are paused until the annotation %s is mended: \"%.64s\" is not a time "
                    "such as 2030-01-31T18:00:00Z",
                    annotation, end);
}

void pauses_mark(const json_t *policy, Facts *facts) {
    const char *end = json_text_at(policy, "metadata", "annotations", PAUSE_ANNOTATION);
    AUTO_JSON *topics = pauses_of_topics(policy);
    mark(&facts->defaults_block, PAUSE_ANNOTATION, end, facts->now_ms);
    vec_foreach (topic, &facts->topics) {
        mark(&topic->block, TOPIC_PAUSES_ANNOTATION, json_text_at(topics, topic->name),
             facts->now_ms);
        mark(&topic->block, PAUSE_ANNOTATION, end, facts->now_ms);
    }
}
