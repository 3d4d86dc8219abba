#include "controller/apply/apply.h"

#include "common/log.h"
#include "controller/apply/deliver.h"
#include "controller/apply/kafka_topics.h"
#include "controller/kafka/client/partitions.h"
#include "controller/observe/history.h"
#include "controller/plan/changes.h"
#include "controller/plan/defaults/defaults.h"
#include "controller/plan/planner.h"
#include "controller/state/originals.h"
#include "k8s/objects.h"

/* An event names this many topics, and counts the rest. The log has them all. */
constexpr int TOPICS_PER_EVENT = 5;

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

static bool goes_through_strimzi(const TopicPlan *topic) {
    const Topic *found = topic->topic;
    return found->kafka_topic && !found->block.code && !found->error && !topic->dry_run;
}

/* Under the rate limit, a change that must be withdrawn goes first, and one that replaces another
 * that still waits goes last. */
static int turn_of(const TopicPlan *topic) {
    if (!topic_plan_sets(topic))
        return 0;
    return topic->topic->write_failed ? 2 : 1;
}

static void add_kafka_topics(Pass *pass, Deliveries *deliveries) {
    Writes *writes = &pass->session->writes;
    int64_t steady_ms = clock_steady_ms();
    for (int turn = 0; turn <= 2; turn++) {
        vec_foreach (topic, &pass->plan->topics) {
            if (!goes_through_strimzi(topic) || turn_of(topic) != turn)
                continue;
            if (kafka_topic_is_stale(topic) && writes_admit_kafka_topic(writes, steady_ms)) {
                vec_push(deliveries, {.topic = topic});
            } else if (topic_plan_sets(topic)) {
                pass_result(pass, topic)->unconfirmed = pass_result(pass, topic)->queued = true;
                writes_note(writes, topic, WRITE_FAILED, clock_wall_ms());
                history_note_changes(snapshot_topic_of(pass, topic), topic, clock_wall_ms());
            }
        }
    }
}

/* The next plan asks for a size that the broker takes, so this refusal alone is no failure. */
static void learn_least_segment(Pass *pass, Delivery *delivery) {
    const Topic *topic = delivery->topic->topic;
    writes_note_least_segment(&pass->session->writes, topic, delivery->least_segment_bytes);
    pass->settling = true;
    log_info("the broker refuses smaller segments", LOG_TEXT("topic", topic->name),
             LOG_NUMBER("least_bytes", delivery->least_segment_bytes));
    for (int key = 0; key < WRITTEN_KEY_COUNT; key++)
        if (delivery->refused[key] && key != KEY_SEGMENT_BYTES)
            return;
    error_clear(&delivery->error);
}

/* From here on the plan has only the changes that the broker took, or may have taken. */
static void note_delivery(Pass *pass, Delivery *delivery, int64_t now_ms) {
    Writes *writes = &pass->session->writes;
    TopicPlan *topic = &pass->plan->topics.items[delivery->topic - pass->plan->topics.items];
    TopicResult *result = pass_result(pass, topic);
    bool failed = delivery_failed(delivery);
    bool refused = delivery->error.kind && !failed;
    bool size_refused = delivery->refused[topic_size_key(topic->topic)];
    delivery_drop_refused(delivery, topic);
    result->drifted = writes_is_correction(writes, topic);
    result->written = !failed && (!refused || topic_plan_sets(topic));
    result->unconfirmed = result->written && !delivery->confirmed;
    result->incomplete |= failed || size_refused;
    result->refused = refused;
    WriteResult pending = topic->topic->kafka_topic ? WRITE_FAILED : WRITE_TAKEN;
    WriteResult outcome = delivery->confirmed ? WRITE_CONFIRMED : pending;
    writes_note(writes, topic, failed ? WRITE_FAILED : outcome, now_ms);
    if (size_refused)
        writes_note_size_refused(writes, topic->topic);
    /* Also after a failure, since a write that got no answer may have been applied. */
    history_note_changes(snapshot_topic_of(pass, topic), topic, now_ms);
    if (delivery->least_segment_bytes && !failed)
        learn_least_segment(pass, delivery);
    if (delivery->error.kind)
        (void)error_copy(&result->error, &delivery->error);
    pass->wrote |= result->written;
}

