#include "controller/report/announce.h"

#include "common/log.h"
#include "controller/plan/changes.h"
#include "controller/plan/defaults/defaults.h"

/* An event names this many topics, and counts the rest. The log has them all. */
constexpr int TOPICS_PER_EVENT = 5;

typedef struct {
    Buffer text;
    size_t count;
} Digest;

typedef struct {
    Digest updated, corrected, failed;
} Digests;

static void digest_add(Digest *digest, const char *topic, const char *what) {
    if (digest->count++ < TOPICS_PER_EVENT)
        buffer_printf(&digest->text, "%s%s: %s", digest->text.length ? "; " : "", topic, what);
}

static void digest_send(Digest *digest, const Reporter *reporter, bool warning,
                        const char *reason) {
    if (digest->count > TOPICS_PER_EVENT)
        buffer_printf(&digest->text, "; and %zu more topics", digest->count - TOPICS_PER_EVENT);
    if (digest->count)
        reporter_event(reporter, warning, reason, "%s", digest->text.data);
    buffer_clear(&digest->text);
}

static void announce_topic(Reporter *reporter, const Result *result, Digests *digests) {
    const Action *action = result->action;
    const TopicPlan *topic = action->topic;
    const char *name = topic->topic->name;
    if (topic->error == &result->error) {
        reporter->counters.write_failures++;
        log_warn("could not change a topic", LOG_TEXT("topic", name), LOG_CAUSE(&result->error));
        digest_add(&digests->failed, name, result->error.message);
    }
    if (result->state < RESULT_TAKEN)
        return;
    if (action->kind == ACTION_TRIM) {
        reporter->counters.trims++;
        log_info("trimmed records that were read", LOG_TEXT("topic", name),
                 LOG_NUMBER("partition", action->partition), LOG_NUMBER("before", action->offset));
        return;
    }
    if (result->value)
        log_info("the broker refuses smaller segments", LOG_TEXT("topic", name),
                 LOG_NUMBER("least_bytes", result->value));
    if (result_has_refusals(result) && !topic_plan_sets(topic))
        return;
    AUTO_FREE char *changes =
        topic_plan_sets(topic) ? topic_plan_changes_text(topic)
                               : text_copy("its KafkaTopic now has the limits that are in force");
    reporter->wrote = true;
    reporter->counters.topics_written++;
    reporter->counters.drifts_corrected += action->corrects_drift;
    log_info(action->corrects_drift ? "corrected drift" : "changed a topic",
             LOG_TEXT("topic", name), LOG_TEXT("changes", changes),
             {.key = "deletes_bytes",
              .text = "unknown",
              .number = topic->deletes_bytes,
              .is_number = topic->deletes_bytes != UNKNOWN});
    digest_add(action->corrects_drift ? &digests->corrected : &digests->updated, name, changes);
}

static void announce_default(Reporter *reporter, const Result *result) {
    const DefaultPlan *item = result->action->broker_default;
    if (result->error.kind) {
        reporter->counters.write_failures++;
        log_warn("could not change a default", LOG_TEXT("key", item->key),
                 LOG_CAUSE(&result->error));
        reporter_event(reporter, true, "WriteFailed", "%s: %s", item->key, result->error.message);
        return;
    }
    AUTO_FREE char *change = default_plan_text(item);
    reporter->wrote = true;
    log_info("changed a default", LOG_TEXT("key", item->key), LOG_TEXT("change", change));
    reporter_event(reporter, false, "Applied", "%s: %s", item->key, change);
}

static void announce_extension(Reporter *reporter, const Result *last, int64_t partitions) {
    const char *group = last->action->group, *topic = last->action->topic->topic->name;
    reporter->counters.offsets_extended += partitions;
    log_info("extended offsets", LOG_TEXT("group", group), LOG_TEXT("topic", topic),
             LOG_NUMBER("partitions", partitions), LOG_NUMBER("retentionMs", last->value));
    reporter_event(reporter, false, "OffsetsExtended",
                   "offsets on topic %s now last %s, for group \"%s\"", topic,
                   DURATION_TEXT(last->value), group);
}

/* One group's results of one kind. A restore has told of its positions by itself. */
static void announce_group(Reporter *reporter, const Results *group) {
    static const char *const failures[ACTION_KINDS] = {[ACTION_RESTORE_OFFSET] =
                                                           "OffsetsNotRestored",
                                                       [ACTION_EXTEND_OFFSET] = "OffsetsNotKept",
                                                       [ACTION_SAVE_LEDGER] = "OffsetsNotKept",
                                                       [ACTION_REMOVE_LEDGER] = "LedgerNotRemoved"};
    ActionKind kind = group->items->action->kind;
    const Result *failed = nullptr;
    int64_t done = 0;
    vec_foreach (result, group) {
        failed = result_is_offset_failure(result) ? result : failed;
        done += result->state == RESULT_DONE;
        bool ends_topic = result + 1 == group->items + group->count ||
                          result[1].action->topic != result->action->topic;
        if (kind == ACTION_EXTEND_OFFSET && ends_topic && done) {
            const Result *taken = result;
            while (taken->state != RESULT_DONE)
                taken--;
            announce_extension(reporter, taken, done);
            done = 0;
        }
    }
    reporter->counters.offsets_restored += kind == ACTION_RESTORE_OFFSET ? done : 0;
    if (!failed || !failures[kind])
        return;
    reporter->counters.offset_failures++;
    if (failed->repeats)
        return;
    const char *name = failed->action->group;
    log_warn("could not keep offsets", LOG_TEXT("group", name), LOG_CAUSE(&failed->error));
    reporter_event(reporter, true, failures[kind], "%s: group \"%s\"", failed->error.message, name);
}

void announce_results(Reporter *reporter, const Results *results) {
    Digests digests = {};
    vec_foreach (result, results) {
        if (result->action->kind == ACTION_BROKER_DEFAULT)
            announce_default(reporter, result);
        else if (!result->action->group)
            announce_topic(reporter, result, &digests);
    }
    digest_send(&digests.updated, reporter, false, "Applied");
    digest_send(&digests.corrected, reporter, true, "DriftCorrected");
    digest_send(&digests.failed, reporter, true, "WriteFailed");
    for (ActionKind kind = ACTION_RESTORE_OFFSET; kind <= ACTION_REMOVE_LEDGER; kind++) {
        Results part = results_of_kind(results, kind);
        results_group_foreach(group, &part) announce_group(reporter, &group);
    }
}
