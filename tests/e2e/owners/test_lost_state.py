"""The state's ConfigMaps are deleted, emptied or out of reach."""

import json

import pytest

from harness.owners import days, keep, originals
from harness.policies import DAY_MS, Policy, storage, wait_passes
from labkit.wait import eventually

FOUND = {"retention.ms": str(DAY_MS)}
ORIGINAL = {"override": str(DAY_MS)}
FIRST, SECOND = (f"kafka-retention-main-state-{index}" for index in range(2))


@pytest.fixture
def start(kube, product, proxy):
    return lambda: product.start("controller", "-n", kube.namespace, listen=True, env=proxy.env)


def stored_original(kube, topic):
    return originals(kube).get(topic, {}).get("retention.ms")


def fails(product, *arguments):
    done = product.run(*arguments, check=False)
    assert done.returncode == 1, done.stdout
    return " ".join((done.stdout + done.stderr).split())


def split_state(kube):
    """Moves the originals of `logs` to a second ConfigMap, where a large state would have them."""
    first = kube.get("ConfigMap", FIRST)
    content = json.loads(first["data"]["state.json"])
    (section,) = (name for name in content["sections"] if name.startswith("originals/"))
    moved = {
        "version": 1,
        "sections": {section: {"logs": content["sections"][section].pop("logs")}},
    }
    metadata = {key: first["metadata"][key] for key in ("labels", "annotations")} | {"name": SECOND}
    kube.create(first | {"metadata": metadata, "data": {"state.json": json.dumps(moved)}})
    kube.patch("ConfigMap", FIRST, {"data": {"state.json": json.dumps(content)}})


def test_a_running_controller_writes_its_state_again(kube, kafka, product, proxy, start):
    kafka.create_topic("orders", config=FOUND)
    controller = start()
    policy = Policy(kube, kafka, topics=keep("30d"), interval="1h")
    policy.wait()
    data = kube.get("ConfigMap", FIRST)["data"]
    for text in None, "", "{}", '{"version":1,"sections":{}}':
        kube.patch("ConfigMap", FIRST, {"data": {"state.json": text}})
        policy.reconcile()
        assert kube.get("ConfigMap", FIRST).get("data") == data, text

    proxy.fail(500, verb="POST", path="configmaps", times=None)
    kube.delete("ConfigMap", FIRST)
    policy.edit(interval="1s")
    policy.wait("Ready", "False", "StateUnwritable")
    wait_passes(controller, 1)
    proxy.heal()
    policy.wait()
    assert kube.get("ConfigMap", FIRST)["data"] == data

    kube.delete("ConfigMap", FIRST)
    eventually(lambda: stored_original(kube, "orders") == ORIGINAL)

    # `release` comes before the next pass, and what it drops from the state stays out.
    policy.edit(interval="1h")
    policy.reconcile()
    kube.delete("ConfigMap", FIRST)
    product.run("release", "--wait", "60s")
    assert kafka.overrides("orders") == FOUND
    assert "originals" not in policy.reconcile()
    assert not originals(kube)


def test_lost_originals_are_never_replaced_by_our_own_limits(kube, kafka, product, start):
    kafka.create_topic("orders", config=FOUND)
    controller = start()
    policy = Policy(kube, kafka, topics=keep("30d"), brokerDefaults={"cleanerBackoff": "20s"})
    policy.wait()
    controller.stop()
    backup = kube.get("ConfigMap", FIRST)
    kube.delete("ConfigMap", FIRST)
    assert "orders lost no original is known for retention.ms" in fails(
        product, "release", "--dry-run"
    )

    # The policy stays at work, and a later topic has its original.
    controller = start()
    eventually(lambda: policy.status()["originals"] == "Lost")
    assert policy.events("OriginalsLost")
    kafka.create_topic("later", config=FOUND)
    policy.edit(topics=keep("40d"), brokerDefaults={"cleanerBackoff": "25s"})
    eventually(lambda: days(kafka, "orders") == days(kafka, "later") == 40)
    assert "original settings were lost" in product.run("status", "--stored").stdout
    said = fails(product, "release")
    assert "orders lost" in said and "--forget-lost" in said
    assert "(broker defaults) lost no original is known for log.cleaner.backoff.ms" in said
    assert (days(kafka, "orders"), kafka.overrides("later")) == (40, FOUND)

    kube.patch("ConfigMap", FIRST, {"data": backup["data"]})
    product.run("release")
    assert (kafka.overrides("orders"), kafka.cluster_defaults()) == (FOUND, {})


def test_lost_originals_can_be_given_up(kube, kafka, product, start):
    kafka.create_topic("orders", config=FOUND)
    controller = start()
    policy = Policy(kube, kafka, topics=keep("30d"))
    policy.wait()
    controller.stop()
    kube.delete("ConfigMap", FIRST)
    release = ("release", "--wait", "1s")
    assert "orders lost" in fails(product, *release)
    kafka.alter("orders", {"retention.ms": 5 * DAY_MS})
    product.run(*release, "--forget-lost")

    # With nothing left to put back, deleting the state loses nothing.
    kube.delete("ConfigMap", FIRST)
    assert "Nothing to put back" in product.run(*release).stdout
    start()
    product.run("pause", "--resume")
    eventually(lambda: days(kafka, "orders") == 30)
    assert stored_original(kube, "orders") == {"override": str(5 * DAY_MS)}


def test_one_missing_config_map_of_several_is_noticed(kube, kafka, product, start):
    kafka.create_topics(["orders", "logs"], config=FOUND)
    controller = start()
    policy = Policy(kube, kafka, topics=keep("30d"))
    policy.wait()
    split_state(kube)
    count = "kafkaretention.io/state-count"
    eventually(lambda: kube.get("ConfigMap", FIRST)["metadata"]["annotations"][count] == "2")
    for name in FIRST, SECOND:
        content = json.loads(kube.get("ConfigMap", name)["data"]["state.json"])
        kube.delete("ConfigMap", name)
        policy.reconcile()
        again = eventually(lambda name=name: kube.get("ConfigMap", name))
        assert json.loads(again["data"]["state.json"]) == content

    controller.stop()
    policy.delete()
    kube.delete("ConfigMap", SECOND)
    said = fails(product, "release")
    assert "orders put back" in said and "logs lost" in said
    assert (kafka.overrides("orders"), days(kafka, "logs")) == (FOUND, 30)
    kube.delete("ConfigMap", FIRST)
    assert "the original settings are gone" in fails(product, "release")


def test_a_failed_pass_names_what_failed(kube, kafka, proxy, start):
    kafka.create_topic("orders")
    policy = Policy(kube, kafka, topics=keep("30d"))
    proxy.fail(500, verb="GET", path="kafkaretentionpolicies/main$", times=None)
    start()
    policy.wait("Ready", "False", "PolicyUnreadable")

    # An admission webhook's refusal says nothing about the spec.
    proxy.fail(422, verb="POST", path="configmaps", times=None)
    proxy.heal("kafkaretentionpolicies/main$")
    policy.wait("Ready", "False", "StateUnwritable")
    assert days(kafka, "orders") == 7

    proxy.fail(500, path="persistentvolumeclaims", times=None)
    policy.edit(storage=storage())
    policy.wait("Ready", "False", "ClaimsUnreadable")

    corrupt = {"kind": "ConfigMap", "metadata": {"name": FIRST}, "data": {"state.json": "not JSON"}}
    kube.create(corrupt)
    policy.delete()
    Policy(kube, kafka).wait("Stalled", "True", "StateUnreadable")
