package io.strimzi.operator.common.http;

import io.strimzi.operator.common.MetricsProvider;

/** Goes ahead of Strimzi's class of this name, which would listen on port 8080 of every address. */
public class HealthCheckAndMetricsServer {
    public HealthCheckAndMetricsServer(int port, Liveness live, Readiness ready, MetricsProvider metrics) {}

    public void start() {}

    public void stop() {}
}
