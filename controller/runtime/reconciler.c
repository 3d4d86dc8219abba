#include "controller/runtime/reconciler.h"

#include "common/log.h"
#include "common/number.h"
#include "controller/apply/apply.h"
#include "controller/observe/connection.h"
#include "controller/observe/observe.h"
#include "controller/observe/owners/owners.h"
#include "controller/observe/owners/pauses.h"
#include "controller/plan/offsets/offsets.h"
#include "controller/report/announce.h"
#include "controller/report/losses.h"
#include "controller/report/metrics.h"
#include "controller/report/report_store.h"
#include "controller/report/status.h"
#include "controller/runtime/pass.h"
#include "controller/runtime/policy_state.h"
#include "controller/runtime/watch.h"
#include "controller/state/extensions.h"
#include "k8s/objects.h"

/* A pass takes seconds at most. One that takes this long is stuck, and its reads are stale. */
constexpr int64_t PASS_LIMIT_MS = 2 * MINUTE_MS;
/* The wait for a second look at something that is still settling. */
constexpr int64_t SOON_MS = SECOND_MS;
constexpr int64_t LONGEST_RETRY_MS = MINUTE_MS;
/* Long enough for a policy that was created with ours to connect, or to fail. */
constexpr int64_t OTHER_POLICIES_PATIENCE_MS = 20 * SECOND_MS;
/* A broker that is silent must not keep the watch from the others for long. */
constexpr int64_t WATCH_LIMIT_MS = 5 * SECOND_MS;

struct Reconciler {
    ReconcilerOptions options;
    Reporter reporter; /* it has the state and the Kubernetes client, which we own */
    Kafka *kafka;      /* null until a pass needs it */
    Pass pass;
    OtherOriginals other_originals;
    int64_t watched_version; /* of the policy, as the watch last had it */
    int64_t first_look_ms;   /* at this cluster, on the steady clock */
    int64_t kafka_topics_paid_ms;
    bool measuring; /* the last pass only observed, and the next is about to come */
    Watch watch;
    int64_t watch_due_ms, watch_interval_ms;
};

/* Policies know each other by status.clusterId. Ours must be there before we write, and so must
 * that of a policy that came with ours and would win. */
static bool needs_another_look(Reconciler *reconciler, const Policy *policy, const History *last,
                               const Facts *facts) {
    const Status *status = &reconciler->reporter.status;
    if (!last || !text_equal(last->facts->cluster_id, facts->cluster_id)) {
        reconciler->first_look_ms = clock_steady_ms();
        other_originals_clear(&reconciler->other_originals);
        return true;
    }
    if (facts->cluster_id && !text_equal(status->cluster_id, facts->cluster_id))
        return true;
    if (clock_steady_ms() - reconciler->first_look_ms >= OTHER_POLICIES_PATIENCE_MS ||
        status->counts.by_state[TOPIC_APPLIED] != UNKNOWN)
        return false;
    AUTO_JSON *policies = reconciler->options.list_policies(reconciler->options.context);
    return other_policies_undeclared(
        &(Contest){policy->object, policy->namespace, policy, policies});
}

static Facts *observe(Pass *pass, const History *last, Error *error) {
    Reconciler *reconciler = pass->context;
    const Policy *policy = pass->observer.policy;
    AUTO(Facts) *facts = observe_cluster(&pass->observer, last, &pass->failure, error);
    pass->measuring = facts && !pass->from && needs_another_look(reconciler, policy, last, facts);
    if (!facts || pass->measuring)
        return TAKE(facts);
    AUTO_JSON *policies = reconciler->options.list_policies(reconciler->options.context);
    Surroundings surroundings = {policies, reconciler->options.namespaces,
                                 reconciler->reporter.state, &reconciler->other_originals,
                                 policy->object};
    pass->failure = REASON_STATE_UNREADABLE;
    return owners_observe(&pass->observer, &surroundings, facts, error) ? TAKE(facts) : nullptr;
}

