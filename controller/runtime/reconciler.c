#include "controller/runtime/reconciler.h"

#include "common/log.h"
#include "common/number.h"
#include "controller/apply/apply.h"
#include "controller/apply/offsets.h"
#include "controller/apply/pass.h"
#include "controller/observe/connection.h"
#include "controller/observe/history.h"
#include "controller/observe/owners/other_policies.h"
#include "controller/report/losses.h"
#include "controller/report/metrics.h"
#include "controller/report/report_store.h"
#include "controller/report/status.h"
#include "controller/report/status_write.h"

/* A pass takes seconds at most. One that takes this long is stuck, and its reads are stale. */
constexpr int64_t PASS_LIMIT_MS = 2 * MINUTE_MS;
/* The wait for a second look at something that is still settling. */
constexpr int64_t SOON_MS = SECOND_MS;
constexpr int64_t LONGEST_RETRY_MS = MINUTE_MS;
/* Long enough for a policy that was created with ours to connect, or to fail. */
constexpr int64_t OTHER_POLICIES_PATIENCE_MS = 20 * SECOND_MS;

struct Reconciler {
    ReconcilerOptions options;
    Session session;
};

Reconciler *reconciler_new(const ReconcilerOptions *options) {
    Reconciler *reconciler = NEW(Reconciler);
    reconciler->options = *options;
    reconciler->session = session_open(options->config);
    reconciler->session.namespaces = options->namespaces;
    reconciler->session.lag_metrics = options->lag_metrics;
    k8s_client_check_writes(reconciler->session.k8s, options->may_write, options->context);
    return reconciler;
}

void reconciler_free(Reconciler *reconciler) {
    if (!reconciler)
        return;
    session_clear(&reconciler->session);
    free(reconciler);
}

/* Secrets are read at each pass, so a rotated one is picked up. */
static bool connect_to_kafka(const ReconcilerOptions *options, Pass *pass, Error *error) {
    Session *session = pass->session;
    SCOPED(kafka_settings_clear) KafkaSettings settings = {0};
    if (!connection_settings(pass->policy, session->k8s, pass->policy->namespace, pass->deadline,
                             &settings, error))
        return false;
    if (session->kafka && kafka_settings_equal(&settings, kafka_settings(session->kafka)))
        return true;
    kafka_free(session->kafka);
    session->kafka = kafka_new(&settings, error);
    if (!session->kafka)
        return error_prefix(error, "spec.kafka");
    kafka_set_write_hook(session->kafka, options->may_write, options->context);
    return true;
}

static void heed_requests(Pass *pass) {
    Session *session = pass->session;
    const json_t *metadata = json_at(pass->object, "metadata");
    int64_t generation = json_integer_or(json_at(metadata, "generation"), 0);
    const char *requested_at = json_text_at(metadata, "annotations", REQUESTED_AT_ANNOTATION);
    bool edited = session->generation && generation != session->generation;
    if (edited || !text_equal(requested_at, session->requested_at))
        writes_forgive(&session->writes);
    vec_foreach (topic, &pass->snapshot->topics)
        topic->size_edited = edited;
    session->generation = generation;
    text_replace(&session->requested_at, text_copy(requested_at));
}

static Observer observer_of(const Pass *pass) {
    return (Observer){pass->policy, pass->session->kafka, pass->session->k8s,
                      pass->policy->namespace, pass->deadline};
}

static bool observe(Pass *pass, Error *error) {
    Session *session = pass->session;
    Observer observer = observer_of(pass);
    Snapshot *snapshot = observe_cluster(&observer, session->last, error);
    if (!snapshot)
        return false;
    if (snapshot->previous_ms == UNKNOWN) {
        session->first_look_ms = clock_steady_ms();
        other_originals_clear(&session->other_originals);
    }
    snapshot_free(session->last);
    pass->snapshot = session->last = snapshot;
    return true;
}

static bool find_owners(const ReconcilerOptions *options, Pass *pass, Error *error) {
    Session *session = pass->session;
    AUTO_JSON *policies = options->list_policies(options->context);
    Observer observer = observer_of(pass);
    Surroundings surroundings = {policies, options->namespaces, session->state,
                                 &session->other_originals};
    return owners_observe(&observer, &surroundings, pass->snapshot, error);
}

