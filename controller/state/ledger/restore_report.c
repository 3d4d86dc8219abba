/* What became of a restoration, in words. */
#include <inttypes.h>

#include "common/log.h"
#include "controller/state/ledger/restore.h"

/* So many fit in an event's note. The log has a line for each position that did not go back. */
constexpr int POSITIONS_NAMED = 3;

static const struct {
    const char *name, *reason, *message;
} RESULTS[RESTORE_COUNT] = {
    [RESTORE_RESTORED] = {"restored", "OffsetsRestored", "restored positions"},
    [RESTORE_LIFTED] = {"lifted", "RecordsLost",
                        "unread records are gone; moved positions to the log's start"},
    [RESTORE_PAST_END] = {"past_end", "OffsetsNotRestored",
                          "did not restore positions that lie past the log's end"},
    [RESTORE_TOPIC_RECREATED] = {"topic_recreated", "OffsetsNotRestored",
                                 "did not restore positions on a topic that was re-created"},
    [RESTORE_TOPIC_MISSING] = {"topic_missing", "OffsetsNotRestored",
                               "did not restore positions on a topic that does not exist"},
    [RESTORE_FAILED] = {"failed"},
    [RESTORE_OVERTAKEN] = {"overtaken"},
};

const char *restore_result_name(RestoreResult result) {
    return RESULTS[result].name;
}

static void describe(const Finding *finding, Buffer *text) {
    const KafkaPosition *position = &finding->position;
    buffer_printf(text, "%s/%d ", position->topic, position->partition);
    if (finding->result == RESTORE_LIFTED)
        buffer_printf(text, "lost offsets %" PRId64 " to %" PRId64, position->offset,
                      finding->bound - 1);
    else
        buffer_printf(text, "at %" PRId64, position->offset);
    if (finding->result == RESTORE_PAST_END)
        buffer_printf(text, " (the log ends at %" PRId64 ")", finding->bound);
}

static void log_position(const char *group, const Finding *finding) {
    const char *bound = finding->result == RESTORE_LIFTED     ? "logStart"
                        : finding->result == RESTORE_PAST_END ? "logEnd"
                                                              : nullptr;
    log_warn(RESULTS[finding->result].message, LOG_TEXT("group", group),
             LOG_TEXT("outcome", restore_result_name(finding->result)),
             LOG_TEXT("topic", finding->position.topic),
             LOG_NUMBER("partition", finding->position.partition),
             LOG_NUMBER("offset", finding->position.offset), LOG_NUMBER(bound, finding->bound));
}

void restoration_report(const Restoration *restoration, const char *group,
                        RestorationListener *tell, void *context) {
    for (RestoreResult result = RESTORE_RESTORED; result < RESTORE_FAILED; result++) {
        SCOPED(buffer_clear) Buffer named = {0};
        size_t count = 0;
        vec_foreach (finding, &restoration->findings) {
            if (finding->result != result)
                continue;
            if (result != RESTORE_RESTORED)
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
        if (result == RESTORE_RESTORED)
            log_info(RESULTS[result].message, LOG_TEXT("group", group),
                     LOG_NUMBER("partitions", count), LOG_TEXT("positions", named.data));
        AUTO_FREE char *shown = text_valid_utf8(group, 255);
        AUTO_FREE char *text =
            text_format("group \"%s\": %s: %s", shown, RESULTS[result].message, named.data);
        tell(context, result != RESTORE_RESTORED, RESULTS[result].reason, text);
    }
}