static void set_configs(Pass *pass) {
    Writes *writes = &pass->session->writes;
    SCOPED(deliveries_clear) Deliveries deliveries = {0};
    vec_foreach (topic, &pass->plan->topics) {
        pass_result(pass, topic)->unconfirmed = writes_is_unconfirmed(writes, topic->topic);
        if (topic_plan_sets(topic) && !topic->dry_run && !topic->topic->kafka_topic)
            vec_push(&deliveries, {.topic = topic});
        else if (topic->topic->write_failed && !topic_plan_sets(topic))
            writes_note(writes, topic, WRITE_CONFIRMED, 0);
    }
    add_kafka_topics(pass, &deliveries);
    deliver_changes(pass->session->kafka, pass->session->k8s, &deliveries, pass->deadline);
    int64_t now_ms = clock_wall_ms();
    vec_foreach (delivery, &deliveries)
        note_delivery(pass, delivery, now_ms);
}

static void note_trim(Pass *pass, TopicPlan *topic, const KafkaTrim *trim, int64_t now_ms) {
    Session *session = pass->session;
    if (trim->error.kind == ERROR_DENIED) {
        writes_note_trim_denied(&session->writes, topic->topic, now_ms);
        snapshot_topic_of(pass, topic)->trim_denied = pass->settling = true;
    } else {
        history_note_trim(snapshot_topic_of(pass, topic), trim->partition, now_ms);
    }
    if (trim->error.kind) {
        pass_result(pass, topic)->incomplete = true;
        error_store(&pass_result(pass, topic)->error, trim->error.kind, "trimming partition %d: %s",
                    trim->partition, trim->error.message);
        return;
    }
    session->counters.trims++;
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
    (void)kafka_delete_records(pass->session->kafka, &trims, pass->deadline, nullptr);
    int64_t now_ms = clock_wall_ms();
    vec_foreach (trim, &trims) {
        const Topic *topic = snapshot_topic(pass->snapshot, trim->topic);
        note_trim(pass, &pass->plan->topics.items[topic - pass->snapshot->topics.items], trim,
                  now_ms);
    }
}

static void announce(Pass *pass) {
    Counters *counters = &pass->session->counters;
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
        AUTO_FREE char *changes =
            topic_plan_sets(topic)
                ? topic_plan_changes_text(topic)
                : text_copy("its KafkaTopic now has the limits that are in force");
        counters->topics_written++;
        counters->drifts_corrected += result->drifted;
        log_info(result->drifted ? "corrected drift" : "changed a topic", LOG_TEXT("topic", name),
                 LOG_TEXT("changes", changes),
                 {.key = "deletes_bytes",
                  .text = "unknown",
                  .number = topic->deletes_bytes,
                  .is_number = topic->deletes_bytes != UNKNOWN});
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
        bool planned = topic_plan_sets(topic) || topic->trims.count || result->refused;
        bool applied = planned ? !topic->dry_run && !result->incomplete && !result->unconfirmed
                               : topic->applied;
        differs |= applied != topic->applied || result->refused;
        topic->applied = applied;
        pass->settling |= result->unconfirmed && !result->queued;
    }
    if (differs)
        plan_assess(pass->plan);
}