/* An edit or a pause may have come during the pass, and the watch may be behind. */
static bool is_still_wanted(Reconciler *reconciler, Pass *pass, Error *error) {
    const Policy *policy = pass->observer.policy;
    bool writes = false;
    vec_foreach (action, &pass->plan->actions)
        writes |= !action->waits;
    if (!writes)
        return true;
    AUTO_JSON *latest =
        k8s_get(pass->observer.k8s, K8S_REF(&POLICIES, policy->namespace, policy->name),
                pass->observer.deadline, error);
    pass->failure = latest ? REASON_POLICY_CHANGED : REASON_POLICY_UNREADABLE;
    if (!latest)
        return error_prefix(error, "reading the policy before a write");
    if (json_equal(json_at(latest, "metadata", "uid"),
                   json_at(policy->object, "metadata", "uid")) &&
        json_integer_or(json_at(latest, "metadata", "generation"), 0) == policy->generation) {
        if (pauses_equal(latest, policy->object))
            return true;
        /* A pause is no failure. The next pass starts from it. */
        reporter_see(&reconciler->reporter, latest);
        pass->failure = REASON_PAUSED;
    }
    return error_set(error, ERROR_CONFLICT, "%s", reason_sentence(REASON_POLICY_CHANGED));
}

static void tell(void *reporter, bool warning, const char *reason, const char *text) {
    reporter_event(reporter, warning, reason, "%s", text);
}

static bool apply(Pass *pass, Error *error) {
    Reconciler *reconciler = pass->context;
    Reporter *reporter = &reconciler->reporter;
    losses_record(reporter, pass->plan);
    if (!is_still_wanted(reconciler, pass, error))
        return false;
    pass->failure = REASON_STATE_UNWRITABLE;
    if (!policy_state_save_originals(reporter, pass->plan, error))
        return false;
    pass->results = apply_actions(&(Applier){pass->observer, pass->plan, reporter->state,
                                             reconciler->options.namespaces,
                                             &reconciler->kafka_topics_paid_ms, tell, reporter});
    return true;
}

static const Servers WRITING = {observe, pass_ask_brokers, apply};
static const Servers LOOKING = {observe, pass_ask_brokers, nullptr};

Reconciler *reconciler_new(const ReconcilerOptions *options) {
    Reconciler *reconciler = NEW(Reconciler);
    K8sClient *k8s = k8s_client_new(options->config);
    *reconciler = (Reconciler){*options,
                               {k8s, .recorder = k8s_recorder_new(k8s, POLICY_GROUP "/controller")},
                               .pass = {&WRITING, .context = reconciler}};
    k8s_client_check_writes(k8s, options->may_write, options->context);
    return reconciler;
}

/* While a policy is suspended, people and `release` may change anything. */
static void forget_cluster(Reconciler *reconciler) {
    kafka_free(TAKE(reconciler->kafka));
    watch_clear(&reconciler->watch);
    pass_clear(&reconciler->pass);
    other_originals_clear(&reconciler->other_originals);
}

void reconciler_free(Reconciler *reconciler) {
    if (!reconciler)
        return;
    forget_cluster(reconciler);
    state_free(reconciler->reporter.state);
    reporter_clear(&reconciler->reporter);
    k8s_client_free(reconciler->reporter.k8s);
    free(reconciler);
}

/* Secrets are read at each pass, so a rotated one is picked up. */
static bool connect_to_kafka(Reconciler *reconciler, const Policy *policy, Error *error) {
    SCOPED(kafka_settings_clear) KafkaSettings settings = {};
    if (!connection_settings(policy, reconciler->reporter.k8s, policy->namespace,
                             reconciler->reporter.deadline, &settings, error))
        return false;
    if (reconciler->kafka && kafka_settings_equal(&settings, kafka_settings(reconciler->kafka)))
        return true;
    kafka_free(reconciler->kafka);
    reconciler->kafka = kafka_new(&settings, error);
    if (!reconciler->kafka)
        return error_prefix(error, "spec.kafka");
    kafka_set_write_hook(reconciler->kafka, reconciler->options.may_write,
                         reconciler->options.context);
    return true;
}

static Observer observer_of(const Reconciler *reconciler, const Policy *policy) {
    return (Observer){policy, reconciler->kafka, reconciler->reporter.k8s, policy->namespace,
                      .deadline = reconciler->reporter.deadline};
}

