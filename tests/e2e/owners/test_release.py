"""Originals, `pause` and `release`."""

import re

import pytest
import yaml

from harness.owners import annotate, days, keep, leave_unread, originals, topic_id
from harness.policies import DAY_MS, MIB, Policy, storage, wait_passes
from labkit.lab import ROOT
from labkit.wait import eventually

FOUND = {"retention.ms": str(DAY_MS), "flush.ms": "1000"}


def test_a_topic_that_leaves_gets_its_settings_back_through_the_guard(kube, kafka, controller):
    kafka.create_topic("orders", config=FOUND)
    policy = Policy(kube, kafka, topics=keep("30d"), storage=storage(capacity="1Gi"))
    policy.wait()
    leave_unread(kafka, "orders", "billing", age_days=3)
    policy.edit(excludeTopics=["orders"])
    assert "billing" in policy.wait_topic("orders", "Held", "Unread")["message"]
    assert days(kafka, "orders") == 30
    kafka.commit("billing", "orders", 10)
    eventually(lambda: kafka.overrides("orders") == FOUND)
    eventually(lambda: not originals(kube))


def test_a_fix_by_hand_stays_during_a_pause(kube, kafka, controller, product):
    kafka.create_topics(["orders", "logs"])
    policy = Policy(kube, kafka, topics=keep("2d"))
    policy.wait()
    done = product.run("pause", "orders", "--for", "2h")
    assert "topic orders: paused until" in done.stdout and not done.stderr
    for topic in ("orders", "logs"):
        kafka.alter(topic, {"retention.ms": 9 * DAY_MS}, wait=False)
    policy.wait_topic("orders", "Held", "Paused")
    eventually(lambda: policy.events("DriftCorrected"))
    assert (days(kafka, "orders"), days(kafka, "logs")) == (9, 2)

    product.run("pause", "--for", "2h")
    kafka.produce("orders")
    kafka.commit("billing", "orders", 1)
    controller.wait_log("extended offsets", group="billing")
    assert "policy main: paused until" in product.run("pause", "orders", "--resume").stdout
    policy.reconcile()
    assert days(kafka, "orders") == 9
    annotate(policy, paused_until="tomorrow")
    eventually(lambda: '"tomorrow" is not a time' in policy.topic("orders")["message"])
    product.run("pause", "--for", "1s", "--policy", "main")
    eventually(lambda: days(kafka, "orders") == 2)
    assert "no topic named ordres" in product.run("pause", "ordres", "--for", "1s").stderr


@pytest.mark.usefixtures("controller")
@pytest.mark.parametrize("scope", [["orders"], []], ids=["topic", "policy"])
def test_the_fix_that_is_shown_ends_that_pause_and_no_other(kube, kafka, product, scope):
    kafka.create_topic("orders")
    policy = Policy(kube, kafka, topics=keep("2d"))
    other = Policy(kube, kafka, "other", topics=keep("2d", "logs"))
    policy.wait()
    product.run("pause", *scope, "--for", "2h")
    paused = other.get()["metadata"]["annotations"]
    policy.edit(topics=keep("3d"))
    policy.wait_topic("orders", "Held", "Paused")

    screen = product.run("explain", "orders", "--policy", "main", "--timeout", "60s").stdout
    product.run(*re.search("Fix:.*`kafka-retention(.*)`", screen, re.S)[1].split())
    eventually(lambda: days(kafka, "orders") == 3)
    assert other.get()["metadata"]["annotations"] == paused


def test_a_pause_counts_although_the_watch_has_not_shown_it(kube, kafka, product, proxy):
    kafka.create_topic("orders")
    controller = product.start("controller", "-n", kube.namespace, env=proxy.env, listen=True)
    policy = Policy(kube, kafka, topics=keep("2d"))
    policy.wait()
    proxy.mute_watches()
    annotate(policy, paused_until="2999-01-01T00:00:00Z")
    kafka.alter("orders", {"retention.ms": 9 * DAY_MS})
    policy.wait_topic("orders", "Held", "Paused")
    wait_passes(controller, 1)
    assert days(kafka, "orders") == 9


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["pause"], 2, "either --for"),
        (["pause", "--for", "1h", "--resume"], 2, "either --for"),
        (["pause", "a,b=c", "--for", "1h"], 2, "not a topic's name"),
        (["pause", "--for", "1h"], 1, "there is no policy in the namespace"),
        (["release", "orders*"], 2, "not a topic's name"),
    ],
)
def test_bad_input_is_named(kube, product, arguments, code, words):
    done = product.run(*arguments, check=False)
    assert done.returncode == code and words in done.stderr


