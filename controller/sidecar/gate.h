/* The sidecar's HTTP side: /readyz, /healthz and /metrics. Once open, the gate never shuts. */
#pragma once

#include "common/error.h"
#include "common/metrics.h"

typedef struct StartGate StartGate;

/* With a `max_wait_ms` above 0, it opens by itself after that long. */
[[nodiscard]] StartGate *gate_start(const char *address, int64_t max_wait_ms, Error *error);
void gate_stop(StartGate *gate);
DEFINE_AUTO(StartGate, gate_stop)

void gate_open(StartGate *gate);
bool gate_is_open(StartGate *gate);
/* What /readyz says while it is shut. */
void gate_explain(StartGate *gate, const char *why);
/* If time has opened the gate: why it was shut, once. Otherwise null. The caller frees it. */
char *gate_take_overrun(StartGate *gate);
/* Takes the collection. */
void gate_publish(StartGate *gate, Metrics *metrics);