/* `facts` are those of this pass, or null. */
static Outcome fail(Reporter *reporter, const Policy *policy, const Facts *facts, ReasonCode reason,
                    const Error *error) {
    reporter->deadline = deadline_after(STATUS_LIMIT_MS, reporter->deadline.cancel);
    AUTO_ERROR(unreported);
    if (!status_report_standing(reporter, facts,
                                error->kind == ERROR_INVALID ? CONDITION_STALLED
                                                             : CONDITION_RECONCILING,
                                reason, error->message, &unreported) &&
        unreported.kind != ERROR_CANCELLED)
        log_warn("could not report the failure", LOG_CAUSE(&unreported));
    /* A missing Secret or claim can appear with no change to the policy. */
    if (!policy)
        return (Outcome){unreported.kind ? OUTCOME_RETRY : OUTCOME_TERMINAL, LONGEST_RETRY_MS};
    return (Outcome){OUTCOME_RETRY, min64(policy->interval_ms, LONGEST_RETRY_MS)};
}

static Outcome once_reported(bool reported, Outcome outcome) {
    return reported ? outcome : (Outcome){OUTCOME_RETRY, LONGEST_RETRY_MS};
}

/* The status of a policy that was at work stays as it is meanwhile. */
static Outcome await_second_look(Reconciler *reconciler, const Facts *facts, Error *error) {
    Reporter *reporter = &reconciler->reporter;
    reconciler->measuring =
        text_equal(reporter->status.cluster_id, facts->cluster_id ?: "") ||
        status_report_standing(reporter, facts, CONDITION_RECONCILING, REASON_MEASURING,
                               "measuring the traffic before any change", error);
    return once_reported(reconciler->measuring, (Outcome){OUTCOME_LATER, SOON_MS});
}

static bool save_extensions(Reporter *reporter, Pass *pass, Error *error) {
    OffsetRules rules = offset_rules(pass->observer.policy, pass->snapshot.history);
    if (pass->observer.policy->dry_run || !rules.shortest_ms)
        return true;
    extensions_update(reporter->state, pass->snapshot.history);
    if (state_save(reporter->state, reporter->k8s, reporter->deadline, error))
        return true;
    /* With no record, the next pass would commit everything again. */
    vec_foreach (group, &pass->snapshot.history->groups)
        group->retry_ms = offsets_retry_ms(&rules);
    return false;
}

static Outcome run_and_report(Reconciler *reconciler, const Policy *policy, Metrics *metrics,
                              Error *error) {
    Reporter *reporter = &reconciler->reporter;
    Pass *pass = &reconciler->pass;
    pass->observer = observer_of(reconciler, policy);
    bool ran = pass_run(pass, error);
    if (ran && pass->measuring)
        return await_second_look(reconciler, pass->snapshot.facts, error);
    if (!ran && pass->failure == REASON_PAUSED) {
        reconciler->measuring = true;
        return (Outcome){OUTCOME_LATER, 0};
    }
    announce_results(reporter, &pass->results);
    if (!ran || !save_extensions(reporter, pass, error))
        return fail(reporter, policy, pass->plan ? pass->snapshot.facts : nullptr,
                    pass->plan && !deadline_left_ms(reporter->deadline) ? REASON_TIMED_OUT
                                                                        : pass->failure,
                    error);
    export_plan(pass->plan, reconciler->options.lag_metrics, metrics);
    watch_arm(&reconciler->watch, pass->plan);
    reconciler->watch_interval_ms = policy->watch_interval_ms;
    reconciler->watch_due_ms = clock_steady_ms() + policy->watch_interval_ms;
    int64_t next_ms = pass->plan->urgent ? SOON_MS : policy->interval_ms;
    return (Outcome){
        status_report_plan(reporter, pass->plan, error) ? OUTCOME_LATER : OUTCOME_RETRY, next_ms};
}