def test_release_does_not_fight_a_live_controller(kube, kafka, controller, product):
    kafka.create_topics(["orders", "logs"], config=FOUND)
    policy = Policy(kube, kafka, topics=keep("30d"), storage=storage(capacity="1Gi"))
    policy.wait()
    assert "30d -> 1d" in product.run("release", "--dry-run").stdout
    assert "no topic ordres" in product.run("release", "ordres", check=False).stderr
    assert days(kafka, "orders") == 30 and not policy.get()["metadata"].get("annotations")

    done = product.run("release", "orders")
    assert "put back" in done.stdout and not done.stderr
    policy.wait_topic("orders", "Held", "Released")
    assert "released" in product.run("pause", "orders", "--for", "1s").stdout
    assert (kafka.overrides("orders"), days(kafka, "logs")) == (FOUND, 30)
    assert list(originals(kube)) == ["logs"]

    # What is found the second time is the original then.
    kafka.alter("orders", {"retention.ms": 5 * DAY_MS})
    resume = ["pause", "orders", "--resume", "-n", kube.namespace, "--policy", "main"]
    assert " ".join(resume) in " ".join(done.stdout.split())
    product.run(*resume)
    eventually(lambda: days(kafka, "orders") == 30)
    assert originals(kube)["orders"]["retention.ms"] == {"override": str(5 * DAY_MS)}


def test_release_works_after_the_policy_is_gone(kube, kafka, controller, product):
    kafka.create_topics(["orders", "logs", "taken", "reborn"], config=FOUND)
    policy = Policy(kube, kafka, topics=keep("30d"), storage=storage(capacity="1Gi"))
    policy.wait()
    policy.delete()
    heir = Policy(kube, kafka, "heir", topics=keep("40d", "taken", "theirs"))
    heir.wait()
    kafka.create_topic("theirs")
    heir.wait_topic("theirs", "Applied")
    controller.stop()
    kafka.delete_topics(["reborn"])
    kafka.create_topic("reborn", config={"retention.ms": 50 * DAY_MS})
    leave_unread(kafka, "orders", "billing", age_days=3)
    assert "--policy with heir or main" in product.run("release", check=False).stderr

    done = product.run("release", "--policy", "main", check=False)
    assert done.returncode == 1 and '"billing" has unread records' in done.stdout
    assert (
        f"policy {kube.namespace}/heir sets it now" in done.stdout and "theirs" not in done.stdout
    )
    assert kafka.overrides("logs") == FOUND
    assert [days(kafka, topic) for topic in ("orders", "taken", "reborn")] == [30, 40, 50]
    kafka.commit("billing", "orders", 10)
    product.run("release", "--policy", "main")
    assert kafka.overrides("orders") == FOUND
    assert list(originals(kube)) == ["reborn"]


def test_stored_state_of_version_1_is_read_whole(kube, kafka, product):
    """The sample is what the controller wrote. Never change it: add one for a new version."""
    ours = {"retention.ms": 2 * DAY_MS, "segment.ms": 2 * DAY_MS}
    ours |= {"retention.bytes": 800 * MIB, "segment.bytes": 100 * MIB}
    kafka.create_topic("orders", config=ours)
    kafka.set_cluster_defaults({"log.retention.ms": 30 * DAY_MS, "log.cleaner.backoff.ms": 30000})
    text = (ROOT / "tests/data/stored/state-v1.yaml").read_text()
    for stored, actual in {
        "CLUSTER_ID": kafka.cluster_id,
        "TOPIC_ID": topic_id(kafka, "orders"),
        "kafka:9092": kafka.bootstrap,
    }.items():
        text = text.replace(stored, actual)
    kube.create(yaml.safe_load(text))
    leave_unread(kafka, "orders", "replay-1", age_days=1.5)
    product.run("release")
    assert kafka.overrides("orders") == {"retention.ms": str(DAY_MS)}
    assert kafka.cluster_defaults() == {"log.cleaner.backoff.ms": "20000"}

    product.start("controller", "-n", kube.namespace)
    policy = Policy(kube, kafka)
    policy.wait()
    (loss,) = (loss for loss in policy.status()["losses"] if loss["group"] == "billing")
    assert (loss["topic"], loss["firstOffset"], loss["lastOffset"]) == ("orders", "1", "4")
