"""Metrics, alerts and the dashboard, with promtool and a Prometheus that scrapes the lab."""

import json
import re
import time
from urllib.parse import urlencode

import pytest
import yaml

from harness.charts import promtool
from harness.offsets import save_once, start_sidecar
from harness.policies import DAY_MS, HOUR_MS, MIB, Policy, metric, storage, wait_passes
from harness.product import http_get
from labkit.lab import ROOT
from labkit.ports import free_port
from labkit.process import Process
from labkit.wait import eventually

ALERTS = ROOT / "monitoring/alerts.yaml"
RULES = yaml.safe_load(ALERTS.read_text())["groups"][0]["rules"]
MANUAL = ROOT / "docs/monitoring.md"
VARIABLES = {"$namespace": ".*", "$policy": ".*", "$__rate_interval": "1m"}


def names_in(text):
    return set(re.findall(r"kafka_retention_(\w+)", text))


@pytest.fixture
def prometheus(workdir):
    """Starts one for these processes, and returns a function that calls its API."""
    started = []

    def start(*targets):
        addresses = [f"127.0.0.1:{target.port}" for target in targets]
        config = {
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": [str(ALERTS)],
            "scrape_configs": [{"job_name": "lab", "static_configs": [{"targets": addresses}]}],
        }
        (workdir / "prometheus.yaml").write_text(yaml.safe_dump(config))
        port = free_port()
        flags = [f"--config.file={workdir}/prometheus.yaml", f"--storage.tsdb.path={workdir}/tsdb"]
        command = ["prometheus", *flags, f"--web.listen-address=127.0.0.1:{port}"]
        started.append(Process(command, workdir / "prometheus.log"))

        def call(path, **query):
            status, body = http_get(port, f"/api/v1/{path}?{urlencode(query)}")
            assert status == 200, (query, body)
            return json.loads(body)["data"]

        return call

    yield start
    for process in started:
        process.kill()


def test_each_alert_passes_its_tests_and_has_a_runbook():
    tests = ROOT / "monitoring/alerts_test.yaml"
    promtool("check", "rules", ALERTS)
    promtool("test", "rules", tests)
    cases = [
        c for test in yaml.safe_load(tests.read_text())["tests"] for c in test["alert_rule_test"]
    ]
    alerts = {rule["alert"] for rule in RULES}
    assert {case["alertname"] for case in cases if "exp_alerts" in case} == alerts
    assert set(re.findall(r"^### (KafkaRetention\w+)$", MANUAL.read_text(), re.MULTILINE)) == alerts


def test_every_query_finds_data_in_a_real_prometheus(kube, kafka, product, controller, prometheus):
    kafka.create_topics(["orders", "payments"])
    kafka.produce("orders", 10, timestamp_ms=int(time.time() * 1000) - HOUR_MS)
    kafka.produce("payments", 10)
    kafka.commit("billing", "orders", 4)
    kafka.commit("late", "payments", 2)
    kafka.delete_records("payments", 5)
    save_once(product, kafka)
    kafka.delete_group("billing")
    sidecar = start_sidecar(product, kafka).wait_ready()
    rules = [{"match": ["*"], "retention": "2d"}]
    policy = Policy(
        kube, kafka, storage=storage(capacity="200Mi", whenFull="KeepUnread"), topics=rules
    )
    call = prometheus(controller, sidecar)
    policy.wait()
    kafka.alter("orders", {"retention.ms": 3 * DAY_MS}, wait=False)
    eventually(lambda: metric(controller, "drift_corrections_total") == 1)

    billing = {"group": "billing", "topic": "orders"}
    assert metric(controller, "group_lag_records", **billing) == 6
    assert metric(controller, "group_lag_seconds", **billing) > 0
    assert metric(controller, "topic_retention_seconds", topic="orders") == 2 * DAY_MS / 1000
    assert metric(controller, "topic_history_seconds", topic="orders") >= 3600
    assert metric(controller, "volume_capacity_bytes") == 200 * MIB
    assert metric(controller, "records_lost_total") == 3
    assert metric(sidecar, "sidecar_positions_total", outcome="restored") == 1

    dashboard = json.loads((ROOT / "monitoring/dashboard.json").read_text())
    queries = {t["expr"] for panel in dashboard["panels"] for t in panel.get("targets", [])}
    waiting = {re.sub(r"\$\w+", lambda m: VARIABLES[m[0]], query) for query in queries}

    def all_answered():
        kafka.produce("orders", 1, size=100_000)  # so that the volume is filling
        waiting.difference_update([q for q in waiting if call("query", query=q)["result"]])
        assert not waiting
        return True

    eventually(all_answered, interval=0.5)
    for variable in dashboard["templating"]["list"][1:]:
        series, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
        found = call(f"label/{label}/values", **{"match[]": series.replace("$namespace", ".*")})
        assert found == [{"namespace": kube.namespace, "policy": "main"}[label]]

    def firing():
        return {
            a["labels"]["alertname"] for a in call("alerts")["alerts"] if a["state"] == "firing"
        }

    eventually(lambda: "KafkaRetentionRecordsLost" in firing())
    assert {rule["health"] for rule in call("rules")["groups"][0]["rules"]} == {"ok"}
    exported = names_in(" ".join(call("label/__name__/values")))
    assert names_in(ALERTS.read_text()) <= exported
    assert exported <= set(re.findall(r"`(\w+)`", MANUAL.read_text()))
    for process in controller, sidecar:
        text = process.get("/metrics")[1]
        promtool("check", "metrics", stdin=text)
        assert not re.search(r"[{,]partition=", text)


def test_lag_is_unknown_where_offsets_are_gone(kube, kafka, controller):
    kafka.create_topics(["orders", "payments"], 3)
    for topic in "orders", "payments":
        for partition in 0, 1:  # the third stays empty, and needs no position
            kafka.produce(topic, 10, partition=partition)
    odd = 'a "b"\\\n'
    kafka.commit(odd, "orders", {0: 9})
    kafka.commit(odd, "payments", {0: 9, 1: 8})
    kafka.commit("billing", "orders", {0: 7, 1: 10})
    Policy(kube, kafka).wait()
    eventually(lambda: metric(controller, "group_lag_records", topic="payments") == 3)
    assert metric(controller, "group_lag_records", topic="orders") == 3, "billing's alone"
    assert metric(controller, "group_unknown_partitions") == 1
    promtool("check", "metrics", stdin=controller.get("/metrics")[1])
    kafka.delete_group("billing")
    eventually(lambda: 'group="billing"' not in controller.get("/metrics")[1])


def test_lag_metrics_can_be_turned_off(kube, kafka, product):
    kafka.create_topic("orders")
    kafka.produce("orders", 10)
    kafka.commit("billing", "orders", 4)
    controller = product.start(
        "controller", "-n", kube.namespace, "--lag-metrics=false", listen=True
    )
    Policy(kube, kafka).wait()
    wait_passes(controller, 1)
    assert metric(controller, "topic_retention_seconds", topic="orders")
    assert "billing" not in controller.get("/metrics")[1]