static bool plan(Pass *pass, Error *error) {
    Session *session = pass->session;
    heed_requests(pass);
    pass->settling = writes_review(&session->writes, pass->snapshot);
    Observer observer = observer_of(pass);
    pass->plan = observe_and_plan(&observer, pass->snapshot, error);
    if (!pass->plan)
        return false;
    pass->settling |= pass->plan->urgent;
    pass->results = NEW_ARRAY(TopicResult, pass->plan->topics.count);
    history_note_plan(pass->snapshot, pass->plan);
    return true;
}

/* The reason for a failure to read the cluster. */
static ReasonCode why_unobserved(const Error *error) {
    if (error->kind == ERROR_INVALID)
        return REASON_INVALID_SPEC;
    if (text_starts_with(error->message, "spec.storage.claims"))
        return REASON_CLAIMS_UNREADABLE;
    if (error->kind == ERROR_UNSUPPORTED)
        return REASON_UNSUPPORTED;
    return error->kind == ERROR_DENIED ? REASON_ACCESS_DENIED : REASON_UNREACHABLE;
}

/* Besides saving the state, applying a plan can fail only to read the policy again. */
static ReasonCode why_unapplied(const Pass *pass, const Error *error) {
    if (!deadline_left_ms(pass->deadline))
        return REASON_TIMED_OUT;
    if (pass->save_failed)
        return REASON_STATE_UNWRITABLE;
    return error->kind == ERROR_CONFLICT ? REASON_POLICY_CHANGED : REASON_POLICY_UNREADABLE;
}

static Outcome fail(Pass *pass, ReasonCode reason, const Error *error) {
    bool stalled = error->kind == ERROR_INVALID;
    pass->deadline = deadline_after(STATUS_LIMIT_MS, pass->deadline.cancel);
    AUTO_ERROR(unreported);
    if (!status_report_standing(pass, stalled ? STANDING_STALLED : STANDING_RECONCILING, reason,
                                error->message, &unreported) &&
        unreported.kind != ERROR_CANCELLED)
        log_warn("could not report the failure", LOG_CAUSE(&unreported));
    /* A missing Secret or claim can appear with no change to the policy. */
    if (!pass->policy)
        return (Outcome){unreported.kind ? OUTCOME_RETRY : OUTCOME_TERMINAL, LONGEST_RETRY_MS};
    return (Outcome){OUTCOME_RETRY, min64(pass->policy->interval_ms, LONGEST_RETRY_MS)};
}

static Outcome once_reported(bool reported, Outcome outcome) {
    return reported ? outcome : (Outcome){OUTCOME_RETRY, LONGEST_RETRY_MS};
}

static bool is_declared(const Pass *pass) {
    return text_equal(json_text_at(status_current(pass), "clusterId"),
                      pass->snapshot->cluster_id ?: "");
}

/* Policies know each other by status.clusterId. Ours must be there before we write, and so must
 * that of a policy that came with ours and would win. */
static bool needs_another_look(const ReconcilerOptions *options, const Pass *pass) {
    const Session *session = pass->session;
    if (pass->snapshot->previous_ms == UNKNOWN ||
        (pass->snapshot->cluster_id && !is_declared(pass)))
        return true;
    if (clock_steady_ms() - session->first_look_ms >= OTHER_POLICIES_PATIENCE_MS ||
        json_at(status_current(pass), "counts"))
        return false;
    AUTO_JSON *policies = options->list_policies(options->context);
    return other_policies_undeclared(
        &(Contest){pass->object, pass->policy->namespace, pass->policy, policies});
}

/* With one look at the cluster there are no rates, and a former leader's writes may be under way.
 * The status of a policy that was at work stays as it is meanwhile. */
static Outcome await_second_look(Pass *pass, Error *error) {
    bool reported = is_declared(pass) ||
                    status_report_standing(pass, STANDING_RECONCILING, REASON_MEASURING,
                                           "measuring the traffic before any change", error);
    pass->session->measuring = reported;
    return once_reported(reported, (Outcome){OUTCOME_LATER, SOON_MS});
}

