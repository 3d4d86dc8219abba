"""`plan` and `snapshot` against a real broker."""

import json
import time

import pytest

from harness.policies import DAY_MS, GIB, Policy, create_claims, manifest, storage
from labkit.ports import free_port
from labkit.wait import eventually


def test_with_no_kubernetes_it_asks_for_timestamps_and_changes_nothing(kafka, product, workdir):
    now_ms = int(time.time() * 1000)
    for name, committed in ("read", 10), ("unread", 0):
        kafka.create_topic(name)
        kafka.produce(name, 20, timestamp_ms=[now_ms - 3 * DAY_MS] * 10 + [now_ms] * 10)
        kafka.commit("billing", name, committed)
    unreachable = {
        "bootstrapServers": [f"127.0.0.1:{free_port()}"],
        "securityProtocol": "SSL",
        "tls": {"caSecretRef": {"name": "ca", "key": "ca.crt"}},
    }
    policy = manifest(kafka, topics=[{"match": ["*"], "retention": "1d"}])
    policy["spec"] |= {"kafka": unreachable, "storage": storage(capacity="1Gi")}
    path = workdir / "policy.json"
    path.write_text(json.dumps(policy))
    assert "names claims or Secrets" in product.run("plan", "-f", path, check=False).stderr

    flags = ["-f", path, "--bootstrap-servers", kafka.bootstrap, "--security-protocol", "PLAINTEXT"]
    taken = product.run("snapshot", *flags)
    assert taken.stderr == ""
    snapshot = json.loads(taken.stdout)
    assert snapshot["nowMs"] - snapshot["previousMs"] >= 1000
    live = product.run("plan", *flags, "-o", "json")
    saved = product.run("plan", "-f", path, "--snapshot", "-", "-o", "json", stdin=taken.stdout)
    for done in live, saved:
        topics = {topic["name"]: topic for topic in json.loads(done.stdout)["topics"]}
        assert topics["read"]["set"]["retention.ms"] == str(DAY_MS)
        assert topics["unread"]["held"] == "Unread"
    assert kafka.overrides("read") == kafka.overrides("unread") == {}
    assert kafka.watermarks("read") == (0, 20)


def test_it_reads_claims_and_recalls_what_the_controller_found(kube, kafka, product, proxy):
    create_claims(kube, "1Gi")
    kafka.create_topic("orders", config={"retention.ms": 5 * DAY_MS})
    controller = product.start("controller", "-n", kube.namespace, listen=True)
    Policy(kube, kafka, topics=[{"match": ["orders"], "retention": "2d"}]).wait()
    controller.stop()

    orders = product.plan_topics(manifest(kafka, storage=storage()), env=proxy.env)["orders"]
    assert orders["set"]["retention.ms"] == str(5 * DAY_MS)
    assert int(orders["set"]["retention.bytes"]) == pytest.approx(0.8 * GIB, rel=0.01)
    assert "0 to change, 0 held, 1 unchanged" in product.run("plan", env=proxy.env).stdout
    assert proxy.writes() == []


def test_a_kubeconfig_that_leads_nowhere_gets_a_warning(kube, kafka, product):
    kafka.create_topic("orders")
    rules = [{"match": ["*"], "retention": "1d"}]
    policy = json.dumps(manifest(kafka, topics=rules, brokerDefaults={"cleanerThreads": 2}))
    stale = kube.write_kubeconfig(server=f"https://127.0.0.1:{free_port()}")
    done = product.run("plan", "-f", "-", stdin=policy, env={"KUBECONFIG": stale})
    assert "going on without Kubernetes" in done.stderr
    assert "7d -> 1d" in done.stdout
    assert "~ the brokers' default log.cleaner.threads" in done.stdout
    assert "Plan: 2 to change" in done.stdout


def test_the_time_of_the_first_sizing_outlives_the_controller(kube, kafka, product):
    kafka.create_topic("orders")
    controller = product.start("controller", "-n", kube.namespace, listen=True)
    began_ms = time.time() * 1000
    policy = Policy(kube, kafka, storage=storage(capacity="1Gi"))
    policy.wait()
    sized_ms = time.time() * 1000
    policy.edit(topics=[{"match": ["orders"], "retention": "2d"}])
    eventually(lambda: kafka.overrides("orders").get("retention.ms") == str(2 * DAY_MS))
    controller.stop()

    taken = json.loads(product.run("snapshot", "-f", "-", stdin=json.dumps(policy.get())).stdout)
    (orders,) = (topic for topic in taken["topics"] if topic["name"] == "orders")
    assert began_ms <= orders["sizedMs"] <= sized_ms
