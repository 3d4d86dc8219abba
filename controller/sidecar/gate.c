#include "controller/sidecar/gate.h"

#include "common/clock.h"
#include "common/http_server.h"
#include "common/log.h"
#include "common/thread.h"

struct StartGate {
    HttpServer *server;
    pthread_mutex_t mutex; /* guards the rest */
    int64_t started_ms, max_wait_ms;
    bool open, overrun, overrun_taken;
    char *why;
    Metrics *metrics;
};

static const Metric OPEN = {"kafka_retention_sidecar_gate_open", METRIC_GAUGE,
                            "1 once the consumer may start."};
static const Metric OVERRUN = {"kafka_retention_sidecar_gate_timed_out", METRIC_GAUGE,
                               "1 if --max-wait opened the gate with positions unchecked."};

/* Whichever thread asks does this, so a call that hangs cannot hold the gate past its time. */
static bool check_open(StartGate *gate) {
    if (!gate->open && gate->max_wait_ms > 0 &&
        clock_steady_ms() - gate->started_ms >= gate->max_wait_ms) {
        gate->open = gate->overrun = true;
        log_warn("opened the gate after --max-wait, with positions unchecked",
                 LOG_TEXT("error", gate->why));
    }
    return gate->open;
}

static void serve_health(void *, HttpResponse *response) {
    buffer_printf(&response->body, "ok\n");
}

static void serve_ready(void *context, HttpResponse *response) {
    StartGate *gate = context;
    LOCKED(&gate->mutex);
    bool open = check_open(gate);
    AUTO_FREE char *why = text_printable(gate->why);
    response->status = open ? 200 : 503;
    buffer_printf(&response->body, "%s\n", open ? "ok" : why);
}

static void serve_metrics(void *context, HttpResponse *response) {
    StartGate *gate = context;
    LOCKED(&gate->mutex);
    AUTO(Metrics) *all = metrics_new();
    metrics_add(all, &OPEN, check_open(gate));
    metrics_add(all, &OVERRUN, gate->overrun);
    metrics_merge(all, gate->metrics);
    response->content_type = METRICS_CONTENT_TYPE;
    metrics_write(all, &response->body);
}

StartGate *gate_start(const char *address, int64_t max_wait_ms, Error *error) {
    static const HttpRoute routes[] = {
        {"/healthz", serve_health}, {"/readyz", serve_ready}, {"/metrics", serve_metrics}, {0}};
    AUTO(StartGate) *gate = NEW(StartGate);
    *gate = (StartGate){.mutex = PTHREAD_MUTEX_INITIALIZER,
                        .started_ms = clock_steady_ms(),
                        .max_wait_ms = max_wait_ms,
                        .why = text_copy("waiting for Kafka and the ledger to answer")};
    gate->server = http_server_start(address, routes, gate, error);
    return gate->server ? TAKE(gate) : nullptr;
}

void gate_stop(StartGate *gate) {
    if (!gate)
        return;
    http_server_stop(gate->server);
    metrics_free(gate->metrics);
    free(gate->why);
    free(gate);
}

void gate_open(StartGate *gate) {
    LOCKED(&gate->mutex);
    if (!gate->open)
        log_info("opened the gate", LOG_NUMBER("afterMs", clock_steady_ms() - gate->started_ms));
    gate->open = true;
}

bool gate_is_open(StartGate *gate) {
    LOCKED(&gate->mutex);
    return check_open(gate);
}

void gate_explain(StartGate *gate, const char *why) {
    LOCKED(&gate->mutex);
    if (!gate->open)
        text_replace(&gate->why, text_copy(why));
}

char *gate_take_overrun(StartGate *gate) {
    LOCKED(&gate->mutex);
    if (!check_open(gate) || !gate->overrun || gate->overrun_taken)
        return nullptr;
    gate->overrun_taken = true;
    return text_copy(gate->why);
}

void gate_publish(StartGate *gate, Metrics *metrics) {
    LOCKED(&gate->mutex);
    metrics_free(gate->metrics);
    gate->metrics = metrics;
}
