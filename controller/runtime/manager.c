#include "controller/runtime/manager.h"

#include "common/http_server.h"
#include "common/log.h"
#include "common/map.h"
#include "common/thread.h"
#include "controller/model/policy/policy.h"
#include "controller/report/report.h"
#include "controller/runtime/worker.h"
#include "k8s/lease.h"

#define ANNOTATION_PREFIX "kafkaretention.io/"

static const Metric BUILD_INFO = {"kafka_retention_build_info", METRIC_GAUGE,
                                  "Always 1, with the version as a label."};
static const Metric LEADER = {"kafka_retention_leader", METRIC_GAUGE,
                              "1 on the replica that reconciles, and 0 on a standby."};

typedef struct {
    const ManagerOptions *options;
    Flag *worker_ended;
    PolicyList *policy_list;
    /* Nothing slow happens under this lock, since the watches, the lease and HTTP all take it. */
    pthread_mutex_t lock;
    /* These two do not change while a worker runs. */
    Map watches; /* by namespace, or "" for all */
    K8sLease *lease;
    bool leading, listed, stopping;
    Map workers;           /* by the policy's uid */
    VEC(Worker *) retired; /* cancelled, and not yet joined */
} Manager;

static bool may_write(void *context, Error *error) {
    Manager *manager = context;
    return !manager->lease || k8s_lease_held(manager->lease) ||
           error_set(error, ERROR_CANCELLED, "this replica no longer holds the lease");
}

/* Policies that share a Kafka cluster give way to each other, so none runs until all are known. */
static bool is_active(const Manager *manager) {
    return manager->leading && manager->listed && !manager->stopping;
}

static const char *uid_of(const json_t *policy) {
    const char *uid = json_text_at(policy, "metadata", "uid");
    return uid ?: "";
}

static bool is_live(const json_t *policy) {
    return json_text_at(policy, "metadata", "namespace") &&
           !json_text_at(policy, "metadata", "deletionTimestamp");
}

static void start_worker(Manager *manager, const json_t *policy) {
    if (!is_active(manager) || !is_live(policy) || map_get(&manager->workers, uid_of(policy)))
        return;
    const char *ns = json_text_at(policy, "metadata", "namespace");
    K8sWatch *watch = map_get(&manager->watches, manager->options->namespaces->count ? ns : "");
    ReconcilerOptions options = {.config = manager->options->config,
                                 .may_write = may_write,
                                 .context = manager,
                                 .namespaces = manager->options->namespaces,
                                 .lag_metrics = manager->options->lag_metrics};
    if (watch)
        map_put(&manager->workers, uid_of(policy),
                worker_start(policy, watch, manager->policy_list, &options, manager->worker_ended));
}

static void retire(Manager *manager, Worker *worker) {
    worker_cancel(worker);
    vec_push(&manager->retired, worker);
}

static void start_or_retire_all(Manager *manager) {
    if (is_active(manager)) {
        json_t *policies = policy_list_borrow(manager->policy_list);
        json_foreach (policy, policies)
            start_worker(manager, policy);
        policy_list_give_back(manager->policy_list, policies);
        return;
    }
    map_foreach (slot, &manager->workers)
        retire(manager, slot->value);
    map_clear(&manager->workers);
}

static bool has_annotation_unlike(const json_t *policy, const json_t *other) {
    json_foreach_member (key, value, json_at(policy, "metadata", "annotations"))
        if (text_starts_with(key, ANNOTATION_PREFIX) &&
            !text_equal(key, REPORT_REQUEST_ANNOTATION) &&
            !json_equal(value, json_at(other, "metadata", "annotations", key)))
            return true;
    return false;
}

static const char *report_request_of(const json_t *policy) {
    return json_text_at(policy, "metadata", "annotations", REPORT_REQUEST_ANNOTATION);
}

static void on_policy(void *context, const json_t *before, const json_t *after) {
    Manager *manager = context;
    LOCKED(&manager->lock);
    const char *uid = uid_of(after ? after : before);
    policy_list_set(manager->policy_list, uid, is_live(after) ? after : nullptr);
    Worker *worker = map_get(&manager->workers, uid);
    if (!worker)
        start_worker(manager, after);
    else if (!is_live(after))
        retire(manager, map_remove(&manager->workers, uid));
    else if (before && !json_equal(json_at(before, "metadata", "generation"),
                                   json_at(after, "metadata", "generation")))
        worker_restart(worker);
    else if (has_annotation_unlike(before, after) || has_annotation_unlike(after, before))
        worker_wake(worker);
    else if (!text_equal(report_request_of(before), report_request_of(after)))
        worker_look(worker);
}

static void on_listed(void *context) {
    Manager *manager = context;
    LOCKED(&manager->lock);
    if (manager->stopping)
        return;
    map_foreach (slot, &manager->watches)
        if (!k8s_watch_listed(slot->value))
            return;
    manager->listed = true;
    start_or_retire_all(manager);
}

