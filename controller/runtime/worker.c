#include "controller/runtime/worker.h"

#include <malloc.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/number.h"
#include "common/thread.h"

constexpr int64_t FIRST_RETRY_MS = SECOND_MS;
constexpr int64_t LONGEST_RETRY_MS = 5 * MINUTE_MS;

static const Metric PASSES = {"kafka_retention_passes_total", METRIC_COUNTER,
                              "Passes over the policy, by outcome."};
static const Metric PASS_TIME = {"kafka_retention_pass_duration_seconds", METRIC_GAUGE,
                                 "How long the last pass took."};
static const Metric LAST_SUCCESS = {"kafka_retention_last_success_timestamp_seconds", METRIC_GAUGE,
                                    "When a pass last succeeded, or 0 if none has."};

static const char *const OUTCOME_NAMES[] = {[OUTCOME_DONE] = "done",
                                            [OUTCOME_LATER] = "later",
                                            [OUTCOME_RETRY] = "retry",
                                            [OUTCOME_TERMINAL] = "terminal"};

struct Worker {
    char *ns, *name, *uid;
    K8sWatch *watch;
    PolicyList *policy_list;
    ReconcilerOptions options;
    Flag *wake, *cancel_pass, *announce_end;
    pthread_t thread;
    /* The thread's own: */
    int failures;     /* in a row */
    json_t *borrowed; /* from the list, until the pass ends */

    pthread_mutex_t lock; /* for the rest, and for lowering the flags */
    bool cancelled, ended;
    bool pass_asked, looking;
    Metrics *published;
    int64_t passes[COUNT_OF(OUTCOME_NAMES)];
    int64_t pass_ms, succeeded_wall_ms;
};

static bool may_write(void *context, Error *error) {
    Worker *worker = context;
    return deadline_check(deadline_never(worker->cancel_pass), error) &&
           worker->options.may_write(worker->options.context, error);
}

static json_t *list_policies(void *context) {
    Worker *worker = context;
    if (!worker->borrowed)
        worker->borrowed = policy_list_borrow(worker->policy_list);
    return json_incref(worker->borrowed);
}

static bool is_failure(Outcome outcome) {
    return outcome.kind == OUTCOME_RETRY || outcome.kind == OUTCOME_TERMINAL;
}

static void publish(Worker *worker, Outcome outcome, int64_t pass_ms, Metrics *metrics) {
    LOCKED(&worker->lock);
    metrics_free(worker->published);
    worker->published = metrics;
    worker->passes[outcome.kind]++;
    worker->pass_ms = pass_ms;
    if (!is_failure(outcome))
        worker->succeeded_wall_ms = clock_wall_ms();
}

/* Logs the outcome, and returns when the next pass is due. */
static Deadline conclude(Worker *worker, Outcome outcome, int64_t pass_ms, const Error *error) {
    bool recovered = worker->failures > 0;
    worker->failures = is_failure(outcome) ? worker->failures + 1 : 0;
    if (outcome.kind == OUTCOME_RETRY) {
        int64_t longest_ms = outcome.after_ms > 0 ? outcome.after_ms : LONGEST_RETRY_MS;
        int64_t pause_ms = backoff_ms(worker->failures, FIRST_RETRY_MS, longest_ms);
        log_warn("pass failed; will retry", LOG_CAUSE(error),
                 LOG_NUMBER("failures", worker->failures), LOG_NUMBER("retry_ms", pause_ms));
        return deadline_after(pause_ms, nullptr);
    }
    if (outcome.kind == OUTCOME_TERMINAL)
        log_error("pass failed; the policy must change", LOG_CAUSE(error));
    else
        log_at(recovered ? LOG_LEVEL_INFO : LOG_LEVEL_DEBUG, "pass succeeded",
               LOG_TEXT("outcome", OUTCOME_NAMES[outcome.kind]), LOG_NUMBER("pass_ms", pass_ms));
    return outcome.kind == OUTCOME_LATER ? deadline_after(outcome.after_ms, nullptr)
                                         : deadline_never(nullptr);
}

/* Null if it is gone, and the manager is about to say so. */
static json_t *latest_policy(const Worker *worker) {
    AUTO_JSON *policy = k8s_watch_get(worker->watch, worker->ns, worker->name);
    return text_equal(json_text_at(policy, "metadata", "uid"), worker->uid) ? TAKE(policy)
                                                                            : nullptr;
}

static Deadline run_pass(Worker *worker, Reconciler *reconciler) {
    AUTO_JSON *policy = latest_policy(worker);
    if (!policy)
        return deadline_never(nullptr);
    AUTO(Metrics) *metrics = metrics_new();
    metrics_label_all(metrics, "namespace", worker->ns);
    metrics_label_all(metrics, "policy", worker->name);
    AUTO_ERROR(error);
    int64_t started_ms = clock_steady_ms();
    Outcome outcome = reconciler_pass(reconciler, policy, worker->cancel_pass, metrics, &error);
    int64_t pass_ms = clock_steady_ms() - started_ms;
    policy_list_give_back(worker->policy_list, TAKE(worker->borrowed));
    if (is_failure(outcome) && flag_raised(worker->cancel_pass)) {
        log_debug("pass cancelled");
        worker->failures = 0;
        return deadline_never(nullptr);
    }
    publish(worker, outcome, pass_ms, TAKE(metrics));
    return conclude(worker, outcome, pass_ms, &error);
}

typedef struct {
    Worker *worker;
    Reconciler *reconciler;
    const char *label;
    Deadline next;
} Turn;

/* A pass gets a thread of its own. The allocator keeps some freed blocks for each thread until it
 * ends, and those of a lasting one would pin pages all over the heap. */
static void *take_turn(void *argument) {
    Turn *turn = argument;
    log_set_context("policy", turn->label);
    turn->next = run_pass(turn->worker, turn->reconciler);
    return nullptr;
}