static TopicState set_default(Pass *pass, const DefaultPlan *item, Error *error) {
    Session *session = pass->session;
    if (item->held.code)
        return item->held.code == REASON_UNREADABLE ? TOPIC_FAILED : TOPIC_HELD;
    if (!item->kind || pass->policy->dry_run)
        return item->kind ? TOPIC_PENDING : TOPIC_APPLIED;
    AUTO_FREE char *change = default_plan_text(item);
    if (!deliver_default(session->kafka, item, pass->deadline, error)) {
        session->counters.write_failures++;
        log_warn("could not change a default", LOG_TEXT("key", item->key), LOG_CAUSE(error));
        pass_event(pass, true, "WriteFailed", "%s: %s", item->key, error->message);
        return TOPIC_FAILED;
    }
    writes_note_default(&session->writes, item);
    log_info("changed a default", LOG_TEXT("key", item->key), LOG_TEXT("change", change));
    pass_event(pass, false, "Applied", "%s: %s", item->key, change);
    /* The next look shows what the topics inherit now, and may have a further step to take. */
    pass->wrote = pass->settling = true;
    return TOPIC_APPLIED;
}

static void set_defaults(Pass *pass) {
    pass->defaults = json_array();
    vec_foreach (item, &pass->plan->defaults) {
        AUTO_ERROR(error);
        TopicState state = set_default(pass, item, &error);
        ReasonCode reason = item->held.code
                                ?: state == TOPIC_PENDING ? REASON_DRY_RUN
                                                          : REASON_IN_SYNC;
        AUTO_FREE char *text = default_plan_text(item);
        json_array_append_new(pass->defaults,
                              json_pack("{s:s,s:s,s:s,s:o}", "name", item->key, "state",
                                        topic_state_name(state), "reason",
                                        reason_name(error.kind ? REASON_WRITE_FAILED : reason),
                                        "message", json_text(error.message ?: text)));
    }
}

static bool has_writes(const Plan *plan) {
    vec_foreach (topic, &plan->topics)
        if ((!topic->dry_run && (topic_plan_sets(topic) || topic->trims.count)) ||
            (goes_through_strimzi(topic) && kafka_topic_is_stale(topic)))
            return true;
    vec_foreach (item, &plan->defaults)
        if (item->kind && !plan->policy->dry_run)
            return true;
    return false;
}

static bool is_same_spec(const json_t *a, const json_t *b) {
    return json_equal(json_at(a, "metadata", "uid"), json_at(b, "metadata", "uid")) &&
           json_equal(json_at(a, "metadata", "generation"), json_at(b, "metadata", "generation"));
}

/* An edit or a pause may have come during the pass, and the watch may be behind. */
static bool heed_latest_policy(Pass *pass, Error *error) {
    if (!has_writes(pass->plan))
        return true;
    K8sRef ref = K8S_REF(&POLICIES, pass->policy->namespace, pass->policy->name);
    AUTO_JSON *latest = k8s_get(pass->session->k8s, ref, pass->deadline, error);
    if (!latest)
        return error_prefix(error, "reading the policy before a write");
    if (!is_same_spec(latest, pass->object))
        return error_set(error, ERROR_CONFLICT, "the policy has changed since this pass read it");
    if (json_equal(json_at(latest, "metadata", "annotations") ?: json_null(),
                   pass->session->annotations))
        return true;
    pauses_mark(latest, pass->snapshot);
    vec_foreach (topic, &pass->plan->topics)
        topic_plan_obey_block(topic);
    vec_foreach (item, &pass->plan->defaults)
        default_obey_block(item, &pass->snapshot->defaults_block);
    plan_assess(pass->plan);
    return true;
}

bool apply_plan(Pass *pass, Error *error) {
    if (!heed_latest_policy(pass, error))
        return false;
    originals_update(pass->session->state, pass->plan);
    originals_note_policy(pass->session->state, pass->policy);
    if (!pass_save_state(pass, error))
        return false;
    /* Trims go first, while the commits that they rest on are freshest. */
    trim_logs(pass);
    /* Before the topics, as one that loses its override inherits at once. */
    set_defaults(pass);
    set_configs(pass);
    vec_foreach (item, &pass->plan->defaults)
        pass->settling |= item->awaits_topics && pass->wrote;
    assess_what_is_in_force(pass);
    announce(pass);
    return true;
}