static void on_leadership(void *context, bool leading) {
    Manager *manager = context;
    LOCKED(&manager->lock);
    manager->leading = leading;
    start_or_retire_all(manager);
}

static void serve_health(void *, HttpResponse *response) {
    buffer_printf(&response->body, "ok\n");
}

static void serve_readiness(void *context, HttpResponse *response) {
    Manager *manager = context;
    LOCKED(&manager->lock);
    response->status = manager->listed ? 200 : 503;
    buffer_printf(&response->body, "%s\n",
                  manager->listed ? "ok" : "the policies have not been listed yet; see the log");
}

static void serve_metrics(void *context, HttpResponse *response) {
    Manager *manager = context;
    AUTO(Metrics) *metrics = metrics_new();
    metrics_add(metrics, &BUILD_INFO, 1, "version", KAFKA_RETENTION_VERSION);
    pthread_mutex_lock(&manager->lock);
    metrics_add(metrics, &LEADER, manager->leading && !manager->stopping);
    map_foreach (slot, &manager->workers)
        worker_collect(slot->value, metrics);
    pthread_mutex_unlock(&manager->lock);
    response->content_type = METRICS_CONTENT_TYPE;
    metrics_write(metrics, &response->body);
}

static void start_watch(Manager *manager, const char *ns) {
    K8sWatchOptions options = {.resource = &POLICIES,
                               .ns = ns,
                               .filter.labels = manager->options->selector,
                               .silence_ms = manager->options->watch_silence_ms,
                               .changed = on_policy,
                               .listed = on_listed,
                               .context = manager};
    if (!map_get(&manager->watches, ns ?: ""))
        map_put(&manager->watches, ns ?: "", k8s_watch_start(manager->options->config, &options));
}

static void start(Manager *manager) {
    const ManagerOptions *options = manager->options;
    LOCKED(&manager->lock);
    vec_foreach (ns, options->namespaces)
        start_watch(manager, *ns);
    if (!options->namespaces->count)
        start_watch(manager, nullptr);
    manager->leading = !options->elect;
    if (options->elect)
        manager->lease =
            k8s_lease_start(options->config, &(K8sLeaseOptions){.ns = options->lease_ns,
                                                                .name = options->lease_name,
                                                                .timing = options->lease_timing,
                                                                .changed = on_leadership,
                                                                .context = manager});
}

static void join_ended_workers(Manager *manager) {
    flag_lower(manager->worker_ended);
    LOCKED(&manager->lock);
    size_t kept = 0;
    vec_foreach (worker, &manager->retired) {
        if (worker_ended(*worker))
            worker_free(*worker);
        else
            manager->retired.items[kept++] = *worker;
    }
    manager->retired.count = kept;
}

/* The lease is handed back only after the last worker has ended. */
static void stop_all(Manager *manager) {
    pthread_mutex_lock(&manager->lock);
    manager->stopping = true;
    start_or_retire_all(manager);
    pthread_mutex_unlock(&manager->lock);
    vec_foreach (worker, &manager->retired)
        worker_free(*worker);
    vec_clear(&manager->retired);
    k8s_lease_stop(manager->lease);
    map_foreach (slot, &manager->watches)
        k8s_watch_stop(slot->value);
    map_clear(&manager->watches);
}

static bool check_options(const ManagerOptions *options, Error *error) {
    SCOPED(buffer_clear) Buffer path = {0};
    vec_foreach (ns, options->namespaces)
        if (!k8s_path(K8S_REF(&POLICIES, *ns, nullptr), &path, error))
            return error_prefix(error, "namespace");
    if (!options->elect)
        return true;
    if (!k8s_path(K8S_REF(&K8S_LEASES, options->lease_ns, options->lease_name), &path, error))
        return error_prefix(error, "lease");
    return lease_timing_check(options->lease_timing, error);
}

bool manager_run(const ManagerOptions *options, const Flag *stop, Error *error) {
    static const HttpRoute routes[] = {
        {"/healthz", serve_health}, {"/readyz", serve_readiness}, {"/metrics", serve_metrics}, {0}};
    if (!check_options(options, error))
        return false;
    AUTO(Flag) *ended = flag_new();
    AUTO(PolicyList) *policy_list = policy_list_new();
    Manager manager = {.options = options,
                       .worker_ended = ended,
                       .policy_list = policy_list,
                       .lock = PTHREAD_MUTEX_INITIALIZER};
    HttpServer *server = http_server_start(options->listen, routes, &manager, error);
    if (!server)
        return false;
    log_info("controller started", LOG_TEXT("version", KAFKA_RETENTION_VERSION));
    start(&manager);
    while (!flag_raised(stop)) {
        deadline_wait(deadline_never(stop), ended);
        join_ended_workers(&manager);
    }
    stop_all(&manager);
    http_server_stop(server);
    log_info("controller stopped");
    return true;
}