static void *take_look(void *argument) {
    const Turn *turn = argument;
    Worker *worker = turn->worker;
    log_set_context("policy", turn->label);
    AUTO_JSON *policy = latest_policy(worker);
    if (policy)
        reconciler_look(turn->reconciler, policy, worker->cancel_pass);
    policy_list_give_back(worker->policy_list, TAKE(worker->borrowed));
    flag_raise(worker->cancel_pass);
    return nullptr;
}

/* A look gives way when the next pass is due, and that pass then answers the request. */
static void look(Turn *turn) {
    pthread_t thread = thread_start("look", take_look, turn);
    deadline_wait(turn->next, turn->worker->cancel_pass);
    flag_raise(turn->worker->cancel_pass);
    pthread_join(thread, nullptr);
}

static void watch_until_woken(Turn *turn) {
    Flag *wake = turn->worker->wake;
    while (!flag_raised(wake) && deadline_left_ms(turn->next)) {
        int64_t due_ms = reconciler_watch_due_ms(turn->reconciler);
        deadline_wait((Deadline){min64(due_ms, turn->next.at_ms), nullptr}, wake);
        Deadline until = {turn->next.at_ms, wake};
        if (deadline_left_ms(until) && reconciler_watch(turn->reconciler, until))
            turn->next = deadline_after(0, nullptr);
    }
}

typedef enum : uint8_t { TASK_END, TASK_PASS, TASK_LOOK } Task;

/* The flags go down before the policy is read, so no change is missed. */
static Task begin_task(Worker *worker, Deadline next_pass) {
    LOCKED(&worker->lock);
    if (worker->cancelled)
        return TASK_END;
    flag_lower(worker->wake);
    flag_lower(worker->cancel_pass);
    worker->looking = !worker->pass_asked && deadline_left_ms(next_pass);
    worker->pass_asked = false;
    return worker->looking ? TASK_LOOK : TASK_PASS;
}

static void *run(void *argument) {
    Worker *worker = argument;
    AUTO_FREE char *label = text_format("%s/%s", worker->ns, worker->name);
    log_set_context("policy", label);
    log_info("worker started");
    ReconcilerOptions options = worker->options;
    options.may_write = may_write;
    options.list_policies = list_policies;
    options.context = worker;
    Reconciler *reconciler = reconciler_new(&options);
    Turn turn = {worker, reconciler, label, .next = deadline_after(0, nullptr)};
    for (Task task; (task = begin_task(worker, turn.next)) != TASK_END;) {
        if (task == TASK_LOOK)
            look(&turn);
        else
            pthread_join(thread_start("pass", take_turn, &turn), nullptr);
        malloc_trim(0); /* or the heap would stay at the most that it ever held */
        watch_until_woken(&turn);
    }
    reconciler_free(reconciler);
    log_info("worker stopped");
    LOCKED(&worker->lock);
    worker->ended = true;
    flag_raise(worker->announce_end);
    return nullptr;
}

Worker *worker_start(const json_t *policy, K8sWatch *watch, PolicyList *policy_list,
                     const ReconcilerOptions *options, Flag *ended) {
    Worker *worker = NEW(Worker);
    worker->ns = text_copy(json_text_at(policy, "metadata", "namespace"));
    worker->name = text_copy(json_text_at(policy, "metadata", "name"));
    worker->uid = text_copy(json_text_at(policy, "metadata", "uid"));
    worker->watch = watch;
    worker->policy_list = policy_list;
    worker->options = *options;
    worker->wake = flag_new();
    worker->cancel_pass = flag_new();
    worker->announce_end = ended;
    pthread_mutex_init(&worker->lock, nullptr);
    worker->thread = thread_start("worker", run, worker);
    return worker;
}

void worker_look(Worker *worker) {
    flag_raise(worker->wake);
}

void worker_wake(Worker *worker) {
    LOCKED(&worker->lock);
    worker->pass_asked = true;
    if (worker->looking)
        flag_raise(worker->cancel_pass);
    flag_raise(worker->wake);
}

void worker_restart(Worker *worker) {
    LOCKED(&worker->lock);
    worker->pass_asked = true;
    flag_raise(worker->cancel_pass);
    flag_raise(worker->wake);
}

void worker_cancel(Worker *worker) {
    LOCKED(&worker->lock);
    worker->cancelled = true;
    flag_raise(worker->cancel_pass);
    flag_raise(worker->wake);
}

bool worker_ended(Worker *worker) {
    LOCKED(&worker->lock);
    return worker->ended;
}

void worker_collect(Worker *worker, Metrics *metrics) {
    LOCKED(&worker->lock);
    for (size_t i = 0; i < COUNT_OF(OUTCOME_NAMES); i++)
        metrics_add(metrics, &PASSES, (double)worker->passes[i], "namespace", worker->ns, "policy",
                    worker->name, "outcome", OUTCOME_NAMES[i]);
    metrics_add(metrics, &LAST_SUCCESS, (double)worker->succeeded_wall_ms / SECOND_MS, "namespace",
                worker->ns, "policy", worker->name);
    if (worker->published)
        metrics_add(metrics, &PASS_TIME, (double)worker->pass_ms / SECOND_MS, "namespace",
                    worker->ns, "policy", worker->name);
    metrics_merge(metrics, worker->published);
}

void worker_free(Worker *worker) {
    if (!worker)
        return;
    worker_cancel(worker);
    pthread_join(worker->thread, nullptr);
    metrics_free(worker->published);
    flag_free(worker->wake);
    flag_free(worker->cancel_pass);
    pthread_mutex_destroy(&worker->lock);
    free(worker->ns);
    free(worker->name);
    free(worker->uid);
    free(worker);
}
