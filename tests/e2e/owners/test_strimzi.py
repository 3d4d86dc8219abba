"""Topics that a KafkaTopic owns. The tests play the Topic Operator, one round at a time."""

import time

import pytest
import yaml

from harness.front import Front
from harness.owners import days, keep, leave_unread, topic_id
from harness.policies import DAY_MS, MIB, Policy, limit, storage, wait_passes
from harness.refusals import refuse
from labkit.lab import ROOT
from labkit.wait import eventually

WRITE = {"writeKafkaTopics": True}


@pytest.fixture(scope="module")
def version(request, control_plane):
    """Installs the CRD with that one version, and takes it away again."""
    name = getattr(request, "param", "v1")
    crd = yaml.safe_load((ROOT / "tests/data/strimzi/kafkatopics.yaml").read_text())
    crd["spec"]["versions"] = [v for v in crd["spec"]["versions"] if v["name"] == name]
    control_plane.install_crd(crd)
    eventually(lambda: control_plane.request("GET", f"/apis/kafka.strimzi.io/{name}"))
    yield name
    control_plane.uninstall_crd(crd)


def declare(kube, kafka, name, *, cluster="ours", annotations=None, status=None, **spec):
    """Applies a KafkaTopic as Git would, with the status that Strimzi would give it."""
    metadata = {"name": name, "labels": {"strimzi.io/cluster": cluster}}
    metadata["annotations"] = annotations or {}
    kube.apply({"kind": "KafkaTopic", "metadata": metadata, "spec": spec}, manager="git")
    topic = spec.get("topicName", name)
    if status is None:
        status = {"topicName": topic, "topicId": topic_id(kafka, topic)}
    kube.patch("KafkaTopic", f"{name}/status", {"status": status})


def declared(kube, name):
    return kube.get("KafkaTopic", name)["spec"].get("config", {})


def operate(kube, kafka, name, topic=None):
    """One round of the Topic Operator: the topic gets what is listed, and nothing else."""
    topic = topic or name
    kafka.alter(topic, dict.fromkeys(kafka.overrides(topic)) | declared(kube, name))


def test_owned_topics_are_found_before_any_write(version, kube, kafka, product):
    owned = ["plain", "Odd_Name", "paused", "fresh", "remote"]
    free = ["unmanaged", "namesake", "bare"]
    kafka.create_topics(owned + free)
    elsewhere = kube.new_namespace()
    declare(kube, kafka, "plain", config={})
    declare(kube, kafka, "odd", topicName="Odd_Name", status={})
    declare(kube, kafka, "paused", annotations={"strimzi.io/pause-reconciliation": "true"})
    declare(kube, kafka, "fresh", cluster="new", status={})
    declare(elsewhere, kafka, "remote")
    declare(kube, kafka, "unmanaged", annotations={"strimzi.io/managed": "false"})
    declare(kube, kafka, "namesake", cluster="theirs", status={"topicId": "A" * 22})
    product.start("controller")
    policy = Policy(kube, kafka, topics=keep("30d"), storage=storage(capacity="1Gi"))
    policy.wait()
    for topic in owned:
        assert (policy.topic(topic)["reason"], kafka.overrides(topic)) == ("Owned", {})
    assert [days(kafka, topic) for topic in free] == [30] * 3
    message = policy.topic("remote")["message"]
    assert f"{elsewhere.namespace}/remote" in message and "writeKafkaTopics" in message
    assert policy.status()["volumes"][0]["replicas"] == len(free)
    assert policy.condition("DiskSafe")["reason"] == "NotEnforced"

    policy.edit(strimzi=WRITE)
    policy.wait_topic("plain", "Pending", "AwaitingStrimzi")
    declare(kube, kafka, "plain", config={})
    assert declared(kube, "plain")["retention.ms"] == str(30 * DAY_MS)
    assert "paused" in policy.topic("paused")["message"]
    assert "topic's id" in policy.topic("fresh")["message"]
    assert (
        declared(kube, "paused") == declared(kube, "fresh") == declared(elsewhere, "remote") == {}
    )
    consent = {"kafkaretention.io/policy": f"{kube.namespace}/main"}
    declare(elsewhere, kafka, "remote", annotations=consent)
    eventually(lambda: declared(elsewhere, "remote")["retention.ms"] == str(30 * DAY_MS))


