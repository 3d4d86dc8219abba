"""Several policies on one Kafka cluster, and other tools that change what we set."""

import contextlib

import pytest

from harness.owners import days, keep, originals
from harness.policies import DAY_MS, KIND, MIB, Policy, limit, storage, wait_passes
from harness.proxy import Proxy
from labkit.wait import eventually

FOUND = {"retention.ms": str(10 * DAY_MS)}
NO_SECRET = {
    "securityProtocol": "SSL",
    "tls": {"caSecretRef": {"name": "absent", "key": "ca.crt"}},
}


def test_of_two_created_at_once_only_the_winner_writes(kube, kafka, product):
    kafka.create_topics(["orders", "logs"], config=FOUND)
    low = Policy(kube, kafka, "low", topics=keep("1d"), storage=storage(capacity="100Mi"))
    # Another spelling of the address, so that only the cluster's id can tell.
    address = {"bootstrapServers": [kafka.bootstrap.replace("127.0.0.1", "localhost")]}
    high = Policy(kube, kafka, "high", kafka=address, topics=keep("30d", "orders"), priority=1)
    controller = product.start("controller", "-n", kube.namespace)
    high.wait()
    low.wait()
    assert (days(kafka, "orders"), days(kafka, "logs")) == (30, 1)
    assert limit(kafka, "orders") <= 40 * MIB
    lost = low.wait_topic("orders", "Applied", "Superseded")
    assert f"from policy {kube.namespace}/high" in lost["message"]
    writes = controller.logs(topic="orders", policy=f"{kube.namespace}/low")
    assert writes and not any("retention.ms" in line["changes"] for line in writes)

    # The loser takes over in one step, and not by way of the original.
    high.edit(topics=keep("30d", "nothing"))
    eventually(lambda: days(kafka, "orders") == 1)
    eventually(lambda: "orders" not in originals(kube, "high"))
    assert originals(kube, "low")["orders"]["retention.ms"] == {"override": FOUND["retention.ms"]}
    assert len(controller.logs(topic="orders", policy=f"{kube.namespace}/high")) == 1


def test_originals_pass_to_a_policy_in_another_namespace(kube, kafka, product):
    kafka.create_topics(["orders", "logs"], config=FOUND)
    elsewhere = kube.new_namespace()
    product.start("controller", "-n", kube.namespace, "-n", elsewhere.namespace)
    first = Policy(kube, kafka, topics=keep("2d"), storage=storage(capacity="100Mi"))
    first.wait()
    second = Policy(
        elsewhere, kafka, topics=keep("3d", "orders"), storage=storage(capacity="1Gi"), priority=1
    )
    second.wait()
    assert (days(kafka, "orders"), days(kafka, "logs")) == (3, 2)
    assert limit(kafka, "orders") > 500 * MIB
    first.wait("DiskSafe", "Unknown", "Superseded")
    eventually(lambda: "orders" not in originals(kube))
    # The former owner of the storage puts back the size limit that the new one does not want.
    eventually(lambda: "retention.bytes" not in kafka.overrides("logs"))

    first.delete()
    second.edit(excludeTopics=["*"])
    eventually(lambda: kafka.overrides("orders") == FOUND)


@pytest.mark.usefixtures("controller")
def test_a_deleted_policys_value_is_no_original_but_a_persons_is(kube, kafka):
    kafka.create_topics(["orders", "edited"], config=FOUND)
    old = Policy(kube, kafka, "old", topics=keep("2d"))
    old.wait()
    old.edit(suspend=True)
    old.wait("Ready", "False", "Suspended")
    old.delete()
    kafka.alter("edited", {"retention.ms": 90 * DAY_MS})
    new = Policy(kube, kafka, "new", topics=keep("3d"))
    new.wait()
    assert days(kafka, "orders") == days(kafka, "edited") == 3
    new.edit(excludeTopics=["*"])
    eventually(lambda: kafka.overrides("orders") == FOUND)
    eventually(lambda: kafka.overrides("edited") == {"retention.ms": str(90 * DAY_MS)})


