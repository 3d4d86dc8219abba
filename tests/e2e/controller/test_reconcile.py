"""Time limits, drift, status, and what happens when things are wrong or away."""

import pytest

from harness.policies import (
    DAY_MS,
    HOUR_MS,
    KIND,
    Policy,
    create_claims,
    limit,
    manifest,
    metric,
    retention,
    storage,
)
from labkit.ports import free_port
from labkit.wait import eventually


def rule(kept, *match, **fields):
    return {"match": list(match or "*"), "retention": kept, **fields}


@pytest.mark.usefixtures("controller")
def test_the_first_matching_rule_sets_the_time_limit(kube, kafka):
    kafka.create_topics(["orders.eu", "payments", "logs", "scratch-1", "untimed"])
    rules = [
        rule("30d", "orders.*", "payments"),
        rule("1d12h", "logs", "scratch-?", "payments"),
        {"match": ["*"]},
    ]
    policy = Policy(kube, kafka, topics=rules, excludeTopics=["scratch-*"])
    kube.kubectl("wait", "--for=condition=Ready", "krp/main")
    assert kafka.overrides("orders.eu") == {"retention.ms": "2592000000"}
    assert kafka.overrides("payments") == {"retention.ms": "2592000000"}
    assert kafka.overrides("logs") == {"retention.ms": "129600000", "segment.ms": "129600000"}
    assert kafka.overrides("scratch-1") == kafka.overrides("untimed") == {}
    assert policy.topic("logs")["message"].startswith("retention.ms 1d12h")
    assert policy.topic("scratch-1")["reason"] == "Excluded"
    assert policy.status()["counts"]["applied"] == 4

    policy.edit(topics=[rule("30d")])
    policy.wait()
    assert kafka.overrides("logs") == {"retention.ms": "2592000000"}


@pytest.mark.usefixtures("controller")
def test_other_overrides_stay(kube, kafka):
    others = {
        "compression.type": "zstd",
        "max.message.bytes": "2000000",
        "message.timestamp.type": "LogAppendTime",
        "flush.ms": "12345",
    }
    kafka.create_topic("orders", config=others | {"retention.ms": HOUR_MS})
    Policy(kube, kafka, topics=[rule("30d")]).wait()
    assert kafka.overrides("orders") == others | {"retention.ms": str(30 * DAY_MS)}


@pytest.mark.usefixtures("controller")
def test_drift_is_put_back_at_the_next_pass_with_an_event(kube, kafka):
    kafka.create_topic("orders")
    policy = Policy(kube, kafka, topics=[rule("7d")], interval="1h")
    policy.wait()
    kafka.alter("orders", {"retention.ms": HOUR_MS})
    policy.reconcile()
    assert retention(kafka, "orders") == 7 * DAY_MS
    assert eventually(lambda: policy.events("DriftCorrected")) == ["orders: retention.ms 1h -> 7d"]