def test_a_missing_right_is_not_taken_for_no_owner(version, kube, kafka, product):
    kafka.create_topic("orders")
    kube.create({"kind": "ServiceAccount", "metadata": {"name": "retention"}})
    groups = ["", "kafkaretention.io", "events.k8s.io"]
    rules = [{"apiGroups": groups, "resources": ["*"], "verbs": ["*"]}]
    kube.apply({"kind": "Role", "metadata": {"name": "retention"}, "rules": rules})
    kube.kubectl(
        "create", "rolebinding", "retention", "--role=retention",
        f"--serviceaccount={kube.namespace}:retention",
    )  # fmt: skip
    kubeconfig = kube.write_kubeconfig(token=kube.service_account_token("retention"))
    product.start("controller", "-n", kube.namespace, env={"KUBECONFIG": kubeconfig})
    policy = Policy(kube, kafka, topics=keep("30d"))
    failed = policy.wait_topic("orders", "Failed", "OwnerUnknown")
    assert "grant list on kafkatopics" in failed["message"]
    assert (policy.condition("Ready")["status"], kafka.overrides("orders")) == ("False", {})
    policy.edit(strimzi={"detect": False})
    policy.wait()
    assert days(kafka, "orders") == 30


def test_a_key_that_the_broker_would_refuse_stays_out(version, kube, kafka, controller):
    kafka.create_topic("orders")
    declare(kube, kafka, "orders", config={})
    with Front(kafka) as front:
        refuse(front, "segment.bytes", lambda size: size < 16 * MIB)
        Policy(kube, front, storage=storage(capacity="50Mi"), strimzi=WRITE)
        assert eventually(lambda: declared(kube, "orders")["segment.bytes"]) == str(16 * MIB)
    assert "retention.bytes" in declared(kube, "orders")
    assert kafka.overrides("orders") == {}


def test_what_git_sets_is_never_overwritten(version, kube, kafka, controller):
    kafka.create_topic("timed", config={"retention.ms": DAY_MS, "segment.bytes": 64 * MIB})
    kafka.create_topic("sized", config={"retention.bytes": 5 * MIB})
    declare(kube, kafka, "timed", config={"retention.ms": DAY_MS, "segment.bytes": 64 * MIB})
    declare(kube, kafka, "sized", config={"retention.bytes": str(5 * MIB)})
    policy = Policy(kube, kafka, topics=keep("30d"), storage=storage(capacity="1Gi"), strimzi=WRITE)
    eventually(lambda: "retention.ms" in declared(kube, "sized"))
    eventually(lambda: "retention.bytes" in declared(kube, "timed"))
    for name in ("timed", "sized"):
        operate(kube, kafka, name)
    policy.wait()
    assert (days(kafka, "timed"), days(kafka, "sized")) == (1, 30)
    assert kafka.config("sized")["retention.bytes"] == str(5 * MIB)
    timed = kafka.config("timed")
    assert int(timed["segment.bytes"]) == 64 * MIB
    assert "sets retention.ms" in policy.wait_topic("timed", "Held", "Owned")["message"]
    assert "sets retention.bytes" in policy.wait_topic("sized", "Held", "Owned")["message"]

    # Git now says the same as we do, and so shares the field.
    declare(kube, kafka, "sized", config=declared(kube, "sized"))
    policy.edit(topics=keep("40d"))
    assert 'conflict with "git"' in policy.wait_topic("sized", "Failed")["message"]
    assert declared(kube, "sized")["retention.ms"] == str(30 * DAY_MS)


