/* What became of a restoration, in words. */
#include <inttypes.h>

#include "common/log.h"
#include "controller/ledger/restore.h"

/* So many fit in an event's note. The log has a line for each position that did not go back. */
#define POSITIONS_NAMED 3

static const struct {
    const char *name, *reason, *message;
} FATES[FATE_COUNT] = {
    [FATE_RESTORED] = {"restored", "OffsetsRestored", "restored positions"},
    [FATE_LIFTED] = {"lifted", "RecordsLost",
                     "unread records are gone; moved positions to the log's start"},
    [FATE_PAST_END] = {"past_end", "OffsetsNotRestored",
                       "did not restore positions that lie past the log's end"},
    [FATE_TOPIC_RECREATED] = {"topic_recreated", "OffsetsNotRestored",
                              "did not restore positions on a topic that was re-created"},
    [FATE_TOPIC_MISSING] = {"topic_missing", "OffsetsNotRestored",
                            "did not restore positions on a topic that does not exist"},
    [FATE_FAILED] = {"failed"},
    [FATE_OVERTAKEN] = {"overtaken"},
};

const char *fate_name(Fate fate) {
    return FATES[fate].name;
}

static void describe(const Finding *finding, Buffer *text) {
    const KafkaPosition *position = &finding->position;
    buffer_printf(text, "%s/%d ", position->topic, position->partition);
    if (finding->fate == FATE_LIFTED)
        buffer_printf(text, "lost offsets %" PRId64 " to %" PRId64, position->offset,
                      finding->bound - 1);
    else
        buffer_printf(text, "at %" PRId64, position->offset);
    if (finding->fate == FATE_PAST_END)
        buffer_printf(text, " (the log ends at %" PRId64 ")", finding->bound);
}

static void log_position(const char *group, const Finding *finding) {
    const char *bound = finding->fate == FATE_LIFTED     ? "logStart"
                        : finding->fate == FATE_PAST_END ? "logEnd"
                                                         : NULL;
    log_warn(FATES[finding->fate].message, LOG_TEXT("group", group),
             LOG_TEXT("outcome", fate_name(finding->fate)),
             LOG_TEXT("topic", finding->position.topic),
             LOG_NUMBER("partition", finding->position.partition),
             LOG_NUMBER("offset", finding->position.offset), LOG_NUMBER(bound, finding->bound));
}

void restoration_report(const Restoration *restoration, const char *group,
                        RestorationListener *tell, void *context) {
    for (Fate fate = FATE_RESTORED; fate < FATE_FAILED; fate++) {
        SCOPED(buffer_clear) Buffer named = {0};
        size_t count = 0;
        vec_foreach (finding, &restoration->findings) {
            if (finding->fate != fate)
                continue;
            if (fate != FATE_RESTORED)
                log_position(group, finding);
            if (count++ >= POSITIONS_NAMED)
                continue;
            buffer_printf(&named, "%s", count > 1 ? ", " : "");
            describe(finding, &named);
        }
        if (!count)
            continue;
        if (count > POSITIONS_NAMED)
            buffer_printf(&named, " and %zu more", count - POSITIONS_NAMED);
        if (fate == FATE_RESTORED)
            log_info(FATES[fate].message, LOG_TEXT("group", group), LOG_NUMBER("partitions", count),
                     LOG_TEXT("positions", named.data));
        AUTO_FREE char *shown = text_valid_utf8(group, 255);
        AUTO_FREE char *text =
            text_format("group \"%s\": %s: %s", shown, FATES[fate].message, named.data);
        tell(context, fate != FATE_RESTORED, FATES[fate].reason, text);
    }
}