@pytest.mark.usefixtures("controller")
def test_a_size_limit_that_was_nudged_by_hand_is_put_back(kube, kafka):
    kafka.create_topic("orders")
    policy = Policy(kube, kafka, storage=storage(capacity="10Gi"))
    policy.wait()
    ours = limit(kafka, "orders")
    kafka.alter("orders", {"retention.bytes": ours * 98 // 100}, wait=False)
    eventually(lambda: policy.events("DriftCorrected"))
    assert limit(kafka, "orders") == pytest.approx(ours, rel=0.001)


@pytest.mark.usefixtures("controller")
def test_a_wildcard_leaves_a_topic_with_no_limits_alone(kube, kafka):
    kafka.create_topic("events", config={"retention.ms": -1})
    kafka.create_topic("_schemas")
    policy = Policy(kube, kafka, storage=storage(capacity="1Gi"), topics=[rule("1d")])
    policy.wait()
    assert (kafka.overrides("events"), kafka.overrides("_schemas")) == ({"retention.ms": "-1"}, {})
    assert policy.topic("events")["reason"] == "KeptOnPurpose"
    assert policy.topic("_schemas")["reason"] == "Underscore"
    policy.edit(topics=[rule("1d", "events")])
    policy.wait_topic("events", "Applied")
    assert retention(kafka, "events") == DAY_MS


def test_passes_with_nothing_to_change_write_nothing(kube, kafka, product, proxy):
    create_claims(kube, "1Gi")
    kafka.create_topics(["orders", "logs"], 3)
    kafka.produce("orders", 500)
    positions = {0: 200, 1: 0, 2: 0}
    kafka.commit("billing", "orders", positions)
    arguments = ("controller", "--namespace", kube.namespace)
    running = product.start(*arguments, listen=True, env=proxy.env)
    spec = {"storage": storage(), "topics": [rule("3d")], "consumers": {"keepOffsets": False}}
    policy = Policy(kube, kafka, interval="1h", **spec)
    applied = policy.get()["spec"]
    policy.wait()
    policy.reconcile()

    def run_pass(index):
        kafka.commit("billing", "orders", positions)  # or a slow run would see them expire
        passes = metric(running, "passes_total")
        note = {"metadata": {"annotations": {"kafkaretention.io/wake": str(index)}}}
        kube.patch(KIND, "main", note)
        eventually(lambda: metric(running, "passes_total") > passes, interval=0.005)

    run_pass("settled")
    writes = len(proxy.writes()), metric(running, "kafka_requests_total", kind="write")
    for index in range(100):
        run_pass(index)
    assert (len(proxy.writes()), metric(running, "kafka_requests_total", kind="write")) == writes
    assert policy.get()["spec"] == applied

    running.stop()
    restarted = product.start(*arguments, listen=True, env=proxy.env)
    eventually(lambda: metric(restarted, "passes_total") == 2)
    assert (len(proxy.writes()), metric(restarted, "topic_writes_total")) == (writes[0], 0)


@pytest.mark.usefixtures("controller")
def test_a_dry_run_reports_and_changes_nothing(kube, kafka):
    kafka.create_topics(["orders", "logs"])
    policy = Policy(kube, kafka, storage=storage(capacity="1Gi"), topics=[rule("1d")], dryRun=True)
    policy.wait(reason="DryRun")
    assert "retention.ms 7d -> 1d" in policy.wait_topic("orders", "Pending", "DryRun")["message"]
    assert policy.condition("DiskSafe")["reason"] == "NotEnforced"
    assert kafka.overrides("orders") == kafka.overrides("logs") == {}

    policy.edit(dryRun=False, topics=[rule("1d", "orders", dryRun=True), rule("1d")])
    policy.wait_topic("logs", "Applied")
    assert (kafka.overrides("orders"), retention(kafka, "logs")) == ({}, DAY_MS)


def test_a_suspended_policy_does_nothing(kube, kafka, controller):
    kafka.create_topic("orders")
    policy = Policy(kube, kafka, topics=[rule("1d")], suspend=True)
    policy.wait(status="False", reason="Suspended")
    assert policy.condition("RecordsSafe")["status"] == "Unknown"
    eventually(lambda: metric(controller, "passes_total") == 1)
    assert kafka.overrides("orders") == {}
    policy.edit(suspend=False)
    policy.wait()
    assert retention(kafka, "orders") == DAY_MS


@pytest.mark.usefixtures("controller")
@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ({"storage": storage()}, "spec.storage.claims: no selector matches"),
        ({"kafka": {"config": {"plugin.library.paths": "x"}}}, "spec.kafka.config"),
        (
            {
                "kafka": {
                    "securityProtocol": "SSL",
                    "tls": {"caSecretRef": {"name": "a", "key": "b"}},
                }
            },
            "spec.kafka.tls.caSecretRef",
        ),
    ],
)
def test_bad_input_stalls_its_own_policy_only(kube, kafka, spec, words):
    kafka.create_topics(["orders", "logs"])
    connection = manifest(kafka)["spec"]["kafka"] | spec.get("kafka", {})
    bad = Policy(kube, kafka, "bad", topics=[rule("1h", "orders")], **spec | {"kafka": connection})
    Policy(kube, kafka, topics=[rule("1d", "logs")]).wait()
    assert words in bad.wait("Stalled")["message"]
    assert bad.condition("Ready")["status"] == "False"
    assert (kafka.overrides("orders"), retention(kafka, "logs")) == ({}, DAY_MS)


def test_a_dead_broker_delays_no_other_policy(kube, kafka, controller):
    kafka.create_topic("orders")
    dead = Policy(kube, kafka, "dead", kafka={"bootstrapServers": [f"127.0.0.1:{free_port()}"]})
    Policy(kube, kafka, topics=[rule("1d")]).wait()
    assert "127.0.0.1" in dead.wait(status="False", reason="Unreachable")["message"]
    assert dead.condition("DiskSafe")["status"] == "Unknown"
    assert controller.get("/healthz")[0] == 200


def test_an_edit_made_while_the_broker_is_away_arrives(kube, kafka, controller):
    kafka.create_topic("orders")
    policy = Policy(kube, kafka, topics=[rule("1d")])
    policy.wait()
    kafka.brokers[0].stop()
    policy.edit(topics=[rule("2d")])
    policy.wait("Reconciling", reason="Unreachable")
    controller.wait_log("will retry", failures=2)
    kafka.brokers[0].start()
    policy.wait()
    assert retention(kafka, "orders") == 2 * DAY_MS


def test_removal_leaves_kafka_as_it_is_and_the_namespace_goes(control_plane, kafka, product):
    kube = control_plane.new_namespace()
    kafka.create_topic("orders")
    running = product.start("controller", "--kubeconfig", kube.kubeconfig, listen=True)
    policy = Policy(kube, kafka, topics=[rule("1d")])
    policy.wait()
    assert "finalizers" not in policy.get()["metadata"]
    running.stop()
    kube.kubectl("delete", "namespace", kube.namespace, "--timeout=90s")
    assert retention(kafka, "orders") == DAY_MS


def test_k1_a_policy_deleted_during_a_silence_is_no_longer_enforced(kube, kafka, product, proxy):
    kafka.create_topic("orders")
    arguments = ("controller", "--namespace", kube.namespace, "--watch-silence", "2s")
    running = product.start(*arguments, listen=True, env=proxy.env)
    policy = Policy(kube, kafka, topics=[rule("1d")])
    policy.wait()
    proxy.mute_watches()
    proxy.fail(410, verb="watch", times=1)
    policy.delete()
    running.wait_log("worker stopped")
    kafka.alter("orders", {"retention.ms": HOUR_MS})
    Policy(kube, kafka, "other", topics=[rule("1d", "nothing")]).wait()
    assert retention(kafka, "orders") == HOUR_MS