static Outcome reconcile(const ReconcilerOptions *options, Pass *pass, Metrics *metrics,
                         Error *error) {
    /* First, so that a deleted state is written again whatever else is wrong. */
    AUTO_ERROR(state_error);
    bool has_state = pass_load_state(pass, &state_error);
    if (!pass->policy)
        return fail(pass, REASON_INVALID_SPEC, error);
    if (pass->policy->suspend) {
        session_forget_cluster(pass->session);
        return once_reported(status_report_standing(pass, STANDING_SUSPENDED, REASON_SUSPENDED,
                                                    "spec.suspend is true", error),
                             (Outcome){OUTCOME_DONE, 0});
    }
    if (!connect_to_kafka(options, pass, error))
        return fail(pass,
                    error->kind == ERROR_INVALID ? REASON_INVALID_SPEC : REASON_SECRET_UNREADABLE,
                    error);
    if (!has_state) {
        (void)error_copy(error, &state_error);
        return fail(pass, REASON_STATE_UNREADABLE, error);
    }
    if (!observe(pass, error))
        return fail(pass, why_unobserved(error), error);
    if (needs_another_look(options, pass))
        return await_second_look(pass, error);
    if (!find_owners(options, pass, error))
        return fail(pass, REASON_STATE_UNREADABLE, error);
    if (!plan(pass, error))
        return fail(pass, why_unobserved(error), error);
    pass_note_lost_originals(pass);
    losses_record(pass);
    pass->carried_out = apply_plan(pass, error);
    if (!pass->carried_out || !offsets_keep(pass, error))
        return fail(pass, why_unapplied(pass, error), error);
    export_plan(pass, metrics);
    int64_t next_ms = pass->settling ? SOON_MS : pass->policy->interval_ms;
    if (!status_report_plan(pass, error))
        return (Outcome){OUTCOME_RETRY, next_ms};
    return (Outcome){OUTCOME_LATER, next_ms};
}

Outcome reconciler_pass(Reconciler *reconciler, const json_t *object, const Flag *cancel,
                        Metrics *metrics, Error *error) {
    Session *session = &reconciler->session;
    status_catch_up(session, object);
    json_decref(session->annotations);
    session->annotations =
        json_deep_copy(json_at(object, "metadata", "annotations")) ?: json_object();
    session->measuring = false;
    AUTO(Policy) *policy = policy_parse(object, error);
    Pass pass = {session, object, policy, .deadline = deadline_after(PASS_LIMIT_MS, cancel)};
    Outcome outcome = reconcile(&reconciler->options, &pass, metrics, error);
    /* Whoever waits for a report is better served by the plan that is about to come. */
    if (!session->measuring)
        report_store(&pass);
    export_counters(session, metrics);
    export_offsets(&pass, metrics);
    export_conditions(&pass, metrics);
    for (size_t i = 0; pass.plan && i < pass.plan->topics.count; i++)
        error_clear(&pass.results[i].error);
    free(pass.results);
    json_decref(pass.defaults);
    plan_free(pass.plan);
    return outcome;
}

/* Reviewing our writes against this snapshot would use up what the next pass is to find. */
static void copy_write_marks(const Snapshot *last, Snapshot *snapshot) {
    vec_foreach (topic, &snapshot->topics) {
        const Topic *known = snapshot_topic(last, topic->name);
        if (!known || !text_equal(known->id, topic->id))
            continue;
        topic->write_failed = known->write_failed;
        topic->trim_denied = known->trim_denied;
        topic->traits.least_segment_bytes = known->traits.least_segment_bytes;
        if (known->block.code == REASON_REVERTED)
            reason_give(&topic->block, known->block.code, "%s", known->block.text);
    }
}

void reconciler_look(Reconciler *reconciler, const json_t *object, const Flag *cancel) {
    Session *session = &reconciler->session;
    if (session->measuring)
        return;
    AUTO(Policy) *policy = policy_parse(object, nullptr);
    Pass pass = {session, object, policy, .deadline = deadline_after(PASS_LIMIT_MS, cancel)};
    AUTO_ERROR(error);
    AUTO(Snapshot) *snapshot = nullptr;
    AUTO(Plan) *plan = nullptr;
    if (policy && session->kafka && session->last) {
        Observer observer = observer_of(&pass);
        pass.snapshot = snapshot = observe_cluster(&observer, session->last, &error);
        if (snapshot && find_owners(&reconciler->options, &pass, &error)) {
            copy_write_marks(session->last, snapshot);
            pass.plan = plan = observe_and_plan(&observer, snapshot, &error);
        }
    }
    if (flag_raised(cancel))
        return;
    if (error.kind)
        log_warn("could not read fresh figures", LOG_CAUSE(&error));
    report_store(&pass);
}