static Outcome reconcile(Reconciler *reconciler, const Policy *policy, Metrics *metrics,
                         Error *error) {
    Reporter *reporter = &reconciler->reporter;
    /* First, so that a deleted state is written again whatever else is wrong. */
    AUTO_ERROR(state_error);
    bool has_state = policy_state_load(reporter, &state_error);
    if (!policy)
        return fail(reporter, policy, nullptr, REASON_INVALID_SPEC, error);
    if (policy->suspend) {
        forget_cluster(reconciler);
        return once_reported(status_report_standing(reporter, nullptr, CONDITION_OTHER,
                                                    REASON_SUSPENDED,
                                                    reason_sentence(REASON_SUSPENDED), error),
                             (Outcome){OUTCOME_DONE, 0});
    }
    if (!connect_to_kafka(reconciler, policy, error))
        return fail(reporter, policy, nullptr,
                    error->kind == ERROR_INVALID ? REASON_INVALID_SPEC : REASON_SECRET_UNREADABLE,
                    error);
    if (!has_state) {
        (void)error_copy(error, &state_error);
        return fail(reporter, policy, nullptr, REASON_STATE_UNREADABLE, error);
    }
    return run_and_report(reconciler, policy, metrics, error);
}

/* Starts from the newest version of the policy that is known. */
static Policy *begin(Reconciler *reconciler, const json_t *object, const Flag *cancel,
                     Error *error) {
    Reporter *reporter = &reconciler->reporter;
    int64_t version = json_integer_or(json_at(object, "metadata", "resourceVersion"), 0);
    /* Versions go back when etcd is restored from a backup. */
    if (version < reconciler->watched_version)
        json_decref(TAKE(reporter->latest));
    reconciler->watched_version = version;
    reporter_see(reporter, object);
    json_decref(reporter->object);
    reporter->object = json_incref(reporter->latest);
    reporter->deadline = deadline_after(PASS_LIMIT_MS, cancel);
    reporter->wrote = false;
    return policy_parse(reporter->object, error);
}

Outcome reconciler_pass(Reconciler *reconciler, const json_t *object, const Flag *cancel,
                        Metrics *metrics, Error *error) {
    AUTO(Policy) *policy = begin(reconciler, object, cancel, error);
    reconciler->measuring = false;
    watch_clear(&reconciler->watch);
    Outcome outcome = reconcile(reconciler, policy, metrics, error);
    /* Whoever waits for a report is better served by the plan that is about to come. */
    if (!reconciler->measuring)
        report_store(&reconciler->reporter, reconciler->pass.plan, reconciler->pass.applied);
    export_standing(&reconciler->reporter, reconciler->kafka, metrics);
    pass_drop_plan(&reconciler->pass);
    return outcome;
}

void reconciler_look(Reconciler *reconciler, const json_t *object, const Flag *cancel) {
    if (reconciler->measuring)
        return;
    AUTO(Policy) *policy = begin(reconciler, object, cancel, nullptr);
    SCOPED(pass_clear)
    Pass look = {&LOOKING, reconciler, .from = reconciler->pass.snapshot.history};
    AUTO_ERROR(error);
    if (policy && reconciler->kafka && look.from) {
        look.observer = observer_of(reconciler, policy);
        if (!pass_run(&look, &error) && !flag_raised(cancel))
            log_warn("could not read fresh figures", LOG_CAUSE(&error));
    }
    if (!flag_raised(cancel))
        report_store(&reconciler->reporter, look.plan, false);
}

int64_t reconciler_watch_due_ms(const Reconciler *reconciler) {
    return reconciler->watch.facts ? reconciler->watch_due_ms : INT64_MAX;
}

bool reconciler_watch(Reconciler *reconciler, Deadline deadline) {
    if (clock_steady_ms() < reconciler_watch_due_ms(reconciler))
        return false;
    SCOPED(kafka_log_dirs_clear) KafkaLogDirs sizes = {};
    /* The next pass reports a failure. */
    (void)kafka_log_dirs(reconciler->kafka, &sizes, deadline_within(deadline, WATCH_LIMIT_MS),
                         nullptr);
    reconciler->watch_due_ms = clock_steady_ms() + reconciler->watch_interval_ms;
    return watch_is_tripped(&reconciler->watch, &sizes, clock_wall_ms());
}