def test_a_cut_that_strimzi_has_not_made_yet_is_withdrawn(version, kube, kafka, controller):
    kafka.create_topic("orders")
    declare(kube, kafka, "orders", partitions=1)
    leave_unread(kafka, "orders", "billing", age_days=3)
    kafka.commit("billing", "orders", 10)
    policy = Policy(kube, kafka, topics=keep("1d"), strimzi=WRITE)
    eventually(lambda: declared(kube, "orders")["retention.ms"] == str(DAY_MS))
    kafka.commit("billing", "orders", 1)
    policy.wait_topic("orders", "Held", "Unread")
    assert declared(kube, "orders") == {}


@pytest.mark.parametrize("spec", [{}, {"config": {}}, {"partitions": 1, "config": {}}])
def test_our_keys_leave_a_kafka_topic_that_has_no_others(version, kube, kafka, controller, spec):
    kafka.create_topic("orders")
    declare(kube, kafka, "orders", **spec)
    policy = Policy(kube, kafka, topics=keep("30d"), strimzi=WRITE)
    for retention in (30, 40):
        policy.edit(topics=keep(f"{retention}d"))
        wanted = {"retention.ms": str(retention * DAY_MS)}
        eventually(lambda wanted=wanted: declared(kube, "orders") == wanted)
        operate(kube, kafka, "orders")
        policy.wait_topic("orders", "Applied")
        policy.edit(topics=keep("30d", "nothing"))
        eventually(lambda: declared(kube, "orders") == {})
        operate(kube, kafka, "orders")
        policy.wait_topic("orders", "LeftAlone")
        assert not kube.get("KafkaTopic", "orders")["metadata"].get("annotations")


def test_kafka_topics_are_written_at_a_limited_rate(version, kube, kafka, controller):
    names = [f"t{number}" for number in range(150)]
    kafka.create_topics(names)
    for name in names:
        declare(kube, kafka, name)
    started = time.monotonic()
    policy = Policy(kube, kafka, topics=keep("30d"), strimzi=WRITE, interval="1h")
    eventually(lambda: policy.status()["counts"]["pending"] == len(names))
    written = sum("config" in item["spec"] for item in kube.list("KafkaTopic"))
    assert 100 <= written <= 100 + 4 * (time.monotonic() - started)


@pytest.mark.parametrize("version", ["v1", "v1beta2"], indirect=True)
def test_limits_go_through_the_kafka_topic_and_back(version, kube, kafka, controller, product):
    kafka.create_topic("Orders", config={"flush.ms": 1000})
    declare(kube, kafka, "orders", topicName="Orders", config={"flush.ms": 1000})
    policy = Policy(kube, kafka, topics=keep("2d"), storage=storage(capacity="1Gi"), strimzi=WRITE)
    eventually(lambda: declared(kube, "orders")["retention.ms"] == str(2 * DAY_MS))
    if version == "v1":
        policy.wait_topic("Orders", "Pending", "AwaitingStrimzi")
        assert policy.condition("DiskSafe")["reason"] == "NotEnforced"
    assert kafka.overrides("Orders") == {"flush.ms": "1000"}
    operate(kube, kafka, "orders", "Orders")
    policy.wait("DiskSafe")
    policy.wait_topic("Orders", "Applied")
    assert limit(kafka, "Orders") <= 820 * MIB
    before = kube.get("KafkaTopic", "orders")
    wait_passes(controller, 2)
    assert kube.get("KafkaTopic", "orders") == before
    assert not policy.events("DriftCorrected")

    release = product.start("release")
    eventually(lambda: declared(kube, "orders") == {"flush.ms": 1000})
    operate(kube, kafka, "orders", "Orders")
    assert release.wait() == 0
    assert not kube.get("KafkaTopic", "orders")["metadata"].get("annotations")
