/* Carries out a plan, and says what was done. */
#include "common/log.h"
#include "controller/kafka/partitions.h"
#include "controller/observe/memory.h"
#include "controller/observe/originals.h"
#include "controller/reconcile/deliver.h"
#include "controller/reconcile/pass.h"

/* An event names this many topics, and counts the rest. The log has them all. */
#define TOPICS_PER_EVENT 5

typedef struct {
    Buffer text;
    size_t count;
} Digest;

static void digest_add(Digest *digest, const Topic *topic, const char *what) {
    if (digest->count++ < TOPICS_PER_EVENT)
        buffer_printf(&digest->text, "%s%s: %s", digest->text.length ? "; " : "", topic->name,
                      what);
}

static void digest_send(Digest *digest, const Pass *pass, bool warning, const char *reason) {
    if (digest->count > TOPICS_PER_EVENT)
        buffer_printf(&digest->text, "; and %zu more topics", digest->count - TOPICS_PER_EVENT);
    if (digest->count)
        pass_event(pass, warning, reason, "%s", digest->text.data);
    buffer_clear(&digest->text);
}

static Topic *snapshot_topic_of(const Pass *pass, const TopicPlan *topic) {
    return &pass->snapshot->topics.items[topic - pass->plan->topics.items];
}

static void set_configs(Pass *pass) {
    Writes *writes = &pass->reconciler->writes;
    SCOPED(deliveries_clear) Deliveries deliveries = {0};
    vec_foreach (topic, &pass->plan->topics) {
        pass_result(pass, topic)->unconfirmed = writes_is_unconfirmed(writes, topic->topic);
        if (topic_plan_sets(topic) && !topic->dry_run)
            vec_push(&deliveries, {.topic = topic});
        else if (topic->topic->write_failed)
            writes_note(writes, topic, WRITE_CONFIRMED, 0);
    }
    deliver_changes(pass->reconciler->kafka, &deliveries, pass->deadline);
    int64_t now_ms = clock_wall_ms();
    vec_foreach (delivery, &deliveries) {
        TopicResult *result = pass_result(pass, delivery->topic);
        result->drifted = writes_is_correction(writes, delivery->topic);
        result->written = !delivery->error.kind;
        result->unconfirmed = result->written && !delivery->confirmed;
        WriteResult outcome = delivery->confirmed ? WRITE_CONFIRMED : WRITE_TAKEN;
        writes_note(writes, delivery->topic, result->written ? outcome : WRITE_FAILED, now_ms);
        /* Also after a failure, since a write that got no answer may have been applied. */
        memory_note_changes(snapshot_topic_of(pass, delivery->topic), delivery->topic, now_ms);
        if (!result->written)
            (void)error_copy(&result->error, &delivery->error);
        pass->wrote |= result->written;
    }
}

static void note_trim(Pass *pass, TopicPlan *topic, const KafkaTrim *trim, int64_t now_ms) {
    Reconciler *reconciler = pass->reconciler;
    if (trim->error.kind == ERROR_DENIED) {
        writes_note_trim_denied(&reconciler->writes, topic->topic, now_ms);
        snapshot_topic_of(pass, topic)->trim_denied = pass->settling = true;
    } else {
        memory_note_trim(snapshot_topic_of(pass, topic), trim->partition, now_ms);
    }
    if (trim->error.kind) {
        error_store(&pass_result(pass, topic)->error, trim->error.kind, "trimming partition %d: %s",
                    trim->partition, trim->error.message);
        return;
    }
    reconciler->counters.trims++;
    log_info("trimmed records that were read", LOG_TEXT("topic", trim->topic),
             LOG_NUMBER("partition", trim->partition), LOG_NUMBER("before", trim->before));
}

static void trim_logs(Pass *pass) {
    SCOPED(kafka_trims_clear) KafkaTrims trims = {0};
    vec_foreach (topic, &pass->plan->topics)
        vec_foreach (trim, &topic->trims)
            if (!topic->dry_run)
                vec_push(&trims, {.topic = topic->topic->name,
                                  .partition = trim->partition,
                                  .before = trim->before});
    /* If the call fails as a whole, each item carries the error too. */
    kafka_delete_records(pass->reconciler->kafka, &trims, pass->deadline, NULL);
    int64_t now_ms = clock_wall_ms();
    vec_foreach (trim, &trims) {
        const Topic *topic = snapshot_topic(pass->snapshot, trim->topic);
        note_trim(pass, &pass->plan->topics.items[topic - pass->snapshot->topics.items], trim,
                  now_ms);
    }
}

static void announce(Pass *pass) {
    Counters *counters = &pass->reconciler->counters;
    Digest updated = {0};
    Digest corrected = {0};
    Digest failed = {0};
    vec_foreach (topic, &pass->plan->topics) {
        const TopicResult *result = pass_result(pass, topic);
        const char *name = topic->topic->name;
        if (result->error.kind) {
            counters->write_failures++;
            log_warn("could not change a topic", LOG_TEXT("topic", name),
                     LOG_CAUSE(&result->error));
            digest_add(&failed, topic->topic, result->error.message);
        }
        if (!result->written)
            continue;
        AUTO_FREE char *changes = topic_plan_changes_text(topic);
        counters->topics_written++;
        counters->drifts_corrected += result->drifted;
        log_info(result->drifted ? "corrected drift" : "changed a topic", LOG_TEXT("topic", name),
                 LOG_TEXT("changes", changes), LOG_NUMBER("deletes_bytes", topic->deletes_bytes));
        digest_add(result->drifted ? &corrected : &updated, topic->topic, changes);
    }
    digest_send(&updated, pass, false, "Applied");
    digest_send(&corrected, pass, true, "DriftCorrected");
    digest_send(&failed, pass, true, "WriteFailed");
}

static void assess_what_is_in_force(Pass *pass) {
    bool differs = false;
    vec_foreach (topic, &pass->plan->topics) {
        const TopicResult *result = pass_result(pass, topic);
        bool planned = topic_plan_sets(topic) || topic->trims.count;
        bool applied = planned ? !topic->dry_run && !result->error.kind && !result->unconfirmed
                               : topic->applied;
        differs |= applied != topic->applied;
        topic->applied = applied;
        pass->settling |= result->unconfirmed;
    }
    if (differs)
        plan_assess(pass->plan);
}

bool apply_plan(Pass *pass, Error *error) {
    originals_update(pass->reconciler->state, pass->plan);
    if (!pass_save_state(pass, error))
        return false;
    /* Trims go first, while the commits that they rest on are freshest. */
    trim_logs(pass);
    set_configs(pass);
    assess_what_is_in_force(pass);
    announce(pass);
    return true;
}