@pytest.mark.usefixtures("controller")
def test_a_rival_that_is_not_at_work_keeps_its_topics(kube, kafka):
    names = ["suspended", "dry", "unreachable", "unborn", "trial"]
    kafka.create_topics(names, config=FOUND)
    rivals = [Policy(kube, kafka, n, topics=keep("30d", n), priority=1) for n in names[:3]]
    for rival in rivals:
        rival.wait()
    rivals[0].edit(suspend=True)
    rivals[1].edit(dryRun=True)
    rivals[2].edit(kafka={"bootstrapServers": ["127.0.0.1:1"]})
    rivals[2].wait("Ready", "False", "Unreachable")
    address = {"bootstrapServers": [kafka.bootstrap]} | NO_SECRET
    unborn = Policy(kube, kafka, "unborn", kafka=address, topics=keep("30d", "unborn"), priority=1)
    unborn.wait("Stalled")
    trial = Policy(kube, kafka, "trial", topics=keep("30d", "trial"), priority=1, dryRun=True)
    low = Policy(kube, kafka, "low", topics=keep("1d"))
    low.wait()
    assert [days(kafka, name) for name in names] == [30, 30, 30, 10, 1]
    trial.wait_topic("trial", "Pending", "DryRun")


@pytest.mark.usefixtures("controller")
def test_at_equal_priority_the_older_wins_and_other_clusters_do_not_count(kube, kafka):
    kafka.create_topic("orders")
    stranger = Policy(kube, kafka, "stranger", topics=keep("9d"), priority=9, suspend=True)
    stranger.wait("Ready", "False", "Suspended")
    kube.patch(KIND, "stranger/status", {"status": {"clusterId": "another"}})
    Policy(kube, kafka, "older", topics=keep("2d")).wait()
    Policy(kube, kafka, "newer", topics=keep("3d")).wait_topic("orders", "Applied", "Superseded")
    assert days(kafka, "orders") == 2


def test_alone_a_pass_asks_only_about_strimzi_and_its_own_state(kube, kafka, product, proxy):
    kafka.create_topic("orders")
    controller = product.start("controller", "-n", kube.namespace, env=proxy.env, listen=True)
    Policy(kube, kafka, topics=keep("2d")).wait()
    wait_passes(controller, 1)
    before = len(proxy.seen())
    wait_passes(controller, 2)
    state = f"/api/v1/namespaces/{kube.namespace}/configmaps/kafka-retention-main-state-0"
    assert {seen.path for seen in proxy.seen()[before:]} == {"/apis/kafka.strimzi.io", state}


def test_a_tool_that_keeps_reverting_wins_after_three_rounds(kube, kafka, controller):
    kafka.create_topic("orders")
    policy = Policy(kube, kafka, storage=storage(capacity="100Mi"))
    policy.wait()
    for round_ in range(3):
        eventually(lambda n=round_: len(controller.logs(topic="orders")) > n)
        kafka.alter("orders", {"retention.bytes": 1000 * MIB + round_}, wait=False)
    held = policy.wait_topic("orders", "Held", "Reverted")
    assert "retention.bytes back 3 times" in held["message"]
    policy.wait("DiskSafe", "False", "NotEnforced")
    assert limit(kafka, "orders") == 1000 * MIB + 2

    policy.reconcile()
    assert limit(kafka, "orders") < 100 * MIB


def test_policies_at_rest_do_not_list_each_others_state(kube, kafka, product):
    kafka.create_topics(["orders", "logs"], config=FOUND)
    with contextlib.closing(Proxy(kube)) as proxy:
        controller = product.start("controller", "-n", kube.namespace, listen=True, env=proxy.env)
        Policy(kube, kafka, topics=keep("2d", "orders")).wait()
        Policy(kube, kafka, "other", topics=keep("3d", "logs")).wait()
        wait_passes(controller, 4)
        lists = len(proxy.seen("GET", "configmaps$"))
        wait_passes(controller, 4)
        assert len(proxy.seen("GET", "configmaps$")) == lists
        kafka.alter("orders", {"retention.ms": 5 * DAY_MS}, wait=False)
        eventually(lambda: len(proxy.seen("GET", "configmaps$")) > lists)
